package contract

import "cmp"

// A Group is a project's path as the host normalised it, or [Temporary].
type Group string

// Temporary is the group of the sessions that have no project. It is null on the wire.
const Temporary Group = ""

// MarshalJSON implements [encoding/json.Marshaler].
func (g Group) MarshalJSON() ([]byte, error) { return Nullable(g).MarshalJSON() }

// Mode says whether the agent may change things, or must first submit a plan.
type Mode string

// The modes.
const (
	ModeAgent Mode = "agent"
	ModePlan  Mode = "plan"
	ModeGoal  Mode = "goal"
)

// Modes lists the modes in the order that a toolbar offers them.
func Modes() []Mode { return []Mode{ModeAgent, ModePlan, ModeGoal} }

// ThinkingLevel is how much the model reasons before it answers.
type ThinkingLevel string

// ThinkingOff is the level of a new session.
const ThinkingOff ThinkingLevel = "off"

// ThinkingLevels lists the levels from least to most.
func ThinkingLevels() []ThinkingLevel {
	return []ThinkingLevel{ThinkingOff, "minimal", "low", "medium", "high", "xhigh", "max"}
}

// PermissionMode says which tool calls need the user's approval.
type PermissionMode string

// The permission modes. Inherit follows the defaultPermissionMode setting.
const (
	PermissionInherit     PermissionMode = "inherit"
	PermissionAsk         PermissionMode = "ask"
	PermissionAcceptEdits PermissionMode = "accept-edits"
	PermissionAuto        PermissionMode = "auto"
)

// PermissionModes lists the modes that a user chooses from, strictest first.
func PermissionModes() []PermissionMode {
	return []PermissionMode{PermissionAsk, PermissionAcceptEdits, PermissionAuto}
}

// Status is what a session is doing.
type Status string

// The statuses. A session waits while an approval, a question or a plan needs the user's answer.
const (
	StatusIdle    Status = "idle"
	StatusRunning Status = "running"
	StatusWaiting Status = "waiting"
)

// DefaultTitle is the title of a session until its first prompt or a rename.
const DefaultTitle = "New task"

// A Session is the summary of a task.
type Session struct {
	ID             string         `json:"id"`
	Title          string         `json:"title"`
	MessageCount   int            `json:"messageCount"`
	Group          Group          `json:"projectPath"`
	ProviderID     Nullable       `json:"providerId"`
	ModelID        Nullable       `json:"modelId"`
	Mode           Mode           `json:"mode"`
	ThinkingLevel  ThinkingLevel  `json:"thinkingLevel"`
	PermissionMode PermissionMode `json:"permissionMode"`
	CreatedAt      Time           `json:"createdAt"`
	UpdatedAt      Time           `json:"updatedAt"`
	Archived       bool           `json:"archived"`
	Pinned         bool           `json:"pinned"`
	Status         Status         `json:"status"`
	// Version comes from one store-wide counter that only grows, across restarts too.
	// Every change to a summary, its status included, takes a new one.
	Version int64 `json:"version"`
	Traits
}

// WorkingFolder returns the folder that the task's tools run in, or "" if it has none.
// Ask it for anything to do with files. Group is the task's project, which decides its
// place in the sidebar, its rules and its trust.
func (s Session) WorkingFolder() string { return cmp.Or(s.Folder, string(s.Group)) }

// A SessionDetail is a summary with its transcript, or with a window of it.
type SessionDetail struct {
	Session
	Messages    []Message    `json:"messages"`
	Compactions []Compaction `json:"compactions,omitempty"`
	Compaction  *Compaction  `json:"compaction,omitempty"`
	// MessageStart is the index of Messages[0] in the whole transcript, from 0.
	MessageStart  int  `json:"messageStart"`
	HasMoreBefore bool `json:"hasMoreBefore"`
	// Live is taken at the same instant as Messages.
	Live  Live   `json:"live,omitzero"`
	Draft *Draft `json:"draft,omitempty"`
}

// Choices are what a toolbar chooses. In params, an empty field keeps what was there.
type Choices struct {
	ProviderID     string         `json:"providerId,omitempty"`
	ModelID        string         `json:"modelId,omitempty"`
	Mode           Mode           `json:"mode,omitempty"`
	ThinkingLevel  ThinkingLevel  `json:"thinkingLevel,omitempty"`
	PermissionMode PermissionMode `json:"permissionMode,omitempty"`
	Workplace      Workplace      `json:"workplace,omitempty"`
	// Agent, AgentModel and AgentMode are as in [Traits]. Another agent starts with neither a model nor a mode.
	Agent      string `json:"agent,omitempty"`
	AgentModel string `json:"agentModel,omitempty"`
	AgentMode  string `json:"agentMode,omitempty"`
}

// The session methods.
const (
	// SessionCreate stores a new session. Repeating it with the same id returns that session.
	SessionCreate Method[CreateParams, SessionResult] = "session.create"
	// SessionList lists summaries by updatedAt, then id, both descending.
	SessionList Method[ListParams, ListResult] = "session.list"
	// SessionGet returns a session with its transcript, or a window of it.
	SessionGet Method[GetParams, DetailResult] = "session.get"
	// SessionRename sets a title, which no prompt then replaces.
	SessionRename Method[RenameParams, RenameResult] = "session.rename"
	// SessionDelete stops a session's turn and removes all that belongs to it.
	SessionDelete Method[ByID, DeleteResult] = "session.delete"
	// SessionConfigure sets a session's toolbar choices.
	SessionConfigure Method[ConfigureParams, SessionResult] = "session.configure"
	// SessionUpdate archives, restores, pins or unpins a session. Its updatedAt stays.
	SessionUpdate Method[UpdateParams, SessionResult] = "session.update"
	// SessionFork copies a session, up to and including a message.
	SessionFork Method[ForkParams, DetailResult] = "session.fork"
	// SessionImport stores a session with its transcript, unless its id is taken.
	SessionImport Method[ImportParams, ImportResult] = "session.import"
	// SessionGetScratchPath names a folder for the session's temporary files.
	SessionGetScratchPath Method[BySession, ScratchPath] = "session.getScratchPath"
	// SessionBeginTurn marks a session as running, for a client that is its own agent.
	SessionBeginTurn Method[BeginTurnParams, BeginTurnResult] = "session.beginTurn"
	// SessionEndTurn ends a running turn.
	SessionEndTurn Method[EndTurnParams, EndTurnResult] = "session.endTurn"
)

// The session events.
const (
	// SessionChanged carries a session's summary after each change, and follows any agent.event of that change.
	SessionChanged Event[SessionResult] = "session.changed"
	// SessionDeleted says that a session is gone.
	SessionDeleted Event[Deletion] = "session.deleted"
)

// CreateParams are the params of [SessionCreate].
type CreateParams struct {
	// ID is chosen by the client, from A-Z, a-z, 0-9, _ and -, or else by the host.
	ID          string `json:"id,omitempty"`
	Title       string `json:"title,omitempty"`
	ProjectPath string `json:"projectPath,omitempty"`
	Choices
}

// SessionResult carries one summary.
type SessionResult struct {
	Session Session `json:"session"`
	// WorktreeNote says what unlanded work the worktree of a task that was just archived holds.
	WorktreeNote string `json:"worktreeNote,omitempty"`
}

// ListParams are the params of [SessionList]. With none, it lists every session.
type ListParams struct {
	// Group keeps one project's sessions; "" keeps those of Temporary.
	Group *string `json:"group,omitempty"`
	// Archived keeps only the archived sessions, or only the others.
	Archived *bool `json:"archived,omitempty"`
	// Query keeps the sessions whose title contains it, ignoring case.
	Query string `json:"query,omitempty"`
	// Words keeps the sessions that have each of its words in their title or in the name of
	// their group, ignoring case.
	Words string `json:"words,omitempty"`
	// IDPrefix keeps the sessions whose id starts with it. No others are read.
	IDPrefix string `json:"idPrefix,omitempty"`
	Limit    int    `json:"limit,omitempty"`
	// Cursor continues a list that had the same filters.
	Cursor string `json:"cursor,omitempty"`
	// PerGroup asks for all that a sidebar starts from: the first Limit sessions of
	// every group, and beyond those any that is pinned or not idle and matches Archived.
	// One that waits for the user is listed even if it is archived.
	PerGroup bool `json:"perGroup,omitempty"`
	// Drafts asks for the drafts of the listed sessions.
	Drafts bool `json:"drafts,omitempty"`
}

// ListResult is the result of [SessionList].
type ListResult struct {
	Sessions []Session `json:"sessions"`
	// More has an entry for each list that the limit cut short: one a group with perGroup.
	More   []Cursor `json:"more,omitempty"`
	Drafts []Draft  `json:"drafts,omitempty"`
	// Version is the store's version at the instant of the list.
	Version int64 `json:"version"`
}

// A Cursor says where a list stopped.
type Cursor struct {
	Group  Group  `json:"group"`
	Cursor string `json:"cursor"`
	// UpdatedAt is that of the page's last session: all newer ones were listed.
	UpdatedAt Time `json:"updatedAt"`
}

// GetParams are the params of [SessionGet].
type GetParams struct {
	ID string `json:"id"`
	// MessageLimit asks for a window of at most this many messages. In a window, huge
	// values are cut for display and their message is marked.
	MessageLimit int `json:"messageLimit,omitempty"`
	// MessageBefore ends the window just before this index, not at the newest message.
	MessageBefore *int `json:"messageBefore,omitempty"`
	// Around is the id of a message to put in the middle of the window. If the session has no
	// such message, it counts for nothing.
	Around string `json:"around,omitempty"`
	// Find makes a window cut each huge text around the first place that has this, and not after its start.
	Find string `json:"find,omitempty"`
	// Uncut leaves the messages of a window whole.
	Uncut bool `json:"uncut,omitempty"`
}

// DetailResult carries a session with messages, or null if there is no such session.
type DetailResult struct {
	Session *SessionDetail `json:"session"`
}

// RenameParams are the params of [SessionRename].
type RenameParams struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// RenameResult is the result of [SessionRename]. OK says whether the session existed.
type RenameResult struct {
	OK      bool     `json:"ok"`
	Session *Session `json:"session,omitempty"`
}

// DeleteResult is the result of [SessionDelete]. OK says whether the session existed.
type DeleteResult struct {
	OK      bool  `json:"ok"`
	Version int64 `json:"version"`
	// WorktreeNote says what became of the task's worktree: the unlanded work for which it was kept, or the
	// ignored files that were removed with it.
	WorktreeNote string `json:"worktreeNote,omitempty"`
}

// A Deletion names a deleted session, and the store's version at that instant.
type Deletion struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
}

// ConfigureParams are the params of [SessionConfigure]. An absent field keeps its value.
type ConfigureParams struct {
	ID             string         `json:"id"`
	Mode           Mode           `json:"mode"`
	ProviderID     string         `json:"providerId,omitempty"`
	ModelID        string         `json:"modelId,omitempty"`
	ThinkingLevel  ThinkingLevel  `json:"thinkingLevel,omitempty"`
	PermissionMode PermissionMode `json:"permissionMode,omitempty"`
	Workplace      Workplace      `json:"workplace,omitempty"`
	// Agent, AgentModel and AgentMode are as in [Traits]. Another agent starts with neither a model nor a mode.
	Agent      string `json:"agent,omitempty"`
	AgentModel string `json:"agentModel,omitempty"`
	AgentMode  string `json:"agentMode,omitempty"`
}

// UpdateParams are the params of [SessionUpdate].
type UpdateParams struct {
	ID       string `json:"id"`
	Archived *bool  `json:"archived,omitempty"`
	Pinned   *bool  `json:"pinned,omitempty"`
}

// ForkParams are the params of [SessionFork].
type ForkParams struct {
	SessionID        string `json:"sessionId"`
	Title            string `json:"title,omitempty"`
	ThroughMessageID string `json:"throughMessageId,omitempty"`
	// MessageLimit makes the result a window, as in session.get.
	MessageLimit int `json:"messageLimit,omitempty"`
}

// ImportParams are the params of [SessionImport].
type ImportParams struct {
	Session  ImportedSession `json:"session"`
	Messages []Message       `json:"messages"`
}

// An ImportedSession is the part of a summary that an import keeps.
type ImportedSession struct {
	ID            string        `json:"id"`
	Title         string        `json:"title"`
	Mode          Mode          `json:"mode"`
	CreatedAt     Time          `json:"createdAt"`
	UpdatedAt     Time          `json:"updatedAt"`
	ProjectPath   string        `json:"projectPath,omitempty"`
	ProviderID    string        `json:"providerId,omitempty"`
	ModelID       string        `json:"modelId,omitempty"`
	ThinkingLevel ThinkingLevel `json:"thinkingLevel,omitempty"`
	Archived      bool          `json:"archived,omitempty"`
	Pinned        bool          `json:"pinned,omitempty"`
}

// ImportResult is the result of [SessionImport].
type ImportResult struct {
	OK       bool `json:"ok"`
	Imported bool `json:"imported"`
	Skipped  bool `json:"skipped"`
}

// ScratchPath is the result of [SessionGetScratchPath].
type ScratchPath struct {
	Path string `json:"path"`
}

// BeginTurnParams are the params of [SessionBeginTurn].
type BeginTurnParams struct {
	SessionID  string `json:"sessionId"`
	ProviderID string `json:"providerId,omitempty"`
	ModelID    string `json:"modelId,omitempty"`
}

// BeginTurnResult is the result of [SessionBeginTurn].
type BeginTurnResult struct {
	TurnID string `json:"turnId"`
}

// TurnStatus is how a turn ended.
type TurnStatus string

// The ways for a turn to end.
const (
	TurnCompleted TurnStatus = "completed"
	TurnError     TurnStatus = "error"
	TurnAborted   TurnStatus = "aborted"
)

// EndTurnParams are the params of [SessionEndTurn].
type EndTurnParams struct {
	TurnID    string     `json:"turnId"`
	Status    TurnStatus `json:"status,omitempty"`
	ErrorCode string     `json:"errorCode,omitempty"`
	Usage     *Usage     `json:"usage,omitempty"`
	// CreateNotification is true when absent.
	CreateNotification *bool `json:"createNotification,omitempty"`
}

// EndTurnResult is the result of [SessionEndTurn]. OK says whether the turn was running.
type EndTurnResult struct {
	OK           bool          `json:"ok"`
	Notification *Notification `json:"notification,omitempty"`
}
