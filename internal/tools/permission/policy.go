package permission

import (
	"slices"
	"strings"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// A Query is a tool call, as far as permission depends on it.
type Query struct {
	Session contract.Session
	Tool    string
	// Root is where the call's path leads, if it has one.
	Root files.Root
	// Rule is the [Rule] of the call's command, if it has one.
	Rule string
	// Scope overrides the session's permission mode.
	Scope        contract.PermissionMode
	DeclaredRisk contract.Risk
}

// Reads reports whether tool only reads files.
func Reads(tool string) bool {
	return tool == contract.ToolRead || tool == contract.ToolGlob || tool == contract.ToolGrep
}

// Writes reports whether tool changes a file.
func Writes(tool string) bool { return tool == contract.ToolWrite || tool == contract.ToolEdit }

// Plugin reports whether tool belongs to a plugin.
func Plugin(tool string) bool { return strings.HasPrefix(tool, "plugin_") }

// Risk rates the call. Like [Query.DisabledCode], it also knows the tools of protocol v9 that
// Berth does not have, because an outside agent may ask about them.
func (q Query) Risk() contract.Risk {
	switch {
	case Reads(q.Tool) || strings.HasPrefix(q.Tool, "mcp_"):
		return contract.RiskLow
	case Writes(q.Tool) || q.Tool == contract.ToolBash:
		return contract.RiskHigh
	case Plugin(q.Tool) && (q.DeclaredRisk == contract.RiskLow || q.DeclaredRisk == contract.RiskHigh):
		return q.DeclaredRisk
	}
	return contract.RiskMedium
}

// DisabledCode returns the code with which the session's mode refuses the call, or "".
// No permission mode, grant or rule overrides it.
func (q Query) DisabledCode() contract.ErrorCode {
	switch {
	case q.Session.Mode == contract.ModeAgent || Reads(q.Tool):
		return ""
	case q.Tool == contract.ToolBash || q.Tool == "BrowserPreview" || q.Tool == "new_context":
		return ""
	case Writes(q.Tool):
		return contract.ErrorCode(strings.ToUpper(q.Tool) + "_DISABLED_IN_PLAN")
	case Plugin(q.Tool):
		return "PLUGIN_DISABLED_IN_PLAN"
	}
	return "TOOL_DISABLED_IN_PLAN"
}

// free reports whether a call that is not disabled runs without asking.
func (q Query) free(fallback contract.PermissionMode) bool {
	mode := contract.PermissionAsk
	for _, choice := range []contract.PermissionMode{fallback, q.Session.PermissionMode, q.Scope} {
		if slices.Contains(contract.PermissionModes(), choice) {
			mode = choice
		}
	}
	switch {
	case mode == contract.PermissionAuto:
		return true
	case q.Root == files.External:
		return false
	case Writes(q.Tool):
		return mode == contract.PermissionAcceptEdits || q.Root == files.Scratch
	}
	return q.Risk() == contract.RiskLow
}
