package v9

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

// The protocol's table of permissions also covers tools that Berth does not have, by their names.
// Executing one fails whatever the answer, so their low risk lets nothing run.

func isPlugin(name string) bool { return strings.HasPrefix(name, "plugin_") }

func askedLikeBash(name string) bool { return name == "BrowserPreview" || name == "new_context" }

func riskOf(name string, declared contract.Risk) contract.Risk {
	t, _ := find(name)
	switch {
	case strings.HasPrefix(name, "mcp_"):
		return contract.RiskLow
	case isPlugin(name) && (declared == contract.RiskLow || declared == contract.RiskHigh):
		return declared
	}
	return t.effect.Risk()
}

// effectOf returns the effect that gives a name its row of the table.
func effectOf(name string, declared contract.Risk) tools.Effect {
	switch t, known := find(name); {
	case known:
		return t.effect
	case askedLikeBash(name):
		return tools.Remote
	case riskOf(name, declared) == contract.RiskLow:
		return tools.Read
	}
	return tools.Unknown
}

// refusal returns why the session's mode refuses a tool, or nil.
func refusal(name string, mode contract.Mode) error {
	switch t, known := find(name); {
	case t.effect.AllowedIn(mode) || askedLikeBash(name):
		return nil
	case known:
		return tools.Disabled(strings.ToUpper(name), name, mode)
	case isPlugin(name):
		return tools.Disabled("PLUGIN", name, mode)
	}
	return tools.Disabled("TOOL", name, mode)
}

// Approve implements [tools.Approver] by the protocol's rules.
func (e *execution) Approve(ctx context.Context, r tools.Request) error {
	if slices.Contains(contract.PermissionModes(), e.params.PermissionScope) {
		r.Session.PermissionMode = e.params.PermissionScope
	}
	switch e.Permissions.Evaluate(ctx, r) {
	case "":
	case contract.Deny:
		return tools.CodeDenied.Errorf("a rule of the user's denies this call")
	default:
		return nil
	}
	shown := permission.Describe(r)
	shown.Risk = riskOf(r.Tool, e.params.DeclaredRisk)
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(e.input, withdraw)()
	err := e.Permissions.AskBriefly(asking, r.Session.Group, shown)
	switch {
	case err == nil:
		return nil
	case r.Effect == tools.Exec && contract.CodeOf(context.Cause(ctx)) == tools.CodeAborted:
		return tools.Aborted()
	}
	return tools.CodeDenied.Errorf("%v", err)
}

// Evaluate serves permissions.evaluate.
func (s *Service) Evaluate(ctx context.Context, p contract.EvaluateParams) (contract.Evaluation, error) {
	task, err := s.task(p.SessionID)
	if err != nil {
		return contract.Evaluation{}, err
	}
	r := tools.Request{Session: task.Session, Tool: p.ToolName, Effect: effectOf(p.ToolName, p.DeclaredRisk)}
	switch t, _ := find(p.ToolName); t.effect {
	case tools.Exec:
		r.Command, r.Shell = parseArgs(p.Args).optional("command"), s.Shell()
	case tools.Read, tools.Write:
		r.Place.Root = rootOf(task.Scope, parseArgs(p.Args).optional("path"))
	}
	evaluation := contract.Evaluation{Risk: riskOf(p.ToolName, p.DeclaredRisk), ExternalPathPermission: r.Place.Root == files.External}
	if refusal(p.ToolName, task.Session.Mode) != nil {
		evaluation.Decision = new(contract.Deny)
	} else if decision := s.Permissions.Evaluate(ctx, r); decision != "" {
		evaluation.Decision = &decision
	}
	return evaluation, nil
}

// rootOf judges a path for permissions.evaluate, which unlike tools.execute does not free scratch.
func rootOf(scope files.Scope, path string) files.Root {
	if scope.Project != "" {
		if place, err := scope.Resolve(path); err != nil || place.Root == files.External {
			return files.External
		}
	}
	return files.Workspace
}
