package tools

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

// check refuses, in the protocol's order, a call that no approval could make run.
func (c *call) check(refusal error) error {
	c.timeout = defaultTimeoutMs * time.Millisecond
	if c.Name == contract.ToolBash {
		if err := c.checkCommand(); err != nil {
			return err
		}
	}
	if refusal != nil {
		return refusal
	}
	if err := c.checkMode(); err != nil || c.tool == nil {
		return err
	}
	if c.scope.Project == "" {
		return failf(codeNoProject, "this task has no project, so it cannot use tools: open a folder and start a task there")
	}
	if info, err := os.Stat(c.scope.Project); c.scope.Project != c.scope.Scratch && (err != nil || !info.IsDir()) {
		return failf(codeFailed, "the project's folder %s is missing: put it back, or relink the project", c.scope.Project)
	}
	return c.locate()
}

func (c *call) checkCommand() error {
	if c.shell == nil {
		return failf(codeNoShell, "no command shell is installed: install %s", shell.DefaultID)
	}
	ms := int64(c.args.number("timeoutMs", defaultTimeoutMs))
	if w := c.wire; w != nil {
		if w.ExpectedCommandShellID != c.shell.ID || w.ExpectedCommandShellDialect != c.shell.Dialect {
			return failf(codeShellChanged, "the command shell is %s, of the dialect %s: name both in the call", c.shell.ID, c.shell.Dialect)
		}
		if w.TimeoutMs != nil {
			ms = *w.TimeoutMs
		}
	}
	if ms < minTimeoutMs || ms > maxTimeoutMs {
		return failf(codeInvalid, "timeoutMs must be from %d to %d", minTimeoutMs, maxTimeoutMs)
	}
	c.timeout = time.Duration(ms) * time.Millisecond
	return nil
}

func (c *call) checkMode() error {
	if code := c.query().DisabledCode(); code != "" {
		return failf(code, "%.100s cannot be used in the %s mode, until the user has approved a plan", c.Name, c.session.Mode)
	}
	return nil
}

// locate finds the place that a file tool works on.
func (c *call) locate() (err error) {
	if c.scope.Project == "" || !permission.Reads(c.Name) && !permission.Writes(c.Name) {
		return nil
	}
	c.path = c.args.optional("path")
	if c.place, err = c.scope.Resolve(c.path); err != nil {
		return failf(codeInvalid, "%v", err)
	}
	return nil
}

func (c *call) malformed() error {
	if c.tool == nil {
		return failf(codeNoTool, "there is no tool %.100q: use Read, Glob, Grep, Write, Edit or Bash", c.Name)
	}
	return c.args.err
}

func (c *call) query() permission.Query {
	q := permission.Query{Session: c.session, Tool: c.Name, Root: c.place.Root}
	if bash, ok := c.tool.(bashTool); ok && c.shell != nil && c.shell.Dialect == shell.Posix {
		q.Rule = permission.Rule(bash.command)
	}
	if c.wire != nil {
		q.Scope, q.DeclaredRisk = c.wire.PermissionScope, c.wire.DeclaredRisk
	}
	return q
}

// authorize returns nil if the call may run, after asking the user if need be.
func (s *Service) authorize(ctx context.Context, c *call) error {
	q := c.query()
	if c.ByUser || s.Permissions.Evaluate(q).Decision != nil { // check has dealt with a denial
		return nil
	}
	request, doomed := c.request(q)
	// The protocol asks first. The built-in agent spares the user a call that is bound to fail,
	// unless that failure would tell the model what a file outside the project holds.
	if c.wire == nil && doomed != nil && (c.place.Root != files.External || c.malformed() != nil) {
		return doomed
	}
	if c.Unattended {
		return failf(codeDenied, "%s That needs approval, and nobody is there to give it: see --permission-mode.", request.Reason)
	}
	s.setAsking(c, true)
	defer s.setAsking(c, false)
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(c.input, withdraw)()
	if err := s.Permissions.Ask(asking, c.session.Group, request); err != nil {
		if ctx.Err() != nil && c.Name == contract.ToolBash && failureOf(context.Cause(ctx)).Code == codeAborted {
			return aborted()
		}
		return failf(codeDenied, "%v", err)
	}
	c.asked = true
	return nil
}

// request describes the call to the user. The error is why it would fail if it ran now.
func (c *call) request(q permission.Query) (contract.PermissionRequest, error) {
	r := contract.PermissionRequest{
		SessionID: c.SessionID, ToolCallID: c.ID, ToolName: c.Name, Risk: q.Risk(),
		ArgsPreview: preview(c.Args), Reason: c.reason(), Rule: q.Rule,
	}
	if c.place.Root != "" {
		r.Path = c.place.String()
	}
	if bash, ok := c.tool.(bashTool); ok {
		r.Command, r.CommandShellID = bash.command, c.shell.ID
	}
	t, changes := c.tool.(changer)
	if err := c.malformed(); err != nil || !changes {
		return r, err
	}
	change, err := t.change(c.place)
	if err == nil {
		c.shown, r.Diff = &change, new(change.Diff())
	}
	return r, err
}

func (c *call) reason() string {
	where := "in the project"
	if c.place.Root == files.External {
		where = "outside the project"
	}
	switch {
	case permission.Reads(c.Name):
		return fmt.Sprintf("%s would read %s.", c.Name, where)
	case permission.Writes(c.Name):
		return fmt.Sprintf("%s would change a file %s.", c.Name, where)
	case c.Name == contract.ToolBash:
		return "Bash would run a command with your rights."
	}
	return fmt.Sprintf("%.100q is not one of Berth's tools.", c.Name)
}

// recheck refuses a call if what it was allowed on changed while it waited.
func (s *Service) recheck(c *call) (err error) {
	if c.session, err = s.Sessions.Summary(c.SessionID); err != nil {
		return err
	}
	if err := c.checkMode(); err != nil {
		return err
	}
	allowed := c.place
	if err := c.locate(); err != nil || c.place.Path == allowed.Path && c.place.Root == allowed.Root {
		return err
	}
	code := codeFailed
	if c.place.Root == files.External {
		code = codeOutside
	}
	return failf(code, "%s leads somewhere else than when the call was allowed, so nothing was done", c.path)
}
