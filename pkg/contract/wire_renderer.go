package contract

import "encoding/json"

// The lifecycle messages. They are notifications between a renderer and the process
// that launched it, and need no handshake.
const (
	// RendererLaunch is the first message to a renderer.
	RendererLaunch Event[Launch] = "renderer.launch"
	// RendererNotice carries a line from a renderer to the user's terminal.
	RendererNotice Event[Line] = "renderer.notice"
	// RendererSaveState carries what a renderer needs back if it is restarted.
	RendererSaveState Event[SavedState] = "renderer.saveState"
	// RendererExit is a renderer's last message. An end without it is a crash.
	RendererExit Event[Exit] = "renderer.exit"
	// RendererShutdown asks a renderer to clean up and exit.
	RendererShutdown Event[None] = "renderer.shutdown"
)

// Launch is what a renderer starts from.
type Launch struct {
	// Group is the project to open on, or null for Temporary.
	Group Group `json:"group"`
	// Model is the value of -m, as PROVIDER/MODEL.
	Model string `json:"model,omitempty"`
	// Options are the values of -o.
	Options map[string]string `json:"options,omitempty"`
	// State is what the renderer saved last before it crashed.
	State json.RawMessage `json:"state,omitempty"`
}

// A Line is the params of [RendererNotice].
type Line struct {
	Text string `json:"text"`
}

// SavedState is the params of [RendererSaveState]. It is kept in memory only.
type SavedState struct {
	State json.RawMessage `json:"state"`
}

// Exit is the params of [RendererExit].
type Exit struct {
	Code    int    `json:"code"`
	Message string `json:"message,omitempty"`
}
