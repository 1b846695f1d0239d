// Package testscripts runs end-to-end scenarios against a renderer and a real host.
//
// A scenario is a testscript file in words that belong to no renderer:
//
//	open
//	new task
//	send 'Hello'
//	see 'Reply 1.'
//
// A renderer's author implements a [Driver], which turns those words into keys or clicks,
// and makes one call:
//
//	func TestScenarios(t *testing.T) {
//		testscripts.Run(t, testscripts.Renderer{Name: "mine", Package: ".", Open: open}, "testdata/*.txtar")
//	}
//
// The words are listed in docs/scenarios.md.
package testscripts
