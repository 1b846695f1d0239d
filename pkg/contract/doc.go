// Package contract is what Berth's host and its renderers agree on: the types of protocol
// v9, a typed client, and the workbench that implements the New Task rule.
//
// A renderer is a function from a snapshot to a screen, plus key bindings:
//
//	bench := contract.Open(ctx, client) // one a process: it mirrors the host
//	win := bench.NewWindow(group)       // one a screen or tab: selection and composer
//
//	win.NewTask(group)   // changes the state now, and calls the host later
//	frame := win.Frame() // already shows the empty destination
//	<-win.Changed()      // time to draw again
//
// No method of a [Window] waits for the host, unless it takes a context.
//
// Each host method is a [Method] constant, and each event an [Event] constant:
//
//	list, err := contract.SessionList.Call(ctx, client, contract.ListParams{Limit: 20})
package contract
