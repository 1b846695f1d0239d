package main

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

// This runs against an in-memory host, whose replies a test can hold, fail and count.
func TestNewTaskDoesNotWaitForTheHost(t *testing.T) {
	host := contracttest.NewHost(t)
	bench := host.Open()
	win := bench.NewWindow(contract.Temporary)
	shows := func(frame contract.Frame, text string) bool {
		return strings.Contains(strings.Join(view(frame, 80, 24), "\n"), text)
	}

	press(win, "Hello")
	press(win, enter)
	frame := contracttest.Await(t, win, func(f contract.Frame) bool { return f.Task.MessageCount == 1 })
	host.Stream(frame.Task.ID, "Hello yourself.")
	contracttest.Await(t, win, func(f contract.Frame) bool { return shows(f, "Hello yourself.") })

	thaw := host.Freeze()
	for range 10 {
		press(win, ctrlN)
	}
	if shows(win.Frame(), "Hello yourself.") {
		t.Error("the first frame after New Task shows the task before")
	}
	thaw()

	if err := bench.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	if n := host.Count(contract.SessionCreate); n != 2 {
		t.Errorf("%d tasks were created, want one for the prompt and one for ten presses", n)
	}
}
