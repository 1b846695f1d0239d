package contract

// The methods about the host itself.
const (
	// AppHandshake must come first on every connection, and may be repeated.
	AppHandshake Method[HandshakeParams, Handshake] = "app.handshake"
	// AppHealth reports uptime and the tools in use.
	AppHealth Method[None, Health] = "app.health"
	// AppGetVersion names the host and its version.
	AppGetVersion Method[None, Version] = "app.getVersion"
	// AppGetOnboarding lists the first steps, and which are done.
	AppGetOnboarding Method[None, Onboarding] = "app.getOnboarding"
	// EventsSubscribe turns on Berth's events for this connection. Every change made
	// after its reply is reported.
	EventsSubscribe Method[None, OK] = "events.subscribe"
)

// HostResync says that events were lost, because the reader fell behind or the store
// changed hands. The reader loads again whatever it shows.
const HostResync Event[None] = "host.resync"

// HandshakeParams are the params of [AppHandshake].
type HandshakeParams struct {
	ProtocolVersion int `json:"protocolVersion,omitempty"`
}

// Handshake is the result of [AppHandshake].
type Handshake struct {
	ProtocolVersion int      `json:"protocolVersion"`
	Version         string   `json:"version"`
	Capabilities    []string `json:"capabilities"`
}

// Health is the result of [AppHealth].
type Health struct {
	OK              bool       `json:"ok"`
	ProtocolVersion int        `json:"protocolVersion"`
	Version         string     `json:"version"`
	UptimeMs        int64      `json:"uptimeMs"`
	ToolBudget      ToolBudget `json:"toolBudget"`
}

// A ToolBudget is how many tool calls may run at once, and how many of each kind do.
type ToolBudget struct {
	Total     int `json:"total"`
	Active    int `json:"active"`
	Queued    int `json:"queued"`
	Shell     int `json:"shell"`
	Reads     int `json:"reads"`
	Mutations int `json:"mutations"`
	Plugins   int `json:"plugins"`
}

// Version is the result of [AppGetVersion].
type Version struct {
	Name            string `json:"name"`
	Version         string `json:"version"`
	ProtocolVersion int    `json:"protocolVersion"`
}

// Onboarding is the result of [AppGetOnboarding].
type Onboarding struct {
	ShowChecklist bool             `json:"showChecklist"`
	Steps         []OnboardingStep `json:"steps"`
}

// An OnboardingStep is one line of the checklist.
type OnboardingStep struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Done   bool   `json:"done"`
	Action string `json:"action"`
}
