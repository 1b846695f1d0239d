package changes

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/workdir/checkpoint"
)

func TestAChangeOfTheFinalNewlineIsExplained(t *testing.T) {
	for before, want := range map[string]bool{"a\n": true, "": false} {
		f := file{before: checkpoint.File{Data: []byte(before)}, after: checkpoint.File{Data: []byte("a")}}
		f.compare()
		lines := f.hunks[0].shown().Lines
		if got := lines[len(lines)-1].PlainText(); strings.Contains(got, "No newline") != want {
			t.Errorf("after %q, the new line is shown as %q", before, got)
		}
	}
}
