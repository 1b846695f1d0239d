package review

import "testing"

func TestAChangeOfLineEndingsIsVisible(t *testing.T) {
	for after, want := range map[string]string{"a\n": "a␍", "b\r\n": "a"} {
		if got := (Change{Before: []byte("a\r\n"), After: []byte(after)}).Diff().Hunks[0].Lines[0].Text; got != want {
			t.Errorf("before %q, the old line is shown as %q", after, got)
		}
	}
}
