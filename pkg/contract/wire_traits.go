package contract

// Traits are the optional fields of a task's summary. In JSON they stand among its other members.
//
// A field that is declared here is stored, listed, backed up, forked, exported and imported with
// no other code. It must be comparable, have a JSON name of its own with omitzero, and never be
// renamed. The tag fork:"-" leaves it out of a fork, and export:"-" out of exports and imports.
type Traits struct {
	// Agent runs the task's turns: [BuiltinAgent], or an outside agent. Without it the built-in
	// one does, unless [Session.FollowsDefaultAgent].
	Agent string `json:"agent,omitzero"`
	// AgentModel is the id of one of an outside agent's models. Without it, the agent picks.
	AgentModel string `json:"agentModel,omitzero"`
	// AgentMode is the id of one of its modes. Without it, the mode matches the permission mode.
	AgentMode string `json:"agentMode,omitzero"`
	// Folder is where the task's tools run, if that is not its project. See [Session.WorkingFolder].
	Folder string `json:"folder,omitzero" export:"-"`
	// Work has the branch of the working folder, and the counts of what the task has changed there.
	Work Work `json:"work,omitzero" fork:"-" export:"-"`
	// Workplace is what the toolbar chose, or the project's default at the first prompt.
	Workplace Workplace `json:"workplace,omitzero" export:"-"`
	// Worktree holds Folder, from the prompt that first needed one.
	Worktree Worktree `json:"worktree,omitzero" export:"-"`
	// Spent is all that the task's turns have spent. Going back takes nothing off it.
	Spent Spending `json:"spent,omitzero" fork:"-"`
	// CountedUntil is the time, in Unix milliseconds, of the last reply in Spent that was stored with no spent of its own.
	CountedUntil int64 `json:"countedUntil,omitzero" fork:"-"`
}
