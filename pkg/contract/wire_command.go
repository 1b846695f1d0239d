package contract

// The methods for the host's commands: its own, and those of the user's files, of MCP
// servers and of engines.
const (
	// CommandsList lists the commands that the host offers in a task or a project. It may
	// read files, so call it when a user asks for commands, and not at start.
	CommandsList Method[CommandScope, CommandList] = "commands.list"
	// CommandsRun runs a command, or answers a dialog that a command returned. The host keeps
	// nothing between calls: an answer repeats the name, the argument and the scope.
	CommandsRun Method[RunParams, Outcome] = "commands.run"
)

const (
	// CommandsChanged says that [CommandsList] may give another result.
	CommandsChanged Event[None] = "commands.changed"
	// DialogChanged says that the live dialogs of a command are out of date.
	DialogChanged Event[DialogChange] = "dialog.changed"
)

// A CommandScope is where a command is listed or run. With no field, it is the home of
// the tasks that have no project.
type CommandScope struct {
	SessionID string `json:"sessionId,omitempty"`
	// ProjectPath counts only without a session, which has a project of its own.
	ProjectPath string `json:"projectPath,omitempty"`
	// Agent stands in for the task's agent or, on a home, for the default one.
	Agent string `json:"agent,omitempty"`
}

// CommandList is the result of [CommandsList].
type CommandList struct {
	Commands []CommandInfo `json:"commands"`
}

// A CommandInfo describes a command.
type CommandInfo struct {
	// Name starts with a letter or a digit, and may also have hyphens, underscores,
	// colons and inner dots. Case does not count.
	Name string `json:"name"`
	// Argument describes what may follow the name. Without it, nothing may.
	Argument string `json:"argument,omitempty"`
	Help     string `json:"help"`
	// NeedsTask marks a command that does not work on the home.
	NeedsTask bool `json:"needsTask,omitempty"`
}

// RunParams are the params of [CommandsRun].
type RunParams struct {
	CommandScope
	Name     string `json:"name"`
	Argument string `json:"argument,omitempty"`
	// Answer is absent when the command is first run.
	Answer DialogAnswer `json:"answer,omitzero"`
}

// An Outcome is what a command leaves for the window to do. Unless it has a dialog, the
// dialogs that are open close.
type Outcome struct {
	// Dialog is shown. It replaces the open dialog that has its id, and closes those above that
	// one. With a new id it opens above the others, and cancelling it goes back to them.
	Dialog *Dialog `json:"dialog,omitempty"`
	// Note is a line for the user.
	Note string `json:"note,omitempty"`
	// SessionID names a task to go to, before the rest is done.
	SessionID string `json:"sessionId,omitempty"`
	// Prompt is sent to the model as it is, even if it starts with a slash or a "!".
	Prompt string `json:"prompt,omitempty"`
	// Command is the name of another command to run, the window's own or the host's.
	Command string `json:"command,omitempty"`
}

// A DialogChange is the params of [DialogChanged].
type DialogChange struct {
	Command string `json:"command"`
	// SessionID is absent if the change is for every task.
	SessionID string `json:"sessionId,omitempty"`
}

// CodeNoCommand means that no command has the name given.
const CodeNoCommand ErrorCode = "NO_COMMAND"
