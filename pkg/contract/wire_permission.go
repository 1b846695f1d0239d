package contract

import "encoding/json"

// The methods for permissions.
const (
	// PermissionsResolve answers a request. The first answer wins.
	PermissionsResolve Method[ResolveParams, OK] = "permissions.resolve"
	// PermissionsEvaluate says what would be decided about a call, and runs nothing.
	PermissionsEvaluate Method[EvaluateParams, Evaluation] = "permissions.evaluate"
	// PermissionsListSessionGrants lists the tools allowed for the rest of a session.
	PermissionsListSessionGrants Method[BySession, Grants] = "permissions.listSessionGrants"
	// PermissionsClearSessionGrants takes back all that was allowed for the rest of a session.
	PermissionsClearSessionGrants Method[BySession, OK] = "permissions.clearSessionGrants"
	// PermissionsSetMode sets a session's permission mode, during a turn too. Its open requests
	// that the new mode allows are allowed.
	PermissionsSetMode Method[PermissionModeParams, SessionResult] = "permissions.setMode"
	// PermissionsListRules lists the rules in force in a project.
	PermissionsListRules Method[ByPath, Rules] = "permissions.listRules"
	// PermissionsAddRule stores a rule for a project, and applies it to the open requests.
	PermissionsAddRule Method[RuleRef, OK] = "permissions.addRule"
	// PermissionsDeleteRule takes a stored rule back.
	PermissionsDeleteRule Method[RuleRef, OK] = "permissions.deleteRule"
)

// PermissionsRequest asks for an approval. Every connection gets it, subscribed or not.
const PermissionsRequest Event[PermissionRequest] = "permissions.request"

// A PermissionRequest is a tool call that waits for the user. One that came through
// tools.execute is denied at its ExpiresAt. Any other has none, and waits until it is answered.
type PermissionRequest struct {
	RequestID  string `json:"requestId"`
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
	ToolName   string `json:"toolName"`
	Risk       Risk   `json:"risk"`
	// ArgsPreview is the args with each string cut to 2,000 characters.
	ArgsPreview    json.RawMessage `json:"argsPreview"`
	Reason         string          `json:"reason"`
	TimeoutMs      int64           `json:"timeoutMs"`
	CommandShellID string          `json:"commandShellId,omitempty"`
	ExpiresAt      Time            `json:"expiresAt,omitempty"`
	// Command is the whole command of a Bash call.
	Command string `json:"command,omitempty"`
	// Path is the file or folder that the call would touch, with links followed.
	Path string `json:"path,omitempty"`
	// Host is the machine that the call would reach. Allowing it for the session allows that host only.
	Host string `json:"host,omitempty"`
	// Diff is what a Write or Edit would change.
	Diff *Diff `json:"diff,omitempty"`
	// Rule is the command that allow-always would allow, if that is on offer.
	Rule string `json:"rule,omitempty"`
	// Patterns are the rules that allow-patterns would add, if that is on offer.
	Patterns []string `json:"patterns,omitempty"`
	// OffersAcceptEdits says that accept-edits is on offer.
	OffersAcceptEdits bool `json:"offersAcceptEdits,omitempty"`
	// Dialog is a question for the user, to be drawn in place of an approval. An answer to
	// it is [AllowOnce] with the answer, and declining it is [Deny].
	Dialog *Dialog `json:"dialog,omitempty"`
}

// A Decision is an answer to a request.
type Decision string

// The decisions. Anything else denies too.
const (
	AllowOnce Decision = "allow-once"
	// AllowSession allows every call of that tool in the session, until the host ends.
	AllowSession Decision = "allow-session"
	// AllowAlways allows the request's rule in the session's project, for good.
	AllowAlways Decision = "allow-always"
	// AllowPatterns allows the request's patterns in the session's project, for good.
	AllowPatterns Decision = "allow-patterns"
	// AcceptEdits allows the call, and sets the session's permission mode to accept-edits.
	AcceptEdits Decision = "accept-edits"
	Deny        Decision = "deny"
)

// ResolveParams are the params of [PermissionsResolve].
type ResolveParams struct {
	RequestID string   `json:"requestId"`
	Decision  Decision `json:"decision"`
	// Answer is what the user did in the request's dialog.
	Answer *DialogAnswer `json:"answer,omitempty"`
	// Message is the user's words for the model, with a denial.
	Message string `json:"message,omitempty"`
}

// PermissionModeParams are the params of [PermissionsSetMode].
type PermissionModeParams struct {
	SessionID      string         `json:"sessionId"`
	PermissionMode PermissionMode `json:"permissionMode"`
}

// EvaluateParams are the params of [PermissionsEvaluate].
type EvaluateParams struct {
	SessionID    string          `json:"sessionId"`
	ToolName     string          `json:"toolName"`
	Args         json.RawMessage `json:"args,omitempty"`
	DeclaredRisk Risk            `json:"declaredRisk,omitempty"`
}

// An Evaluation is the result of [PermissionsEvaluate].
type Evaluation struct {
	// Decision is null if the user would be asked.
	Decision               *Decision `json:"decision"`
	Risk                   Risk      `json:"risk"`
	ExternalPathPermission bool      `json:"externalPathPermission"`
}

// Grants is the result of [PermissionsListSessionGrants].
type Grants struct {
	Grants []string `json:"grants"`
}

// Rules is the result of [PermissionsListRules].
type Rules struct {
	// Commands are the stored rules that allow.
	Commands []string `json:"commands"`
	// Rules are all of them.
	Rules []Rule `json:"rules,omitempty"`
}

// A Rule allows or denies the calls that fit its pattern. A rule that denies always wins.
type Rule struct {
	// Pattern is a command with * for any arguments ("go test *"), a tool ("Edit", "mcp__docs__*"),
	// or a tool with a host or a path in brackets ("Edit(docs/**)").
	Pattern string `json:"pattern"`
	Deny    bool   `json:"deny,omitempty"`
	// Source is the PATH:LINE of a rule from a file.
	Source string `json:"source,omitempty"`
}

// A RuleRef names a stored rule of a project.
type RuleRef struct {
	Path string `json:"path"`
	// Command is the rule's pattern.
	Command string `json:"command"`
	Deny    bool   `json:"deny,omitempty"`
}
