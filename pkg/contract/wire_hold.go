package contract

// The methods with which an editor says that it has a task open. Nothing of a hold is stored: it
// ends with its connection, and is made again after [HostResync].
const (
	// SessionHold says that this connection has a task open, until it releases the task or ends. A
	// second call replaces the first.
	SessionHold Method[HoldParams, OK] = "session.hold"
	// SessionRelease ends this connection's hold on a task.
	SessionRelease Method[BySession, OK] = "session.release"
)

// HoldParams are the params of [SessionHold].
type HoldParams struct {
	SessionID string `json:"sessionId"`
	// Alone fails the call with CONFLICT if another connection holds the task.
	Alone bool `json:"alone,omitempty"`
	// MCPServers, by name, serve the task's turns while the hold lasts, and no other task's. No
	// variable in them is filled in.
	MCPServers map[string]MCPServer `json:"mcpServers,omitempty"`
}
