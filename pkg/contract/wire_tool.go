package contract

import "encoding/json"

// The methods for tools.
const (
	// ToolsList describes the tools.
	ToolsList Method[None, ToolList] = "tools.list"
	// ToolsExecute runs a tool in a session's project, after any approval that it needs.
	// A tool's failure is a result, not an error.
	ToolsExecute Method[ExecuteParams, ToolResult] = "tools.execute"
	// ToolsAbort stops a command, or denies a call that waits for approval.
	ToolsAbort Method[ToolCallRef, ToolAbortResult] = "tools.abort"
	// ReviewRollback undoes one Write or Edit, unless the file has changed since.
	ReviewRollback Method[RollbackParams, Rollback] = "review.rollback"
)

// ToolsOutput carries a running command's output to the connection that called tools.execute.
const ToolsOutput Event[ToolOutput] = "tools.output"

// The names of the tools.
const (
	ToolRead  = "Read"
	ToolGlob  = "Glob"
	ToolGrep  = "Grep"
	ToolWrite = "Write"
	ToolEdit  = "Edit"
	ToolBash  = "Bash"
	// ToolSubmitPlan is offered to the model in the plan and goal modes. Its args are
	// title, markdown and question.
	ToolSubmitPlan = "SubmitPlan"
)

// Risk is how much harm a tool call could do.
type Risk string

// The risks.
const (
	RiskLow    Risk = "low"
	RiskMedium Risk = "medium"
	RiskHigh   Risk = "high"
)

// A Tool is something that a model can call. Its parameters are a JSON Schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Risk        Risk            `json:"risk"`
	Parameters  json.RawMessage `json:"parameters"`
}

// ToolList is the result of [ToolsList].
type ToolList struct {
	Tools []Tool `json:"tools"`
}

// A ToolCallRef names a tool call.
type ToolCallRef struct {
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
}

// ExecuteParams are the params of [ToolsExecute].
type ExecuteParams struct {
	ToolCallRef
	ToolName string          `json:"toolName"`
	Args     json.RawMessage `json:"args"`
	// Mode is ignored: the session's stored mode rules.
	Mode                        Mode           `json:"mode"`
	TurnID                      string         `json:"turnId,omitempty"`
	TimeoutMs                   *int64         `json:"timeoutMs,omitempty"`
	PermissionScope             PermissionMode `json:"permissionScope,omitempty"`
	DeclaredRisk                Risk           `json:"declaredRisk,omitempty"`
	ExpectedCommandShellID      string         `json:"expectedCommandShellId,omitempty"`
	ExpectedCommandShellDialect string         `json:"expectedCommandShellDialect,omitempty"`
}

// A ToolResult is the result of [ToolsExecute].
type ToolResult struct {
	ToolCallID string `json:"toolCallId"`
	OK         bool   `json:"ok"`
	// Content is the tool's own shape, or {error, code} for a failure.
	Content        json.RawMessage `json:"content"`
	DurationMs     int64           `json:"durationMs"`
	IsError        bool            `json:"isError,omitempty"`
	Denied         bool            `json:"denied,omitempty"`
	ErrorCode      ErrorCode       `json:"errorCode,omitempty"`
	CommandShellID string          `json:"commandShellId,omitempty"`
}

// ToolAbortResult is the result of [ToolsAbort].
type ToolAbortResult struct {
	OK    bool `json:"ok"`
	Found bool `json:"found"`
	// Queued says that a command with these ids will be aborted if it arrives within a minute.
	Queued  bool `json:"queued"`
	Aborted bool `json:"aborted"`
}

// ToolOutput is the params of [ToolsOutput]. Stream is "stdout" or "stderr".
type ToolOutput struct {
	ToolCallRef
	CommandShellID string `json:"commandShellId"`
	Stream         string `json:"stream"`
	Chunk          string `json:"chunk"`
}

// A Review is what a Write or Edit did to a file of the project.
type Review struct {
	Version    int    `json:"version"`
	SnapshotID string `json:"snapshotId"`
	// MessageID is the id of the tool call.
	MessageID string `json:"messageId"`
	Path      string `json:"path"`
	// Operation is "write" or "edit".
	Operation string `json:"operation"`
	// Status is "added" or "modified".
	Status string `json:"status"`
	// State is "active" or "rolledBack".
	State string `json:"state"`
	Diff
	Reversible bool `json:"reversible"`
}

// A Diff is a change to one file. It has no hunks if it is binary or truncated.
type Diff struct {
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	Hunks     []Hunk `json:"hunks"`
	Binary    bool   `json:"binary,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// A Hunk is a run of changed lines, with three lines of context.
type Hunk struct {
	Header string     `json:"header"`
	Lines  []DiffLine `json:"lines"`
}

// The states of a [Review].
const (
	ReviewActive     = "active"
	ReviewRolledBack = "rolledBack"
)

// The types of a [DiffLine].
const (
	LineContext = "context"
	LineDeleted = "del"
	LineAdded   = "add"
)

// A DiffLine is one line of a hunk. Its type is "context", "del" or "add".
type DiffLine struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// NoNewline marks a deleted or added line that ends its file with no newline, unless the
	// other file is empty. Say so, or a change of the final newline looks like no change.
	NoNewline bool `json:"noNewline,omitempty"`
}

// RollbackParams are the params of [ReviewRollback].
type RollbackParams struct {
	SessionID  string `json:"sessionId"`
	SnapshotID string `json:"snapshotId"`
}

// RollbackStatus is the outcome of [ReviewRollback].
type RollbackStatus string

// The outcomes. With the last two, the file is left as it is.
const (
	RolledBack          RollbackStatus = "rolledBack"
	AlreadyRolledBack   RollbackStatus = "alreadyRolledBack"
	RollbackConflict    RollbackStatus = "conflict"
	RollbackUnavailable RollbackStatus = "unavailable"
)

// A Rollback is the result of [ReviewRollback].
type Rollback struct {
	Status     RollbackStatus `json:"status"`
	SnapshotID string         `json:"snapshotId"`
	MessageID  string         `json:"messageId"`
	Path       string         `json:"path"`
}
