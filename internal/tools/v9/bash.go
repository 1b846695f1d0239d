package v9

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

const (
	minTimeoutMs = 1000
	maxTimeoutMs = 300_000

	codeShellChanged contract.ErrorCode = "COMMAND_SHELL_CHANGED"
)

type bashArgs struct {
	Command   string `json:"command" jsonschema_description:"The command."`
	TimeoutMs int    `json:"timeoutMs,omitempty" jsonschema_description:"When to stop it. Default 60000, from 1000 to 300000."`
}

type bashContent struct {
	shell.Output
	CommandShellID string `json:"commandShellId"`
}

// bashFailure has what a command printed before it was ended.
type bashFailure struct {
	failure
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// shellChanged has null for what the caller did not name.
type shellChanged struct {
	failure
	ExpectedID      contract.Nullable `json:"expectedCommandShellId"`
	ExpectedDialect contract.Nullable `json:"expectedCommandShellDialect"`
	ID              string            `json:"commandShellId"`
	Dialect         string            `json:"commandShellDialect"`
}

func bashTool() tool {
	return tool{
		name: contract.ToolBash, effect: tools.Exec, schema: tools.Schema[bashArgs], prepare: prepareBash,
		description: "Run a shell command in the project. It has no input and no terminal, and its background jobs " +
			"end with it. Keep temporary files in $BERTH_SCRATCH_DIR.",
	}
}

// runCommand makes the checks that come before all others for a command, and then runs it.
func (e *execution) runCommand(ctx context.Context, call tools.Call) tools.Outcome {
	p := e.params
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	refusal := e.register(p.ToolCallRef, cancel)
	if refusal == nil {
		defer e.unregister(p.ToolCallRef)
	}
	if e.shell = e.Shell(); e.shell == nil {
		return tools.Outcome{Err: tools.CodeNoShell.Errorf("no command shell is installed: install %s", shell.DefaultID)}
	}
	if id, dialect := p.ExpectedCommandShellID, p.ExpectedCommandShellDialect; id != e.shell.ID || dialect != e.shell.Dialect {
		err := codeShellChanged.Errorf("the command shell is %s, of the dialect %s: name both in the call", e.shell.ID, e.shell.Dialect)
		content := shellChanged{failureOf(err), contract.Nullable(id), contract.Nullable(dialect), e.shell.ID, e.shell.Dialect}
		return tools.Outcome{Err: err, Result: tools.Result{Details: content}}
	}
	ms := int64(parseArgs(p.Args).number("timeoutMs", int(defaultTimeout.Milliseconds())))
	if p.TimeoutMs != nil {
		ms = *p.TimeoutMs
	}
	if ms < minTimeoutMs || ms > maxTimeoutMs {
		return tools.Outcome{Err: tools.CodeInvalid.Errorf("timeoutMs must be from %d to %d", minTimeoutMs, maxTimeoutMs)}
	}
	if refusal != nil {
		return tools.Outcome{Err: refusal}
	}
	e.timeout = time.Duration(ms) * time.Millisecond
	return e.run(ctx, call)
}

func prepareBash(e *execution, call tools.Call, a *args, _ files.Place) tools.Action {
	a.number("timeoutMs", 0) // runCommand has its value, but not whether it is a number
	script := a.required("command")
	if strings.TrimSpace(script) == "" || strings.ContainsRune(script, 0) {
		a.reject("command must not be blank, or contain a NUL character")
	}
	command := shell.Command{Shell: e.shell.ID, Script: script, Dir: call.Scope.Project, Env: call.Env}
	return tools.Action{Access: tools.Access{Command: script, Shell: e.shell}, Run: func(ctx context.Context) (tools.Result, error) {
		out, err := command.Capture(ctx, call.Scope, call.Output)
		switch {
		case err == nil:
			return tools.Result{Details: bashContent{out, e.shell.ID}, Failed: out.ExitCode == nil || *out.ExitCode != 0}, nil
		case errors.Is(err, shell.ErrTooLong):
			err = tools.CodeInvalid.Errorf("%v", err)
		case ctx.Err() != nil && contract.CodeOf(err) == "":
			err = tools.Aborted()
		}
		return tools.Result{Details: bashFailure{failureOf(err), out.Stdout, out.Stderr}}, err
	}}
}
