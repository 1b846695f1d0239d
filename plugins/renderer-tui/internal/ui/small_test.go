package ui

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
)

func TestAFileCompletesInTheMiddleOfTheText(t *testing.T) {
	s := openTask(t)
	s.host.AddFiles("main.go")
	s.win.Home("/project")
	s.settle()
	s.write("see  now")
	s.press("left left left left")
	s.write("@ma")
	s.see("main.go")
	s.press("left")
	if s.shows("main.go") {
		t.Fatalf("the list outlasts a move of the cursor:\n%s", s.text())
	}
	s.press("ctrl+e left left left left enter")
	s.write("right ")
	s.see("see @main.go right now")
}

func TestManyAttachmentsTakeOneRow(t *testing.T) {
	s := openTask(t, "The prompt")
	s.send(tea.WindowSizeMsg{Width: 60, Height: 16})
	for i := range 40 {
		s.win.Attach(contract.File{Name: fmt.Sprintf("notes-%02d.txt", i), Data: []byte{byte('A' + i)}})
	}
	s.settle()
	s.see("40 files, the last notes-39.txt")
	s.see("The prompt")
	s.press("alt+a down enter")
	s.see("39 files")
	if name := s.frame.Composer.Attachments[1].Name; name != "notes-02.txt" {
		t.Errorf("the second file is %s", name)
	}
}

func TestAnApprovalLeavesSomeOfASmallTranscript(t *testing.T) {
	s := openTask(t, "Tidy up")
	s.host.Stream("task", "First this.\n\nThen that.")
	s.send(tea.WindowSizeMsg{Width: 44, Height: 18})
	s.host.SetActivity("task", contract.Activity{Approvals: []contract.PermissionRequest{{
		RequestID: "r", ToolName: contract.ToolBash, Command: strings.Repeat("touch x\n", 30),
	}}})
	s.see("Read it all and answer")
	s.see("Then that.")
	s.press("shift+tab")
	s.see("First this.")
	s.see("Read it all and answer")
}

func TestNothingWorksWithoutAHost(t *testing.T) {
	s := openTask(t, "The prompt")
	s.host.Stream("task", "Half")
	s.see("Working…")
	s.host.Fail(contract.SessionList, contract.CodeNotFound.Errorf("gone"))
	s.host.Lose(func() {})
	s.see("cannot be reached")
	if s.shows("Working…") {
		t.Fatal(s.text())
	}
}
