package server

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/berth/berth/pkg/contract"
)

// freeze makes the host take no writes, until the result is called.
func (s *site) freeze() (thaw func()) {
	releases := []func(){s.host.Hold(contract.AgentPrompt), s.host.Hold(contract.DraftsSet), s.host.Hold(contract.SessionCreate)}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

// killFrozen ends a frozen Berth, so that the page hears nothing more of it, and starts another.
func (b *browserTab) killFrozen(thaw func()) {
	b.site.Helper()
	b.await(`((j) => j.ack === j.seq && j.text === $("#message").value)((await import("/scripts.js")).link.journal)`)
	mend := b.site.wire.cut()
	b.site.relaunch()
	thaw()
	mend()
	b.settle()
}

func TestPromptToAFrozenHostComesBackAfterARelaunch(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"in a task": "/task/a", "on the home": "/"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.create("a")
			tab := s.browse(path)
			tab.settle()
			thaw := s.freeze()
			tab.press("Hello\rNext")
			tab.killFrozen(thaw)
			tab.seeDraft("Hello\nNext")
			s.wantStored("")
		})
	}
}

func TestACommandToAFrozenHostComesBackAfterARelaunch(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	tab.settle()
	thaw := s.freeze()
	tab.press("/review the parser\rNext")
	tab.killFrozen(thaw)
	tab.seeDraft("/review the parser\nNext")
}

func TestAPromptCanBeCopiedWhileBerthIsOutOfReach(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	tab.settle()
	defer s.freeze()()
	tab.press("Heard\r")
	tab.await(`((j) => j.ack === j.seq && j.unsaved.length === 1)((await import("/scripts.js")).link.journal)`)
	open := s.shut(&s.wire.toPage)
	defer open()
	tab.press("Unanswered\r")
	s.wire.cut()
	tab.see("#connection", "Heard\n\nUnanswered")
}

func TestTextOfOtherPlacesOutlastsARelaunch(t *testing.T) {
	s := newSite(t)
	s.create("a")
	s.create("b")
	tab := s.browse("/")
	tab.press("On the home")
	tab.click(`[href="/task/a"]`)
	tab.settle()
	thaw := s.freeze()
	tab.press("Sent\rTyped")
	tab.click(`[href="/task/b"]`)
	tab.killFrozen(thaw)

	tab.seeDraft("")
	tab.click(`[href="/task/a"]`)
	tab.seeDraft("Sent\nTyped")
	tab.click(`[href^="/home"]`)
	tab.seeDraft("On the home")
}

func TestPromptThatArrivedDoesNotComeBackAfterARelaunch(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	release := s.host.HoldReplies(contract.AgentPrompt)
	tab.press("Hello\r")
	s.eventually(func() bool { return s.transcripts()[0] == "Hello" })
	tab.killFrozen(release)
	tab.seeDraft("")
	s.wantStored("Hello")
}

func TestIntentsForAnEarlierLaunchAreNotActedOn(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	p := s.open(hello{Tab: "t", URL: "/task/a", Ack: 1, Outbox: []intent{
		{Seq: 2, Do: "edit", Value: "/quit"},
		{Seq: 3, Do: "send", Before: "/quit"},
		{Seq: 4, Do: "run", ID: "quit"},
		{Seq: 5, Do: "delete", ID: "a"},
		{Seq: 6, Do: "edit", Value: "!rm notes"},
		{Seq: 7, Do: "send", Before: "!rm notes"},
		{Seq: 8, Do: "resend", ID: "a0", Form: form{Text: "Reworded"}},
	}})
	p.until(func() bool { return p.saved == 8 })
	if s.wantStored("A prompt"); s.process.Load().quit.Load() || p.text != "Reworded\n!rm notes" {
		t.Errorf("quit is %v, and the composer has %q", s.process.Load().quit.Load(), p.text)
	}
}

func TestQuitIsNotReplayed(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	tab.press("/quit")
	tab.settle()
	open := s.shut(&s.wire.toPage)
	tab.press("\r")
	s.eventually(s.process.Load().quit.Load)
	s.relaunch()
	open()
	tab.settle()
	if tab.seeDraft(""); s.process.Load().quit.Load() {
		t.Error("the tab stopped the new Berth")
	}
}

func TestLeavingAsksOnlyWhenTextWouldBeLost(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	wantAsked := func(want int) {
		t.Helper()
		tab.settle()
		tab.press("\b") // the browser asks only on a page that has been used
		if tab.do(chromedp.Reload()); tab.tab.Asked() != want {
			t.Fatalf("the browser has asked %d times, want %d", tab.tab.Asked(), want)
		}
		tab.await(`"ready" in document.body.dataset`)
	}
	tab.press("A stored draft")
	wantAsked(0)
	tab.click(`[href^="/home"]`)
	tab.press("On the home")
	wantAsked(1)
	tab.click(`[href="/task/a"]`)
	wantAsked(2)
}
