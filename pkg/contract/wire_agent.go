package contract

import (
	"bytes"
	"encoding/json"
)

// The methods that run a session's turns, with the built-in agent or an outside one.
const (
	// AgentPrompt stores a prompt and starts a turn, or queues it behind the running
	// one. It answers once the prompt is on disk, and is idempotent by messageId.
	AgentPrompt Method[PromptParams, PromptResult] = "agent.prompt"
	// AgentShell runs the user's own command into the transcript, with no model and no
	// approval. Content is the command. It answers once the command has started.
	AgentShell Method[PromptParams, PromptResult] = "agent.shell"
	// AgentAbort stops a session's turn and keeps the partial reply. Queued prompts stay.
	AgentAbort Method[BySession, OK] = "agent.abort"
	// AgentRetry carries on from a turn that failed, was stopped or was interrupted.
	AgentRetry Method[BySession, BeginTurnResult] = "agent.retry"
	// AgentResend keeps the transcript from a prompt onwards as a revision, and runs
	// that prompt again, edited or as it was.
	AgentResend Method[ResendParams, BeginTurnResult] = "agent.resend"
	// AgentShowRevision swaps the transcript from a prompt onwards for another revision.
	AgentShowRevision Method[ShowRevisionParams, OK] = "agent.showRevision"
	// AgentCompact starts a turn that summarises the transcript so far.
	AgentCompact Method[BySession, BeginTurnResult] = "agent.compact"
	// AgentRewind removes a prompt and all after it, and takes back what those turns did to the files.
	// Where no prompt comes before the message, the user's own !command stands for one.
	AgentRewind Method[RewindParams, Rewind] = "agent.rewind"
	// QueueUpdate changes the text of a queued prompt.
	QueueUpdate Method[QueueParams, OK] = "queue.update"
	// QueueRemove removes a queued prompt.
	QueueRemove Method[QueueParams, OK] = "queue.remove"
	// QueueResume starts the first queued prompt of an idle session, and resumes the others.
	// A stop, a failure or a restart pauses the prompts that are queued at the time.
	QueueResume Method[BySession, OK] = "queue.resume"
)

// PromptParams are the params of [AgentPrompt] and [AgentShell].
type PromptParams struct {
	SessionID   string       `json:"sessionId"`
	Content     string       `json:"content"`
	Attachments []Attachment `json:"attachments,omitempty"`
	MessageID   string       `json:"messageId,omitempty"`
	// ClearDraft empties the session's draft in the write that stores the prompt.
	ClearDraft bool `json:"clearDraft,omitempty"`
	// Unattended denies at once whatever this turn would have to ask the user.
	Unattended bool `json:"unattended,omitempty"`
	// Quiet keeps the turn's end out of the inbox, for a caller that reports it itself.
	Quiet bool `json:"quiet,omitempty"`
	// Rules apply to this turn, beside the project's. A prompt that has any does not steer, and
	// loses them if the host ends while it is queued.
	Rules []Rule `json:"rules,omitempty"`
	// MaxSteps fails the turn with [CodeStepLimit] once the model has replied this many times and is not done.
	MaxSteps int `json:"maxSteps,omitempty"`
	// Steer has a running turn read the prompt before its next tool call, where it would
	// otherwise wait for the turn's end. It is in the queue until then.
	Steer bool `json:"steer,omitempty"`
}

// CodeStepLimit is the failure of a turn that has used up its maxSteps.
const CodeStepLimit ErrorCode = "STEP_LIMIT"

// PromptResult is the result of [AgentPrompt] and [AgentShell].
type PromptResult struct {
	Accepted bool `json:"accepted"`
	// TurnID is empty for a prompt that was queued.
	TurnID string `json:"turnId"`
	Queued bool   `json:"queued,omitempty"`
	// Session is the summary after the prompt was stored.
	Session Session `json:"session"`
	// DraftVersion is the version of the emptied draft, with clearDraft.
	DraftVersion int64 `json:"draftVersion,omitempty"`
}

// ResendParams are the params of [AgentResend].
type ResendParams struct {
	SessionID string `json:"sessionId"`
	// MessageID names a prompt, or any message of the reply to it.
	MessageID string `json:"messageId"`
	// Content replaces the prompt's text, unless it is empty.
	Content string `json:"content,omitempty"`
}

// ShowRevisionParams are the params of [AgentShowRevision].
type ShowRevisionParams struct {
	SessionID string `json:"sessionId"`
	// MessageID names a prompt that has a revisionCount.
	MessageID string `json:"messageId"`
	// RevisionIndex counts from 1.
	RevisionIndex int `json:"revisionIndex"`
}

// RewindParams are the params of [AgentRewind].
type RewindParams struct {
	SessionID string `json:"sessionId"`
	MessageID string `json:"messageId"`
	// Preview reports what would happen, and changes nothing.
	Preview bool `json:"preview,omitempty"`
	// Confirm is a preview's digest. If the rewind would no longer do exactly what that
	// preview said, it is refused with CONFLICT, and changes nothing.
	Confirm string `json:"confirm,omitempty"`
}

// A Rewind is what [AgentRewind] did or would do.
type Rewind struct {
	// Prompt is the prompt, or the !command's row, that leaves the transcript, whole, so that it can be sent again.
	Prompt Message `json:"prompt"`
	// Messages counts all the messages that go, the prompt and other versions included.
	Messages int `json:"messages"`
	// Versions counts those of them that are in other versions, out of sight.
	Versions int          `json:"versions,omitempty"`
	Files    []RewindFile `json:"files"`
	// Commands counts the commands among them, whose effects stay.
	Commands int `json:"commands,omitempty"`
	// Recorded counts the other commands: what they did to the project's files is among Files.
	Recorded int `json:"recorded,omitempty"`
	// NotRecorded says, in a preview, why what commands change is not recorded in the task's folder.
	NotRecorded string `json:"notRecorded,omitempty"`
	// Mode is the mode that the task returns to, if a plan's approval is among them.
	Mode Mode `json:"mode,omitempty"`
	// Digest stands for all of this, in the params of the call that confirms it.
	Digest string `json:"digest,omitempty"`
	// Refreshed is set by a window on a preview that replaces one that was out of date.
	Refreshed bool `json:"-"`
}

// A RewindFile is one file that the agent changed since the prompt.
type RewindFile struct {
	Path   string        `json:"path"`
	Action RewindOutcome `json:"action"`
}

// RewindOutcome is what a rewind does to a file.
type RewindOutcome string

// The outcomes. With the last two, the file is left as it is.
const (
	RewindRestore RewindOutcome = "restore"
	RewindRemove  RewindOutcome = "remove"
	// RewindConflict is a file that someone else has changed since.
	RewindConflict RewindOutcome = "conflict"
	// RewindUnavailable is a file of which no copy was kept.
	RewindUnavailable RewindOutcome = "unavailable"
)

// QueueParams are the params of [QueueUpdate] and [QueueRemove].
type QueueParams struct {
	SessionID string `json:"sessionId"`
	MessageID string `json:"messageId"`
	Content   string `json:"content,omitempty"`
}

// Live is the part of a session that is not in its transcript yet.
type Live struct {
	// Seq is that of the session's last agent.event, or 0 if this host has sent none.
	Seq int64 `json:"seq,omitempty"`
	// TurnID names the running turn.
	TurnID string `json:"turnId,omitempty"`
	// Since is when that turn began.
	Since Time `json:"since,omitzero"`
	// Rows are the streaming reply and the running tool calls, with their text so far.
	// A tool call's output so far is its content.
	Rows []Message `json:"rows,omitempty"`
	Activity
}

// Activity is the small state around a turn. It is always sent whole.
type Activity struct {
	// Approvals are the open requests, oldest first.
	Approvals []PermissionRequest `json:"approvals,omitempty"`
	// Plan is the proposal that awaits an answer.
	Plan *Proposal `json:"plan,omitempty"`
	// Queue holds the prompts that wait for the running turn.
	Queue []Message `json:"queue,omitempty"`
	// NotStarted is why the turn that was next, a queued prompt's or a plan's, could not start.
	NotStarted string `json:"notStarted,omitempty"`
	// Retry is set while the turn waits to try its provider again.
	Retry      *Retry `json:"retry,omitempty"`
	Compacting bool   `json:"compacting,omitempty"`
	// Unsaved is why the running turn's text is not on disk, such as a full disk.
	Unsaved string `json:"unsaved,omitempty"`
	// Jobs are the running jobs, oldest first. They outlast turns.
	Jobs []Job `json:"jobs,omitempty"`
}

// A Retry is a countdown to the next attempt at a request.
type Retry struct {
	Attempt int    `json:"attempt"`
	Of      int    `json:"of"`
	At      Time   `json:"at"`
	Reason  string `json:"reason"`
}

// AgentEvent reports each change to a session's transcript or [Live] state, whoever made it.
const AgentEvent Event[AgentUpdate] = "agent.event"

// An AgentUpdate is the params of [AgentEvent].
type AgentUpdate struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId,omitempty"`
	// Seq counts a session's events from 1, with no gap, for as long as one host runs.
	// A reader of session.get skips the events up to its live.seq and applies the rest.
	Seq   int64  `json:"seq"`
	Event Change `json:"event"`
}

// A Change is one step of a session. Its type says which other fields are set.
type Change struct {
	Type    ChangeType `json:"type"`
	Message *Message   `json:"message,omitempty"`
	// Index counts from 0, and is in every change of the type [ChangeMessage].
	Index      int         `json:"index,omitempty"`
	MessageID  string      `json:"messageId,omitempty"`
	Text       string      `json:"text,omitempty"`
	Activity   *Activity   `json:"activity,omitempty"`
	Compaction *Compaction `json:"compaction,omitempty"`
	Status     TurnStatus  `json:"status,omitempty"`
	Error      *Failure    `json:"error,omitempty"`
	Spent      *Spending   `json:"spent,omitempty"`
}

// MarshalJSON implements [json.Marshaler], so that the index of the first message is not left out.
func (c Change) MarshalJSON() ([]byte, error) {
	type fields Change
	wire := struct {
		fields
		Index *int `json:"index,omitempty"`
	}{fields: fields(c)}
	if c.Type == ChangeMessage || c.Index != 0 {
		wire.Index = &c.Index
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // that is left to the caller's encoder
	err := encoder.Encode(wire)
	return out.Bytes(), err
}

// ChangeType is the kind of a [Change]. Readers skip kinds that they do not know.
type ChangeType string

// The kinds of change.
const (
	// ChangeTurnStarted has no fields.
	ChangeTurnStarted ChangeType = "turn.started"
	// ChangeTurnEnded has `status`, `error` if it failed, and `spent` if it made requests. No live row outlasts it.
	ChangeTurnEnded ChangeType = "turn.ended"
	// ChangeRow opens the live row `message`, or resets the one with its id.
	ChangeRow ChangeType = "row"
	// ChangeRowDropped closes the live row `messageId` with nothing stored.
	ChangeRowDropped ChangeType = "row.dropped"
	// ChangeText adds `text` to the content of the live row `messageId`.
	ChangeText ChangeType = "text"
	// ChangeThinking adds `text` to the thinking of the live row `messageId`.
	ChangeThinking ChangeType = "thinking"
	// ChangeMessage says that `message` is stored at `index`, new or changed, and closes the
	// live row with its id. It is cut as in a window.
	ChangeMessage ChangeType = "message"
	// ChangeRewritten says that the transcript was replaced, and must be read again.
	ChangeRewritten ChangeType = "rewritten"
	// ChangeCompacted has the new `compaction`.
	ChangeCompacted ChangeType = "compacted"
	// ChangeActivity has the new `activity`.
	ChangeActivity ChangeType = "activity"
)
