package builtin

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultTimeoutMs = 60_000
	minTimeoutMs     = 1000
	maxTimeoutMs     = 300_000
)

// waiting matches a command that lets time pass on purpose.
var waiting = regexp.MustCompile(`(?i)\b(sleep|wait|timeout)\b`)

type bashArgs struct {
	Command   string `json:"command" alias:"cmd" jsonschema_description:"The command."`
	TimeoutMs int    `json:"timeoutMs,omitempty" alias:"timeout" jsonschema_description:"When to stop it. Default 60000, from 1000 to 300000."`
}

// Bash returns the tool that runs commands, the user's own too.
func (s *Source) Bash() tools.Tool {
	return tools.Define(contract.ToolBash, tools.Exec, contract.CardCommand,
		"Run a shell command in the project. It has no input and no terminal, and its background jobs "+
			"end with it. Keep temporary files in $BERTH_SCRATCH_DIR.", s.prepareBash).
		Essential("command")
}

func (s *Source) prepareBash(_ context.Context, call tools.Call, args bashArgs) (tools.Action, error) {
	action := tools.Action{Subject: args.Command, Access: tools.Access{Command: args.Command, Shell: s.Shell()}}
	timeoutMs := cmp.Or(args.TimeoutMs, defaultTimeoutMs)
	if timeoutMs < minTimeoutMs { // some agents count in seconds
		timeoutMs *= 1000
	}
	dir, err := call.Folder()
	switch {
	case err != nil:
		return action, err
	case action.Shell == nil:
		return action, tools.CodeNoShell.Errorf("no command shell is installed: install %s", shell.DefaultID)
	case strings.TrimSpace(args.Command) == "" || strings.ContainsRune(args.Command, 0):
		return action, tools.CodeInvalid.Errorf("command must not be blank, or contain a NUL character")
	case timeoutMs > maxTimeoutMs:
		return action, tools.CodeInvalid.Errorf("timeoutMs must be from %d to %d", minTimeoutMs, maxTimeoutMs)
	}
	command := shell.Command{Shell: action.Shell.ID, Script: args.Command, Dir: dir, Env: call.Env}
	action.Run = func(ctx context.Context) (tools.Result, error) {
		if !call.ByUser {
			var cancel context.CancelFunc
			ctx, cancel = tools.WithTimeout(ctx, time.Duration(timeoutMs)*time.Millisecond)
			defer cancel()
		}
		out, err := command.Capture(ctx, call.Scope, call.Output)
		result := tools.Result{Text: out.Stdout + out.Stderr, Waited: waiting.MatchString(args.Command)}
		if err != nil {
			return result, err
		}
		result.Details = struct {
			ExitCode *int `json:"exitCode"`
		}{out.ExitCode}
		if out.ExitCode == nil {
			result.Note, result.Failed = "The command was ended by a signal.", true
		} else {
			code := *out.ExitCode
			result.Note, result.Summary, result.Failed = fmt.Sprint("Exit code ", code), fmt.Sprint("exit ", code), code != 0
		}
		return result, nil
	}
	return action, nil
}
