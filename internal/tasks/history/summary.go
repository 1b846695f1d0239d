package history

import (
	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/pkg/contract"
)

// Summary says in a sentence or two what was imported.
func Summary(r contract.HistoryReport) string {
	var parts []string
	if r.Added > 0 {
		parts = append(parts, english.Plural(r.Added, "new task", ""))
	}
	if r.Updated > 0 {
		parts = append(parts, "more of "+english.Plural(r.Updated, "earlier task", ""))
	}
	text := "Nothing new came from " + r.Agent + "."
	if len(parts) > 0 {
		text = "Imported " + english.WordSeries(parts, "and") + " from " + r.Agent + ", with " + english.Plural(r.Messages, "message", "") + "."
	}
	if r.Unchanged > 0 {
		text += " " + english.Plural(r.Unchanged, "session was", "sessions were") + " here already."
	}
	if r.Diverged > 0 {
		text += " " + english.Plural(r.Diverged, "session", "") + " went another way than the task imported before, so both are kept."
	}
	return text
}
