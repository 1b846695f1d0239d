package contract_test

import (
	"strings"
	"testing"
)

func TestCompletionAtTheCursor(t *testing.T) {
	// A bar marks the cursor.
	for typed, want := range map[string]string{
		"see @ma|":             "see @main.go |",
		"see @ma| and fix it":  "see @main.go |and fix it",
		"見て @ma|\n次の行":         "見て @main.go |\n次の行",
		"see @ma|in.go now":    "see @main.go |now",
		"see @ma|the rest":     "see @main.go |the rest",
		"@ma| and @ut":         "@main.go |and @ut",
		"/sear| a thing":       "/search |a thing",
		"see| @ma":             "",
		"write to me@ma| soon": "",
	} {
		atDesk(t, func(d *desk) {
			d.host.AddFiles("main.go", "util.go")
			before, rest, _ := strings.Cut(typed, "|")
			d.win.SetDraft(before + rest)
			d.win.SetCursor(rest)
			got := ""
			if offers := d.settle().Composer.Completions; len(offers) > 0 {
				got = strings.TrimSuffix(offers[0].Text, offers[0].Rest) + "|" + offers[0].Rest
			}
			expect(d, typed, got, want)
		})
	}
}
