package contract

import "encoding/json"

// Role says who wrote a message. Hosts store roles that are not listed here.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// MessageStatus is the state of a message, or of a tool call.
type MessageStatus string

// The states that Berth writes. Sending and running are live, and never stored.
const (
	MessageSending  MessageStatus = "sending"
	MessageRunning  MessageStatus = "running"
	MessageComplete MessageStatus = "complete"
	MessageError    MessageStatus = "error"
	// MessageAborted was stopped by the user.
	MessageAborted MessageStatus = "aborted"
	// MessageInterrupted was cut short by the end of the host.
	MessageInterrupted MessageStatus = "interrupted"
	// MessageDenied is a tool call that was not allowed.
	MessageDenied MessageStatus = "denied"
)

// A Message is one entry of a transcript.
type Message struct {
	ID      string `json:"id"`
	Role    Role   `json:"role"`
	Content string `json:"content"`
	// CreatedAt is returned as it was given, and plays no part in the order.
	CreatedAt string `json:"createdAt"`

	Thinking             string        `json:"thinking,omitempty"`
	Status               MessageStatus `json:"status,omitempty"`
	ProviderID           string        `json:"providerId,omitempty"`
	ModelID              string        `json:"modelId,omitempty"`
	Usage                *Usage        `json:"usage,omitempty"`
	ResponseDurationMs   *int64        `json:"responseDurationMs,omitempty"`
	ResponseOutputTokens *int64        `json:"responseOutputTokens,omitempty"`
	IsError              bool          `json:"isError,omitempty"`
	// Error is any JSON. Berth's agent writes a [Failure].
	Error       json.RawMessage `json:"error,omitempty"`
	Attachments []Attachment    `json:"attachments,omitempty"`

	// Spent is what the turn had spent when this was stored, with the turns that a Retry made it carry on.
	Spent *Spending `json:"spent,omitempty"`
	// Notices say how the request for this reply differed from the transcript, such as by a file that was not sent.
	Notices []string `json:"notices,omitempty"`

	RevisionRootID   string `json:"revisionRootId,omitempty"`
	RevisionCount    int    `json:"revisionCount,omitempty"`
	ActiveRevision   int    `json:"activeRevision,omitempty"`
	ParentToolCallID string `json:"parentToolCallId,omitempty"`
	AgentName        string `json:"agentName,omitempty"`

	// Plan marks the call that submitted a plan, and the prompt that approved it.
	Plan *PlanMark `json:"plan,omitempty"`
	// Steer marks a queued prompt that the agent reads before its next tool call or retry.
	Steer bool `json:"steer,omitempty"`
	// MidTurn marks a prompt that a running turn has read, and that so began no turn.
	MidTurn bool `json:"midTurn,omitempty"`
	// Paused marks a queued prompt that starts no turn until the queue is resumed.
	Paused bool `json:"paused,omitempty"`

	// The tool fields are kept for the role tool only.
	ToolName        string          `json:"toolName,omitempty"`
	ToolCallID      string          `json:"toolCallId,omitempty"`
	ToolStatus      MessageStatus   `json:"toolStatus,omitempty"`
	ToolCompletedAt string          `json:"toolCompletedAt,omitempty"`
	ToolDurationMs  *int64          `json:"toolDurationMs,omitempty"`
	ToolArgs        json.RawMessage `json:"toolArgs,omitempty"`
	// ToolResult is any JSON. Berth's agent writes an object whose "details" has the outcome,
	// and whose "card" has the call's kind, subject and summary.
	ToolResult json.RawMessage `json:"toolResult,omitempty"`

	// ProviderState is what the model's provider needs back, such as the signatures of
	// its reasoning. It is opaque, and is left out of windows and events.
	ProviderState json.RawMessage `json:"providerState,omitempty"`
	// Cut marks a message whose huge values were shortened for a window or an event.
	Cut bool `json:"cut,omitempty"`
}

// A Failure is why a reply or a turn failed.
type Failure struct {
	Code string `json:"code"`
	// Message names the cause and the way out.
	Message string `json:"message"`
}

// Usage counts the tokens of one reply.
type Usage struct {
	InputTokens      int64  `json:"inputTokens"`
	OutputTokens     int64  `json:"outputTokens"`
	TotalTokens      int64  `json:"totalTokens"`
	CacheReadTokens  *int64 `json:"cacheReadTokens,omitempty"`
	CacheWriteTokens *int64 `json:"cacheWriteTokens,omitempty"`
	ReasoningTokens  *int64 `json:"reasoningTokens,omitempty"`
}

// A Compaction is a summary that stands for a transcript's start in requests to the model.
type Compaction struct {
	ID                 string          `json:"id"`
	Summary            string          `json:"summary"`
	ThroughMessageID   string          `json:"throughMessageId"`
	TokensBefore       int64           `json:"tokensBefore"`
	CreatedAt          string          `json:"createdAt"`
	FirstKeptMessageID string          `json:"firstKeptMessageId,omitempty"`
	ProviderID         string          `json:"providerId,omitempty"`
	ModelID            string          `json:"modelId,omitempty"`
	Usage              json.RawMessage `json:"usage,omitempty"`
	RetainedTail       json.RawMessage `json:"retainedTail,omitempty"`
	Details            json.RawMessage `json:"details,omitempty"`
}

// ExtractHeading starts the summary of a [Compaction] that is only an extract.
const ExtractHeading = "(No summary could be made, so this is a shortened extract.)"

// The methods that write a transcript.
const (
	// SessionAppendMessage adds a message, unless the session has one with that id.
	SessionAppendMessage Method[AppendParams, OK] = "session.appendMessage"
	// SessionReplaceMessages rewrites a whole transcript, all or nothing.
	SessionReplaceMessages Method[ReplaceParams, OK] = "session.replaceMessages"
	// SessionAppendCompaction stores a compaction. The transcript stays whole.
	SessionAppendCompaction Method[CompactionParams, OK] = "session.appendCompaction"
)

// AppendParams are the params of [SessionAppendMessage].
type AppendParams struct {
	SessionID string  `json:"sessionId"`
	Message   Message `json:"message"`
	TurnID    string  `json:"turnId,omitempty"`
}

// ReplaceParams are the params of [SessionReplaceMessages].
type ReplaceParams struct {
	SessionID string    `json:"sessionId"`
	Messages  []Message `json:"messages"`
}

// CompactionParams are the params of [SessionAppendCompaction].
type CompactionParams struct {
	SessionID  string     `json:"sessionId"`
	Compaction Compaction `json:"compaction"`
}
