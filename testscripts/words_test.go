package testscripts

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

func TestEveryWordIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range words() {
		if row := "\n| `" + strings.ReplaceAll(w.usage, "|", `\|`) + "` |"; !strings.Contains(string(page), row) {
			t.Errorf("docs/scenarios.md has no row for %q", w.usage)
		}
	}
}

func TestMisusedWordShowsItsUsage(t *testing.T) {
	for _, line := range []string{
		"type", "type a b", "new", "new tusk", "new task in", "paste image x", "press go", "answer yes",
		"plan approve always", "plan reject auto", "offers help", "request 0", "given Task many", "repeat ten send",
	} {
		args := strings.Fields(line)
		w, _ := lookUp(args[0])
		if err := w.run(t.Context(), &scene{}, false, args[1:]); err == nil || err.Error() != "usage: "+w.usage {
			t.Errorf("%s: got %v, want the usage", line, err)
		}
	}
}

// With no scene to look at, these fail only if they are refused before any wait.
func TestUnknownMarkIsRefusedAtOnce(t *testing.T) {
	for _, args := range [][]string{
		{"rows", "A [selcted]"}, {"rows", "A [pinned]"}, {"select", "A [idle,unread]"}, {"stored", "A", "B [unread]"},
		{"stored", "A [messages=two]"}, {"stored", "A [mode=plna]"}, {"stored", "A [draft]"}, {"transcript", "A [idel]"},
	} {
		w, _ := lookUp(args[0])
		if err := w.run(t.Context(), &scene{}, false, args[1:]); err == nil || !strings.Contains(err.Error(), "idle, running") {
			t.Errorf("%q: got %v, want the marks", args, err)
		}
	}
	if _, err := parseTasks(storedMarks(), "A [messages=0, model=, draft=a=b, permissions=inherit, file=my notes.txt]"); err != nil {
		t.Error(err)
	}
}

// A comparison that let too much through would make every scenario pass.
func TestCompareTasks(t *testing.T) {
	for _, tt := range []struct {
		want []string
		fits bool
	}{
		{[]string{"A", "B", "other: C"}, true},
		{[]string{"other: C", "project: A [selected, running]", "B [unread]"}, true},
		{[]string{"B", "A", "other: C"}, false},
		{[]string{"A", "B", "C"}, false},
		{[]string{"A", "B"}, false},
		{[]string{"A [idle]", "B", "other: C"}, false},
		{[]string{"A [selcted]", "B", "other: C"}, false},
		{nil, false},
	} {
		got := []task{
			taskOfRow(Row{Group: "project", Title: "A", Selected: true, Running: true}),
			taskOfRow(Row{Group: "other", Title: "C"}),
			taskOfRow(Row{Group: "project", Title: "B", Unread: true}),
		}
		want, err := parseTasks(rowMarks(), tt.want...)
		if err = cmp.Or(err, compareTasks("the sidebar", got, want)); (err == nil) != tt.fits {
			t.Errorf("%q: got %v, want a fit: %t", tt.want, err, tt.fits)
		}
	}
}
