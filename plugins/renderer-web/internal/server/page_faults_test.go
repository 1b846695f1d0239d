package server

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/berth/berth/pkg/contract"
)

// eachBreak runs a test for each way to lose a socket. Its result ends the break.
func eachBreak(t *testing.T, test func(s *site, cut func() (mend func()))) {
	t.Parallel()
	t.Run("dropped connection", func(t *testing.T) {
		s := newSite(t)
		test(s, s.wire.cut)
	})
	t.Run("restarted renderer", func(t *testing.T) {
		s := newSite(t)
		test(s, func() func() {
			mend := s.wire.cut()
			s.crash()
			return mend
		})
	})
}

func TestTabReconnectsWithItsDraft(t *testing.T) {
	eachBreak(t, func(s *site, cut func() func()) {
		s.create("a", "A prompt")
		s.host.Stream("a", "One ")
		tab := s.browse("/task/a")
		tab.see("#messages", "One")
		tab.press("before")

		mend := cut()
		tab.see("#connection", "Disconnected")
		tab.press(" and during\r") // Enter sends nothing now, and loses nothing
		s.host.Stream("a", "two")
		s.create("made meanwhile")
		mend()

		tab.see("#messages", "One two")
		tab.see("#groups", "made meanwhile")
		tab.settle()
		tab.want(`$("#connection").hidden && location.pathname === "/task/a" && $("#message").value === "before and during"`)
		if stored, _ := contract.DraftsGet.Call(s.Context(), s.host, contract.BySession{SessionID: "a"}); stored.Draft.Text != "before and during" {
			s.Errorf("the host has the draft %q", stored.Draft.Text)
		}
		s.wantStored("", "A prompt")
	})
}

func TestPromptWhoseAnswerWasLostIsSentOnce(t *testing.T) {
	eachBreak(t, func(s *site, cut func() func()) {
		tab := s.browse("/")
		tab.press("Hello")
		tab.settle()
		open := s.shut(&s.wire.toPage)
		tab.press("\r")
		s.eventually(func() bool { return s.host.Count(contract.AgentPrompt) == 1 })
		mend := cut()
		open()
		tab.press("Next")
		mend()

		tab.see("#messages", "Hello")
		tab.settle()
		tab.want(`$$(".bubble").length === 1 && $("#message").value === "Next"`)
		s.wantStored("Hello")
	})
}

func TestReloadKeepsWhatTheRendererNeverGot(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	tab.settle()
	open := s.shut(&s.wire.toServer)
	tab.press("Hello\rNext")
	tab.run(`window.setTimeout = () => 0`) // or this page might connect again before the reload
	mend := s.wire.cut()
	open()
	mend()
	tab.do(chromedp.Reload())
	tab.see("#messages", "Hello")
	tab.settle()
	tab.seeDraft("Next")
	s.wantStored("Hello")
}

func TestTabSaysThatBerthHasQuit(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	tab.press("Unsent")
	s.process.Load().Close()
	tab.see("#connection", "Berth has quit")
	tab.seeDraft("Unsent")
}

func TestUnsavedReplyAndRefusedPromptAreKept(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	s.host.Stream("a", "A reply")
	s.host.SetActivity("a", contract.Activity{Unsaved: "the disk is full"})
	s.host.Fail(contract.AgentPrompt, contract.CodeInternal.Errorf("no space is left"))
	tab := s.browse("/task/a")
	tab.see("#notices", "Not saved. the disk is full")
	tab.see("#messages", "A reply")
	tab.press("More\r")
	tab.see("#notices", "no space is left")
	tab.seeDraft("More")
}
