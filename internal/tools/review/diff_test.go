package review

import (
	"strings"
	"testing"
)

func TestAChangeOfLineEndingsIsVisible(t *testing.T) {
	for after, want := range map[string]string{"a\n": "a␍", "b\r\n": "a"} {
		if got := (Change{Before: []byte("a\r\n"), After: []byte(after)}).Diff().Hunks[0].Lines[0].Text; got != want {
			t.Errorf("before %q, the old line is shown as %q", after, got)
		}
	}
}

func TestAChangeOfTheFinalNewlineIsExplained(t *testing.T) {
	const note = "\n\\ No newline at end of file"
	for _, c := range []struct{ before, after, want string }{
		{"a\n", "a", "-a\n+a" + note},
		{"a", "a\nb\n", "-a" + note + "\n+a\n+b"},
		{"a\nz", "b\nz", "-a\n+b\n z"},
		{"", "a", "+a"},
	} {
		if _, got, _ := strings.Cut(Change{Before: []byte(c.before), After: []byte(c.after)}.Diff().PlainText(), "@@\n"); got != c.want {
			t.Errorf("from %q to %q:\n%s", c.before, c.after, got)
		}
	}
}
