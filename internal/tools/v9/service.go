// Package v9 serves the tools.* methods and permissions.evaluate, for outside agents. It is one
// caller of a [tools.Runner], and holds all that protocol v9 fixes and the built-in agent is free
// of: the six tools' arguments and results, their limits, and the order of the checks.
package v9

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultTimeout  = time.Minute
	maxResultBytes  = 48 << 10
	maxOutputEvents = 1024
	finishGrace     = 5 * time.Second
)

// A Service serves the methods. Its fields are set before its first use.
type Service struct {
	Runner      *tools.Runner
	Permissions *permission.Service
	Review      *review.Service
	// Shell returns the shell that commands run in, or nil if there is none.
	Shell func() *contract.Shell

	budget budget

	mu       sync.Mutex
	commands map[contract.ToolCallRef]context.CancelCauseFunc
	aborts   map[contract.ToolCallRef]time.Time // of commands yet to arrive, until when
}

// An execution is one tools.execute on its way.
type execution struct {
	*Service
	params contract.ExecuteParams
	// input ends when the caller can no longer wait for an approval.
	input   context.Context
	shell   *contract.Shell
	timeout time.Duration
}

// Execute serves tools.execute for a connection with this environment, which gets the output.
// The end of ctx is that of the connection's input. It kills a command and denies a prompt,
// while a file tool that needs no answer gets time to finish, as a piped request expects.
func (s *Service) Execute(ctx context.Context, p contract.ExecuteParams, env []string, notify func(contract.ToolOutput)) (contract.ToolResult, error) {
	if p.TimeoutMs != nil && *p.TimeoutMs < 0 {
		return contract.ToolResult{}, contract.CodeInvalidParams.Errorf("timeoutMs must not be negative")
	}
	task, err := s.task(p.SessionID)
	if err != nil {
		return contract.ToolResult{}, err
	}
	task.Env = env
	e := &execution{Service: s, params: p, input: ctx, timeout: defaultTimeout}
	call := tools.Call{Task: task, ID: p.ToolCallID, Args: p.Args}
	if p.ToolName != contract.ToolBash {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(e.input, func() { time.AfterFunc(finishGrace, cancel) })()
		return e.result(e.run(ctx, call)), nil
	}
	events := 0
	call.Output = func(stream, chunk string) {
		if events++; events <= maxOutputEvents {
			notify(contract.ToolOutput{ToolCallRef: p.ToolCallRef, CommandShellID: e.shell.ID, Stream: stream, Chunk: chunk})
		}
	}
	return e.result(e.runCommand(ctx, call)), nil
}

func (s *Service) task(sessionID string) (tools.Task, error) {
	task, err := s.Runner.Task(sessionID)
	if contract.CodeOf(err) == contract.CodeNotFound {
		return task, contract.CodeSessionNotFound.Errorf("%v", err)
	}
	return task, err
}

func (e *execution) run(ctx context.Context, call tools.Call) tools.Outcome {
	name := e.params.ToolName
	if err := refusal(name, call.Session.Mode); err != nil {
		return tools.Outcome{Err: err}
	}
	tool := tools.Tool{Tool: contract.Tool{Name: name}, Effect: effectOf(name, e.params.DeclaredRisk), Prepare: e.prepare}
	claim := &ticket{session: call.Session.ID, effect: tool.Effect}
	defer e.budget.release(claim)
	return e.Runner.Run(ctx, tool, call, tools.Caller{Outside: true, Approver: e, Starting: func(ctx context.Context, action tools.Action) error {
		claim.file = action.Place.Path
		return e.budget.acquire(ctx, claim)
	}})
}

// prepare reads the call. The protocol asks the user before it reports a wrong name or argument,
// so those fail only when the action runs.
func (e *execution) prepare(_ context.Context, call tools.Call) (action tools.Action, err error) {
	t, known := find(e.params.ToolName)
	if !known {
		return failing(action, tools.CodeNoTool.Errorf("there is no tool %.100q: use Read, Glob, Grep, Write, Edit or Bash", e.params.ToolName)), nil
	}
	a := parseArgs(call.Args)
	var place files.Place
	if t.effect == tools.Exec {
		_, err = call.Folder()
	} else {
		place, err = call.Resolve(a.optional("path"))
	}
	if err != nil {
		return action, err
	}
	action = t.prepare(e, call, a, place)
	if action.Place = place; a.err != nil {
		return failing(action, a.err), nil
	}
	run := action.Run
	action.Run = func(ctx context.Context) (tools.Result, error) {
		ctx, cancel := tools.WithTimeout(ctx, e.timeout)
		defer cancel()
		return run(ctx)
	}
	return action, nil
}

func failing(action tools.Action, err error) tools.Action {
	action.Diff, action.Run = nil, func(context.Context) (tools.Result, error) { return tools.Result{}, err }
	return action
}

// A failure is the content of a call that failed.
type failure struct {
	Message string             `json:"error"`
	Code    contract.ErrorCode `json:"code"`
}

func failureOf(err error) failure { return failure{err.Error(), tools.Outcome{Err: err}.Code()} }

// result puts a call's details, or else its failure, in the protocol's envelope.
func (e *execution) result(outcome tools.Outcome) contract.ToolResult {
	content, code := outcome.Details, outcome.Code()
	if content == nil {
		content = failureOf(outcome.Err)
	}
	result := contract.ToolResult{
		ToolCallID: e.params.ToolCallID, OK: code == "", Content: plainjson.Raw(content), DurationMs: outcome.Duration.Milliseconds(),
		IsError: code != "", ErrorCode: code, Denied: outcome.Status() == contract.MessageDenied,
	}
	if e.shell != nil {
		result.CommandShellID = e.shell.ID
	}
	return result
}
