package contract

import "github.com/dustin/go-humanize/english"

// The methods that bring in other agents' sessions. They look for them through the
// environment of the caller's berth process.
const (
	// HistoryImport stores sessions as tasks, and returns at its end. It may be repeated: it adds
	// only what is new, and removes nothing from a task. It stops with the connection.
	HistoryImport Method[HistoryParams, HistoryReport] = "history.import"
	// HistoryOffer says whether there are sessions to import. It has a note once at most, the
	// first time that a data folder is asked.
	HistoryOffer Method[None, Outcome] = "history.offer"
)

// HistoryProgress is sent to the caller of [HistoryImport], a few times a second.
const HistoryProgress Event[BytesDone] = "history.progress"

// BytesDone says how much of some files has been dealt with.
type BytesDone struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// HistoryParams are the params of [HistoryImport].
type HistoryParams struct {
	// From is claude, codex, pi or opencode.
	From string `json:"from"`
	// Path is the full path of a session's file, or of a folder with some. Without it, the
	// agent's usual folder is read.
	Path string `json:"path,omitempty"`
}

// A HistoryReport says what an import did with each session.
type HistoryReport struct {
	// Agent names where they came from, such as "Claude Code".
	Agent string `json:"agent"`
	// Added counts new tasks, and Grown those that were brought up to date.
	Added int `json:"added"`
	Grown int `json:"grown"`
	// Parted counts the added tasks whose session has an earlier task too, which went another way.
	Parted    int `json:"parted"`
	Unchanged int `json:"unchanged"`
	// Messages counts those that were added.
	Messages int           `json:"messages"`
	Skipped  []HistorySkip `json:"skipped"`
}

// A HistorySkip is all that an import left out for one reason.
type HistorySkip struct {
	// What counts and describes it, such as "2 damaged lines".
	What  string `json:"what"`
	Count int    `json:"count"`
	// Where names the first files, with a line or a cause if there is one.
	Where []string `json:"where"`
	// Failed marks sessions that should have been imported, and were not.
	Failed bool `json:"failed,omitempty"`
}

// Summary says in a sentence or two what was imported.
func (r HistoryReport) Summary() string {
	var parts []string
	if r.Added > 0 {
		parts = append(parts, english.Plural(r.Added, "new task", ""))
	}
	if r.Grown > 0 {
		parts = append(parts, "more of "+english.Plural(r.Grown, "earlier task", ""))
	}
	text := "Nothing new came from " + r.Agent + "."
	if len(parts) > 0 {
		text = "Imported " + english.WordSeries(parts, "and") + " from " + r.Agent + ", with " + english.Plural(r.Messages, "message", "") + "."
	}
	if r.Unchanged > 0 {
		text += " " + english.Plural(r.Unchanged, "session was", "sessions were") + " here already."
	}
	if r.Parted > 0 {
		text += " " + english.Plural(r.Parted, "session", "") + " went another way than the task imported before, so both are kept."
	}
	return text
}
