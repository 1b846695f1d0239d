package server

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/pkg/contract"
)

func TestACommandIsInSightToItsEndBeforeItIsAllowed(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	tab := s.browse("/task/a")
	command := "echo safe" + strings.Repeat("\n", 80) + "rm -r src"
	s.host.SetActivity("a", contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r", ToolName: contract.ToolBash, Command: command}}})
	tab.see(".unread-rest", "There is more")
	tab.click("[data-value=allow-once]")
	tab.settle()
	if s.host.Count(contract.PermissionsResolve) > 0 {
		t.Fatal("it was allowed unread")
	}
	tab.run(`$(".subject").scrollTop = 1e6`)
	tab.await(`!$(".unread-rest").checkVisibility()`)
	tab.click("[data-value=allow-once]")
	s.eventually(func() bool { return s.host.Count(contract.PermissionsResolve) == 1 })
}

func TestAMistypedFolderIsNotOpened(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	tab.click("[data-value=open]")
	s.must(tab.tab.Fill(tab.ctx, "#query", filepath.Join(t.TempDir(), "typo")))
	tab.press(kb.Enter)
	tab.see("#dialog", "There is no such folder.")
	if tab.settle(); s.host.Count(contract.WorkspaceSet) > 0 {
		t.Error("the folder around it was opened")
	}
}

func TestAPromptBeingEditedOutlivesTheRenderer(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	tab := s.browse("/task/a")
	tab.click("[data-value=edit]")
	tab.await(`document.activeElement.name === "text"`)
	tab.press(", better")
	s.crash()
	tab.seeDraft("A prompt, better")
}

func TestKeysAheadOfThePaletteGoToIt(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	tab.run(`for (const key of [{key: "k", ctrlKey: true}, {key: "m"}, {key: "o"}, {key: "Enter"}])
		$("#message").dispatchEvent(new KeyboardEvent("keydown", {...key, bubbles: true, cancelable: true}))`)
	tab.await(`$("#query").value === "mo"`)
}

func TestBackPassesADeletedTask(t *testing.T) {
	s := newSite(t)
	s.create("a", "In a")
	s.create("b", "In b")
	tab := s.browse("/task/a")
	tab.click(`a[href="/task/b"]`)
	tab.see("#messages", "In b")
	tab.click(".crumb")
	tab.await(`location.pathname === "/home"`)
	_, err := contract.SessionDelete.Call(t.Context(), s.host, contract.ByID{ID: "b"})
	s.must(err)
	tab.await(`!$('a[href="/task/b"]')`)
	tab.run(`history.back()`)
	tab.see("#notices", "deleted")
	tab.run(`history.back()`)
	tab.see("#messages", "In a")
}

func TestEscapeLeavesASearchAndArrowsRecall(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	tab := s.browse("/task/a")
	s.host.Stream("a", "Going on")
	tab.see("#messages", "Going on")
	tab.press("F", chromedp.ModifierCtrl, chromedp.ModifierShift)
	tab.press("prompt")
	tab.see("#hits", "A prompt")
	tab.press(kb.ArrowDown + kb.Escape + kb.ArrowUp)
	tab.seeDraft("A prompt")
	if tab.settle(); s.host.Count(contract.AgentAbort) > 0 {
		t.Error("the turn was stopped")
	}
}

func TestTheFocusedButtonNeverBecomesAnother(t *testing.T) {
	s := newSite(t)
	buttons := []contract.Button{{ID: "keep", Label: "Delete", Danger: true}}
	s.host.AddCommand(contract.CommandInfo{Name: "ask"}, func(contract.RunParams) (contract.Outcome, error) {
		return contract.Outcome{Dialog: &contract.Dialog{Kind: contract.DialogConfirm, ID: "ask", Title: "Delete?", Live: true, Buttons: buttons}}, nil
	})
	tab := s.browse("/")
	tab.press("/ask ")
	tab.click("#send")
	tab.await(`document.activeElement.textContent === "Cancel"`)
	s.host.ChangeDialog("ask", func() {
		buttons = append(buttons, contract.Button{ID: "discard", Label: "Discard the work", Danger: true})
	})
	tab.see("#dialog", "Discard the work")
	tab.want(`document.activeElement.textContent === "Cancel"`)
}
