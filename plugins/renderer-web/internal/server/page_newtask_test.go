package server

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/berth/berth/pkg/contract"
)

// pressAndLook presses New Task, and holds if the next frame shows an idle, empty task with
// the keyboard in a composer that has args[0].
const pressAndLook = `press($("#new-task")) && await new Promise((resolve) => requestAnimationFrame(() => resolve(
	!$("main").innerText.includes("old") && !$("#stop").checkVisibility() && $("#send").checkVisibility() &&
	document.activeElement === $("#message") && $("#message").value === args[0])))`

func (s *site) setDraft(id, text string) {
	_, err := contract.DraftsSet.Call(s.Context(), s.host, contract.Draft{SessionID: id, Text: text})
	s.must(err)
}

func TestTenTabsShareAStreamAndANewTask(t *testing.T) {
	s := newSite(t)
	s.create("a", "old prompt")
	var tabs []*browserTab
	for range 10 {
		tabs = append(tabs, s.browse("/task/a"))
	}
	s.host.Stream("a", "old reply")
	for _, tab := range tabs {
		tab.see("#messages", "old reply")
	}

	// Both presses reach the renderer together, and the host answers neither until it has both.
	open, release := s.shut(&s.wire.toServer), s.host.Hold(contract.SessionCreate)
	tabs[0].click("#new-task")
	tabs[1].click("#new-task")
	open()
	for _, tab := range tabs[:2] {
		tab.see("#heading", contract.DefaultTitle)
	}
	release()
	for i, tab := range tabs {
		tab.settle()
		tab.await(`$$("#groups li a").length === 2 && $$("#groups li a")[args[0]].pathname === location.pathname`, min(i/2, 1))
	}
	if n := s.host.Count(contract.SessionCreate); n != 1 {
		t.Errorf("%d tasks were created", n)
	}
}

func TestFirstFrame(t *testing.T) {
	for frozen, freeze := range map[string]func(*site) (thaw func()){
		"renderer": func(s *site) func() { return s.shut(&s.wire.toServer) },
		"host":     func(s *site) func() { return s.host.Freeze() },
	} {
		for _, draft := range []string{"", "kept "} {
			t.Run(fmt.Sprintf("%s frozen, draft %q", frozen, draft), func(t *testing.T) {
				s := newSite(t)
				s.create("old", "old prompt")
				s.setDraft("old", "old draft")
				s.host.Stream("old", "old reply")
				if draft != "" {
					s.create("slot")
					s.setDraft("slot", draft)
				}
				tab := s.browse("/task/old")
				tab.see("#messages", "old reply")
				tab.seeDraft("old draft")
				tab.settle()

				thaw := freeze(s)
				tab.want(pressAndLook, draft)
				tab.press("ty")
				tab.press("n", chromedp.ModifierAlt) // a second press changes nothing
				tab.press("ped")
				tab.seeDraft(draft + "typed")
				thaw()
				tab.press("\r")
				tab.settle()
				s.wantStored(draft+"typed", "old prompt")
			})
		}
	}
}

func TestLateUpdateNeitherPaintsBackNorEatsAKey(t *testing.T) {
	for name, change := range map[string]func(*site){
		"a delta": func(s *site) { s.host.Stream("old", " old and late") },
		"a draft": func(s *site) { s.setDraft("old", "old and late") },
		"an end":  func(s *site) { s.host.Finish("old") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.create("old", "old prompt")
			s.host.Stream("old", "old reply")
			tab := s.browse("/task/old")
			tab.see("#messages", "old reply")
			tab.settle()

			deliver := s.shut(&s.wire.toPage)
			change(s)
			s.eventually(func() bool { return s.wire.toPage.waiting.Load() > 0 })
			thaw := s.shut(&s.wire.toServer)
			tab.want(pressAndLook, "")
			tab.press("be")
			tab.run(`updates = 0; new MutationObserver(() => $("main").innerText.includes("old") && faults.push("painted back"))
				.observe($("main"), {subtree: true, childList: true, characterData: true})`)
			deliver()
			tab.await(`updates > 0`)
			tab.press("fore")
			tab.want(`$("#message").value === "before" && !$("#stop").checkVisibility()`)
			thaw()
			tab.press(" and after")
			tab.settle()
			tab.want(`$("#message").value === "before and after" && location.pathname !== "/task/old"`)
		})
	}
}
