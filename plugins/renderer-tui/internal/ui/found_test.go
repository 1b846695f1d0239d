package ui

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func TestAHitIsMarkedThoughItIsWrappedAndStyled(t *testing.T) {
	phrase := "**first** " + strings.Repeat("and so on ", 12) + "last"
	host := contracttest.NewHost(t)
	addTask(t, host, "task", "Tell me", strings.Repeat("first filler\n\n", 100)+"The "+phrase+" of it.\n\n"+strings.Repeat("filler\n\n", 100))
	s := start(t, host)
	s.win.SetFilter(phrase)
	s.see("Messages")
	s.press("enter")
	s.see("The first and so on")
	s.clearSearch()
	s.settle()
	var marked []string
	b := s.block(1)
	for y := range b.height() {
		for _, cells := range s.foundIn(b).cells[y] {
			marked = append(marked, strings.Fields(b.line(y).Slice(cells[0], cells[1]).String())...)
		}
	}
	if want := strings.Fields(strings.ReplaceAll(phrase, "*", "")); !slices.Equal(marked, want) {
		t.Errorf("marked: %q", marked)
	}
}

func TestOlderHitsAreAKeyAway(t *testing.T) {
	s := openTask(t, numbered(60)...)
	s.press("ctrl+f")
	s.write("message")
	s.await("the results", func() bool { return s.frame.Sidebar.Filter == "message" && !s.frame.Sidebar.Searching })
	s.press("pgdown pgdown pgdown pgdown")
	s.see("Show more…")
	s.press("enter")
	s.await("all the hits", func() bool { return len(s.frame.Sidebar.Hits) == 60 })
	if hit := s.sidebar.current().hit; hit == nil || *hit != s.frame.Sidebar.Hits[50] {
		t.Errorf("the cursor is on %+v", hit)
	}
}

func TestAHitIsFoundInWhatTheModelWrote(t *testing.T) {
	filler := strings.Repeat("filler\n\n", 50)
	table := "a|b\n-|-\none two three four five six seven eight nine ten eleven|" + strings.Repeat("other ", 12)
	s := openTask(t, "Tell me", "```\ncode\n```\n\n"+filler+"Make a copy of it.\n\n"+filler+table+"\n\n"+filler)
	for query, want := range map[string]string{"copy": "Make a copy of it.", "two three four five six seven eight nine": "other other"} {
		s.win.SetFilter(query)
		s.settle()
		s.win.Jump(s.frame.Sidebar.Hits[0])
		if s.settle(); !s.shows(want) {
			t.Errorf("%q leads to:\n%s", query, s.text())
		}
	}
}

func TestEnterWaitsForTheResults(t *testing.T) {
	s := openTask(t, "hay")
	addTask(t, s.host, "other", "needle")
	s.press("ctrl+f")
	s.write("hay")
	s.settle()
	release := s.host.Hold(contract.SearchQuery)
	s.press("ctrl+u")
	s.write("needle")
	s.press("enter")
	release()
	s.await("the hit", func() bool { return s.frame.Task.ID == "other" && s.frame.Transcript.Find == "needle" })
}

func TestNamesakesDifferThoughTheirNameIsLong(t *testing.T) {
	s := openTask(t)
	for _, path := range []string{"/work/a-project-with-a-very-long-name", "/play/a-project-with-a-very-long-name"} {
		call(t, s.host, contract.WorkspaceSet, contract.ByPath{Path: path})
	}
	s.see("… (play)")
	s.see("… (work)")
}

func TestEnterOpensTheRowThatWasPickedWhileASearchRuns(t *testing.T) {
	s := openTask(t, numbered(9)...)
	s.press("ctrl+f")
	s.write("messag")
	s.await("the results", func() bool { return s.frame.Sidebar.Filter == "messag" && !s.frame.Sidebar.Searching })
	defer s.host.Hold(contract.SearchQuery)()
	s.write("e")
	s.await("the next search", func() bool { return s.frame.Sidebar.Searching })
	s.press("down down")
	picked := s.sidebar.current().hit.MessageID
	s.press("enter")
	s.await("the picked hit", func() bool { return s.frame.Transcript.Focus == picked })
}
