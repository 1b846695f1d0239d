package contract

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
const HistoryProgress Event[ImportProgress] = "history.progress"

// ImportProgress says how much of some files has been dealt with.
type ImportProgress struct {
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
	// Added counts new tasks, and Updated those that were brought up to date.
	Added   int `json:"added"`
	Updated int `json:"updated"`
	// Diverged counts the added tasks whose session has an earlier task too, which went another way.
	Diverged  int `json:"diverged"`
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
