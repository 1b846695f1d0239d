package permission

import (
	"slices"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

// free reports whether the permission mode lets a call run without asking. The fallback is the
// mode of a task that has chosen none.
func free(r tools.Request, fallback contract.PermissionMode) bool {
	mode := r.Session.PermissionMode
	if !slices.Contains(contract.PermissionModes(), mode) {
		mode = fallback
	}
	switch {
	case mode == contract.PermissionAuto:
		return true
	case r.Place.Root == files.External:
		return false
	case r.Effect == tools.Write:
		return r.Place.Root == files.Scratch || r.Place.Root == files.Workspace && mode == contract.PermissionAcceptEdits
	}
	return r.Effect.Risk() == contract.RiskLow
}

// ruleOf returns the [Rule] of the call's command, if it has one.
func ruleOf(r tools.Request) string {
	if r.Shell == nil || r.Shell.Dialect != shell.Posix {
		return ""
	}
	return Rule(r.Command)
}

// grantName is what "allow for this task" allows: a tool, or one host for a tool that reaches hosts.
func grantName(tool, host string) string {
	if host != "" {
		return tool + " " + host
	}
	return tool
}
