package contract

import "strings"

// The methods for MCP servers. In each, the path is a project's folder, or empty for none.
const (
	// MCPList describes the servers of a project.
	MCPList Method[MCPListParams, MCPStatusList] = "mcp.list"
	// MCPAdd stores a server. It fails with CONFLICT if one of that name is stored there already.
	MCPAdd Method[MCPAddParams, OK] = "mcp.add"
	// MCPRemove removes a stored server, with its secrets and its login.
	MCPRemove Method[MCPRef, OK] = "mcp.remove"
	// MCPLogin begins to log in to a server, and returns the page at which the user goes on.
	MCPLogin Method[MCPLoginParams, MCPLoginPage] = "mcp.login"
	// MCPAwaitLogin waits for the end of the login that [MCPLogin] began.
	MCPAwaitLogin Method[MCPRef, OK] = "mcp.awaitLogin"
	// MCPLogout forgets a server's tokens.
	MCPLogout Method[MCPRef, OK] = "mcp.logout"
)

// An MCPServer says how to reach a server: by a command, or at a URL. Its texts may hold
// ${NAME} or ${NAME:-default}, which are filled in from the environment when it starts.
type MCPServer struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Cwd is where the command runs, from the project's folder.
	Cwd string `json:"cwd,omitempty"`

	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// SSE chooses the transport that came before streamable HTTP.
	SSE bool `json:"sse,omitempty"`

	// ClientID and ClientSecret are for an OAuth client that was registered beforehand, and
	// ClientMetadataURL for one that a document describes. With neither, Berth registers itself.
	ClientID          string `json:"clientId,omitempty"`
	ClientSecret      string `json:"clientSecret,omitempty"`
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	// ClientCredentials logs in with the client's id and secret alone, and no browser.
	ClientCredentials bool `json:"clientCredentials,omitempty"`
	// CallbackPort is where the browser comes back to. Without it, any free port is used.
	CallbackPort int `json:"callbackPort,omitempty"`
	// Scopes replace those that the server suggests.
	Scopes []string `json:"scopes,omitempty"`

	// EnabledTools, if not empty, are the only tools used. DisabledTools are never used.
	EnabledTools  []string `json:"enabledTools,omitempty"`
	DisabledTools []string `json:"disabledTools,omitempty"`
	// TrustReadOnly lets a tool run unasked if the server says that it only reads.
	TrustReadOnly bool `json:"trustReadOnly,omitempty"`
	Disabled      bool `json:"disabled,omitempty"`
	// StartTimeout and CallTimeout are in seconds. The second counts from a call's last progress.
	StartTimeout int `json:"startTimeout,omitempty"`
	CallTimeout  int `json:"callTimeout,omitempty"`
}

// An MCPRef names a server of a project.
type MCPRef struct {
	Path string `json:"path,omitempty"`
	Name string `json:"name"`
}

// MCPAddParams are the params of [MCPAdd]. With an empty path, the server is for every project.
type MCPAddParams struct {
	MCPRef
	Server MCPServer `json:"server"`
}

// MCPListParams are the params of [MCPList].
type MCPListParams struct {
	Path string `json:"path,omitempty"`
	// Start starts each server that may be started, and waits to see how that goes.
	Start bool `json:"start,omitempty"`
}

// MCPStatusList is the result of [MCPList].
type MCPStatusList struct {
	Servers []MCPStatus `json:"servers"`
}

// An MCPStatus is the state of a server. It holds no secret.
type MCPStatus struct {
	Name string `json:"name"`
	// Source is the file that sets it up, or "stored".
	Source string `json:"source"`
	// Target is its command or its URL.
	Target string   `json:"target,omitempty"`
	State  MCPState `json:"state"`
	// Problem says why it does not work, and the way out.
	Problem string `json:"problem,omitempty"`
	// Tools, Prompts and Resources count what it offered when it last ran.
	Tools     int `json:"tools"`
	Prompts   int `json:"prompts"`
	Resources int `json:"resources"`
	// Log is the end of what it wrote to stderr, with Berth's own remarks.
	Log string `json:"log,omitempty"`
}

// MCPState is what a server is doing.
type MCPState string

// The states of a server.
const (
	// MCPIdle is not running, and starts when it is needed.
	MCPIdle       MCPState = "idle"
	MCPStarting   MCPState = "starting"
	MCPRunning    MCPState = "running"
	MCPFailed     MCPState = "failed"
	MCPNeedsLogin MCPState = "needs-login"
	MCPNeedsTrust MCPState = "needs-trust"
	MCPOff        MCPState = "off"
	// MCPBroken has a mistake in its settings.
	MCPBroken MCPState = "broken"
)

// Describe returns words for the user.
func (s MCPState) Describe() string { return strings.ReplaceAll(string(s), "-", " ") }

// MCPLoginParams are the params of [MCPLogin].
type MCPLoginParams struct {
	MCPRef
	// Browser has the host open the page.
	Browser bool `json:"browser,omitempty"`
}

// MCPLoginPage is the result of [MCPLogin].
type MCPLoginPage struct {
	URL string `json:"url"`
}
