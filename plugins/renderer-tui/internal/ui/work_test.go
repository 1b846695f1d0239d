package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
)

func TestAThreeLineEditIsAllowedInPlaceAt80x24(t *testing.T) {
	for _, width := range []int{10, 38, 60, 100} {
		lines := func(kind string, word string) (three []contract.DiffLine) {
			for i := range 3 {
				three = append(three, contract.DiffLine{Type: kind, Text: fmt.Sprintf("%s%s%d", strings.Repeat("a ", width/2-2), word, i)})
			}
			return three
		}
		same := lines("context", "same")
		hunk := contract.Hunk{Header: "@@ -7,9 +7,9 @@", Lines: slices.Concat(same, lines(contract.LineDeleted, "old"), lines(contract.LineAdded, "new"), same)}
		s := openTask(t, "Change it")
		s.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		s.host.SetActivity("task", contract.Activity{Approvals: []contract.PermissionRequest{{
			RequestID: "r", ToolName: "Edit", Path: "internal/server/handler.go", Reason: "Changes a file in the project.",
			Diff: &contract.Diff{Additions: 3, Deletions: 3, Hunks: []contract.Hunk{hunk}},
		}}})
		s.see("Allow this Edit")
		for _, want := range []string{"Ctrl+Y Allow once", "handler.go", " 10 - a", " 12 + a", "old0", "old2", "new0", "new2"} {
			if !s.shows(want) {
				t.Fatalf("with lines of %d, the screen lacks %q:\n%s", width, want, s.text())
			}
		}
	}
}

func TestJobsAndTheTurnShowTheirTime(t *testing.T) {
	s := openTask(t, "Serve")
	since := contract.TimeOf(time.Now().Add(-time.Hour))
	s.host.SetActivity("task", contract.Activity{Jobs: []contract.Job{{ID: 1, Command: "make", Since: since}, {ID: 2, Command: "npm\nrun \x1b", Since: since}}})
	s.see("Job 2: npm run ␛  1h0m")
	s.see("1 more · /jobs")
	s.see("Working… 0s")
}

func TestOutputWrapsAtWords(t *testing.T) {
	s := openTask(t, "x")
	var rows []string
	for _, line := range s.drawOutput(nil, "  error: cannot  find the module", 16, everything) {
		rows = append(rows, line.String())
	}
	if want := []string{"  error: cannot ", " find the module"}; !slices.Equal(rows, want) {
		t.Errorf("got %q", rows)
	}
	if got := s.theme.Plain.Break("go test ./internal/...", 16); got[0].String() != "go test " {
		t.Errorf("got %q", got[0].String())
	}
}
