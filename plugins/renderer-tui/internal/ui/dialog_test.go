package ui

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestEachKindOfDialogIsDrawnAndAnswered(t *testing.T) {
	for _, c := range []struct{ command, shows, keys, want string }{
		{"/list", "running 1m", "tab tab enter", "Answered: serve output"},
		{"/list", "exit 2", "down s enter", "Answered: build"},
		{"/form", "config.toml, line 3", "x ctrl+s", "Type a number"},
		{"/form", "In tokens.", "8 enter right tab p enter tab tab k ctrl+s", "Answered: save limit=8 alerts=true mode=plan token=k"},
		{"/confirm", "docs-server --port 1", "y", "Answered: trust"},
		{"/diffs", "Why longer?", "down r", "Answered: main.go revert 1"},
		{"/diffs", "A binary file.", "down down down enter", "Answered: main.go comment 1 2"},
	} {
		s := openTask(t)
		s.host.AddSampleDialogs()
		s.write(c.command)
		s.press("enter")
		s.see(c.shows)
		s.press(c.keys)
		s.see(c.want)
	}
}

func TestABareEnterConfirmsNoDanger(t *testing.T) {
	s := openTask(t, "hello")
	s.write("/delete")
	s.press("enter enter")
	s.wantCalls(contract.SessionDelete, 0)
}

func TestAQuestionWaitsToBeOpened(t *testing.T) {
	s := openTask(t, "hello")
	question := &contract.Dialog{Kind: contract.DialogList, Title: "Which store?", Items: []contract.Item{{ID: "a", Label: "Badger"}}}
	s.host.SetActivity("task", contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r", Dialog: question}}})
	s.see("Which store?")
	s.press("x")
	s.wantCalls(contract.PermissionsResolve, 0)
	s.press("ctrl+g enter")
	s.wantCalls(contract.PermissionsResolve, 1)
}
