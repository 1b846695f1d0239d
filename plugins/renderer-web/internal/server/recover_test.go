package server

import (
	"slices"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// typeAndSend is a page's outbox after a prompt.
func typeAndSend() []intent {
	return []intent{{Seq: 1, Do: "edit", Value: "Hello"}, {Seq: 2, Do: "send", Before: "Hello"}}
}

func (s *site) wantStored(want ...string) {
	s.Helper()
	if got := s.transcripts(); !slices.Equal(got, want) {
		s.Errorf("stored %q, want %q", got, want)
	}
}

func TestPromptOutlastsItsSocket(t *testing.T) {
	for name, arrived := range map[string]int{"nothing arrived": 0, "only the typing arrived": 1, "the send arrived": 2} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			first := s.open(hello{Tab: "t", URL: "/", Outbox: typeAndSend()[:arrived]})
			first.until(func() bool { return first.updates > 0 })
			_ = first.conn.CloseNow()

			second := s.open(hello{Tab: "t", URL: "/", Outbox: typeAndSend()})
			second.until(func() bool { return second.saved == 2 })
			if s.wantStored("Hello"); second.text != "" {
				t.Errorf("the composer has %q", second.text)
			}
		})
	}
}

func TestPromptOutlastsItsRenderer(t *testing.T) {
	for name, hinder := range map[string]func(*site) func(){
		"the host never took it":       func(s *site) func() { return s.host.Hold(contract.AgentPrompt) },
		"the host's answer never came": func(s *site) func() { return s.host.HoldReplies(contract.AgentPrompt) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.create("a")
			release := hinder(s)
			first := s.open(hello{Tab: "t", URL: "/task/a", Outbox: typeAndSend()})
			s.eventually(func() bool { return s.host.Count(contract.AgentPrompt) == 1 })
			first.until(func() bool { return first.ack == 2 })
			s.crash()
			release()

			second := s.open(hello{Tab: "t", URL: "/task/a", Outbox: typeAndSend()})
			second.until(func() bool { return second.saved == 2 })
			if s.wantStored("Hello"); second.text != "" {
				t.Errorf("the composer has %q", second.text)
			}
		})
	}
}

func TestPromptWhoseTaskWasNeverStoredComesBack(t *testing.T) {
	s := newSite(t)
	s.host.Hold(contract.SessionCreate)
	first := s.open(hello{Tab: "t", URL: "/", Outbox: typeAndSend()})
	first.until(func() bool { return first.ack == 2 })

	s.crash()
	second := s.open(hello{Tab: "t", URL: first.state.URL, Ack: 2, Text: "More", Outbox: typeAndSend()})
	second.until(func() bool { return second.state.Home && second.text == "Hello\nMore" })
}

func TestPromptIsNotRepeatedToABerthThatKnowsNothingOfTheTab(t *testing.T) {
	s := newSite(t)
	for _, berth := range []*site{s, startSite(t, s.host)} {
		p := berth.open(hello{Tab: "t", URL: "/", Outbox: typeAndSend()})
		p.until(func() bool { return p.saved == 2 })
	}
	s.wantStored("Hello")
}

func TestOtherIntentsAreNotRepeatedAfterACrash(t *testing.T) {
	s := newSite(t)
	s.create("a")
	outbox := []intent{{Seq: 1, Do: "regenerate", ID: "m"}}
	first := s.open(hello{Tab: "t", URL: "/task/a", Outbox: outbox})
	first.until(func() bool { return first.saved == 1 })
	s.crash()
	second := s.open(hello{Tab: "t", URL: "/task/a", Outbox: outbox})
	second.until(func() bool { return second.saved == 1 })
	if n := s.host.Count(contract.AgentResend); n != 1 {
		t.Errorf("the reply was regenerated %d times", n)
	}
}

func TestReturningTabKeepsTheNewerDraft(t *testing.T) {
	for want, outbox := range map[string][]intent{
		"stored elsewhere": nil,
		"typed here":       {{Seq: 1, Do: "edit", Value: "typed here"}},
		"typed here later": {{Seq: 2, Do: "edit", Before: "typed here", Value: "typed here later"}},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.create("a")
			_, _ = contract.DraftsSet.Call(t.Context(), s.host, contract.Draft{SessionID: "a", Text: "stored elsewhere"})
			p := s.open(hello{Tab: "t", URL: "/task/a", Ack: 1, Text: "typed here", Outbox: outbox})
			p.until(func() bool { return p.saved > 0 })
			if stored, _ := contract.DraftsGet.Call(t.Context(), s.host, contract.BySession{SessionID: "a"}); p.text != want || stored.Draft.Text != want {
				t.Errorf("the page has %q, and the host %q", p.text, stored.Draft.Text)
			}
		})
	}
}

func TestFrozenTabIsSentNothingUntilItDraws(t *testing.T) {
	s := newSite(t)
	s.create("a")
	frozen, awake := s.open(hello{Tab: "frozen", URL: "/task/a"}), s.open(hello{Tab: "awake", URL: "/task/a"})
	for i := range 50 {
		word := string(rune('一' + i))
		s.host.Stream("a", word)
		awake.see(word)
	}
	if frozen.see(string(rune('一' + 49))); frozen.updates > 5 {
		t.Errorf("%d updates had piled up", frozen.updates)
	}
}

func TestABookmarkOfNoTaskLeadsToTheProjectThatBerthOpened(t *testing.T) {
	s := newSite(t)
	s.process.Load().config.Group = "/p"
	p := s.open(hello{Tab: "t", URL: "/task/nope"})
	p.see("There is no task with the id")
	if !p.state.Home || p.state.Group != "/p" {
		t.Errorf("the page is at %s", p.state.URL)
	}
}
