package ui

import (
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
)

// atOnce makes the next key or click a repeat, however slow the test's machine is.
func (s *session) atOnce() { s.gesture.last = time.Now().Add(time.Hour) }

func (s *session) doubleClickOn(text string, between func()) {
	s.t.Helper()
	x, y := s.find(text)
	s.clickOn(text)
	between()
	s.atOnce()
	s.send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
	s.send(tea.MouseReleaseMsg{X: x, Y: y, Button: tea.MouseLeft})
}

func TestDoubleClickActsOnce(t *testing.T) {
	s := openTask(t)
	s.write("Running")
	s.doubleClickOn("Send", func() { s.see("Esc Stop") })
	s.wantCalls(contract.AgentAbort, 0)

	for _, prompt := range []string{"First", "Second"} {
		s.write(prompt)
		s.press("enter")
	}
	s.see("2 queued")
	s.doubleClickOn("×", s.settle)
	s.wantCalls(contract.QueueRemove, 1)
}

func TestHeldKeyDoesNotGoOnToTheComposer(t *testing.T) {
	s := openTask(t)
	s.write("Running")
	s.press("enter")
	s.see("Esc Stop")
	s.write("A draft")

	s.press("f1 esc")
	s.atOnce()
	s.press("esc")
	s.wantCalls(contract.AgentAbort, 0)

	s.press("shift+tab shift+tab enter") // opens the row under the cursor
	s.atOnce()
	s.press("enter")
	s.wantCalls(contract.AgentPrompt, 1)
}

func TestHeldKeyArchivesOneTask(t *testing.T) {
	s := openTask(t, "A prompt")
	addTask(t, s.host, "other", "A prompt")
	s.see("Title of other")
	s.press("tab a")
	s.settle()
	s.atOnce()
	s.press("a")
	s.wantCalls(contract.SessionUpdate, 1)
}
