package main

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func (s *screen) shows(text string) bool {
	return strings.Contains(strings.Join(s.view(80, 24), "\n"), text)
}

func TestDialogs(t *testing.T) {
	host := contracttest.NewHost(t)
	host.AddCommand(contract.CommandInfo{Name: "greet"}, func(p contract.RunParams) (contract.Outcome, error) {
		if p.Answer.Button != "" {
			return contract.Outcome{Note: "Hello, " + p.Answer.Values["name"]}, nil
		}
		return contract.Outcome{Dialog: &contract.Dialog{
			Kind: contract.DialogForm, Fields: []contract.Field{{Name: "name", Label: "Name"}}, Buttons: []contract.Button{{ID: "go", Label: "Greet"}},
		}}, nil
	})
	s := newScreen(host.Open().NewWindow(contract.Temporary))
	for _, step := range []struct {
		keys []string
		want string
	}{
		{[]string{"/help", enter}, "Ctrl+N  New task"},
		{[]string{escape, "/greet", enter}, "❯ Name:"},
		{[]string{"Ada", enter, enter}, "Hello, Ada"},
		{[]string{"/model", enter}, "❯ test/model"},
		{[]string{"big", enter, "/model", enter, "test/big"}, "Use “test/big”"},
	} {
		for _, key := range step.keys {
			s.press(key)
		}
		contracttest.Await(t, s.win, func(contract.Frame) bool { return s.shows(step.want) })
	}
	if model := s.win.Frame().Toolbar.Model; model != "test/big" {
		t.Errorf("the model is %s", model)
	}
}

// This runs against an in-memory host, whose replies a test can hold, fail and count.
func TestNewTaskDoesNotWaitForTheHost(t *testing.T) {
	host := contracttest.NewHost(t)
	bench := host.Open()
	win := bench.NewWindow(contract.Temporary)
	s := newScreen(win)

	s.press("Hello")
	s.press(enter)
	frame := contracttest.Await(t, win, func(f contract.Frame) bool { return f.Task.MessageCount == 1 })
	host.Stream(frame.Task.ID, "Hello yourself.")
	contracttest.Await(t, win, func(contract.Frame) bool { return s.shows("Hello yourself.") })

	thaw := host.Freeze()
	for range 10 {
		s.press(ctrlN)
	}
	if s.shows("Hello yourself.") {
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
