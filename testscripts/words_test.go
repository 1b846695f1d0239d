package testscripts

import (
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
		if err := compareTasks("the sidebar", got, tt.want); (err == nil) != tt.fits {
			t.Errorf("%q: got %v, want a fit: %t", tt.want, err, tt.fits)
		}
	}
}
