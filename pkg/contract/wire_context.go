package contract

// ContextGet lists what a turn in a task or a project would load, and each file that it would
// skip. It reads the files afresh, and starts no program.
const ContextGet Method[CommandScope, ContextReport] = "context.get"

// ContextReport is the result of [ContextGet].
type ContextReport struct {
	Entries []ContextEntry `json:"entries"`
}

// A ContextEntry is one thing that is loaded, or a file that is skipped.
type ContextEntry struct {
	// Kind is the sort of thing, in the singular, such as "skill" or "MCP server".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is the file that it comes from. It is absent for what is built in.
	Source string `json:"source,omitempty"`
	// Tokens is an estimate of what it adds to every request.
	Tokens int `json:"tokens,omitempty"`
	// Note is a few words more, such as "12 tools" or what of the file has no effect.
	Note string `json:"note,omitempty"`
	// Skipped says why it is not loaded. It is absent if it is.
	Skipped string `json:"skipped,omitempty"`
	// Broken marks what is skipped for a mistake, which the user should mend.
	Broken bool `json:"broken,omitempty"`
}
