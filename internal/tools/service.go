// Package tools runs Read, Glob, Grep, Write, Edit and Bash in a session's project, for the
// built-in agent and for tools.execute alike: it checks a call, gets it approved, waits for
// room in the budget, and runs it.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultTimeoutMs = 60_000
	minTimeoutMs     = 1000
	maxTimeoutMs     = 300_000
	maxOutputEvents  = 1024
	finishGrace      = 5 * time.Second
)

// Sessions finds the session that a call is made in.
type Sessions interface {
	Summary(id string) (contract.Session, error)
	ScratchDir(id string) string
}

// A Service runs tool calls. Its fields are set before its first use.
type Service struct {
	Sessions    Sessions
	Permissions *permission.Service
	Review      *review.Service
	// Shell returns the shell that commands run in, or nil if there is none.
	Shell func() *contract.Shell
	// DataDir is the host's own folder, which no call reaches without approval.
	DataDir string

	budget budget

	mu     sync.Mutex
	calls  map[*call]struct{}
	aborts map[contract.ToolCallRef]time.Time // of commands yet to arrive, until when
}

// A Call is a request to run a tool.
type Call struct {
	SessionID string
	// ID is the toolCallId.
	ID   string
	Name string
	Args json.RawMessage
	// Env is the environment of a command.
	Env []string
	// Output, if not nil, gets the start of a command's output while it runs, in batches of
	// valid UTF-8. The stream is "stdout" or "stderr". It must not block.
	Output func(stream, chunk string)
	// Unattended denies at once what would need asking.
	Unattended bool
	// ByUser marks the user's own command, which needs no approval or project and has no timeout.
	ByUser bool
}

// A call is a Call on its way.
type call struct {
	Call
	// wire holds the params of tools.execute, and is nil for the built-in agent.
	wire   *contract.ExecuteParams
	review *review.Service
	cancel context.CancelCauseFunc
	// input ends when the caller can no longer wait for an approval.
	input context.Context

	session contract.Session
	scope   files.Scope
	args    *args
	tool    tool
	timeout time.Duration
	shell   *contract.Shell
	// path is the argument as it was given, and place is where it leads.
	path  string
	place files.Place

	// asking is guarded by the service's lock.
	asking bool
	// asked says that the user approved, having seen the change shown, if any.
	asked bool
	shown *review.Change
}

// Run runs a call. Whatever goes wrong with the tool is in the result: the error is for a
// session that cannot be read. The end of ctx stops the call.
func (s *Service) Run(ctx context.Context, c Call) (contract.ToolResult, error) {
	return s.run(ctx, &call{Call: c, input: ctx})
}

// Execute serves tools.execute for a connection with this environment, which gets the output.
// The end of ctx is that of the connection's input. It kills a command and denies a prompt,
// while a file tool that needs no answer gets time to finish, as a piped request expects.
func (s *Service) Execute(ctx context.Context, p contract.ExecuteParams, env []string, notify func(contract.ToolOutput)) (contract.ToolResult, error) {
	c := &call{Call: Call{SessionID: p.SessionID, ID: p.ToolCallID, Name: p.ToolName, Args: p.Args, Env: env}, wire: &p}
	events := 0
	c.Output = func(stream, chunk string) {
		if events++; events <= maxOutputEvents {
			notify(contract.ToolOutput{ToolCallRef: p.ToolCallRef, CommandShellID: c.shell.ID, Stream: stream, Chunk: chunk})
		}
	}
	c.input = ctx
	if c.Name != contract.ToolBash {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(c.input, func() { time.AfterFunc(finishGrace, cancel) })()
	}
	return s.run(ctx, c)
}

// Evaluate serves permissions.evaluate.
func (s *Service) Evaluate(p contract.EvaluateParams) (contract.Evaluation, error) {
	c := &call{Call: Call{SessionID: p.SessionID, Name: p.ToolName, Args: p.Args}}
	if err := s.load(c); err != nil {
		return contract.Evaluation{}, err
	}
	if err := c.locate(); err != nil {
		c.place.Root = files.External // nobody can say that it is inside
	} else if c.place.Root == files.Scratch {
		c.place.Root = files.Workspace // the protocol frees scratch in tools.execute only
	}
	q := c.query()
	q.DeclaredRisk = p.DeclaredRisk
	return s.Permissions.Evaluate(q), nil
}

func (s *Service) run(ctx context.Context, c *call) (contract.ToolResult, error) {
	start := time.Now()
	ctx, c.cancel = context.WithCancelCause(ctx)
	defer c.cancel(nil)
	// A call is registered first, so that its session cannot be deleted unnoticed.
	refusal := s.register(c)
	defer s.unregister(c)
	if err := s.load(c); err != nil {
		return contract.ToolResult{}, err
	}
	result := resultOf(s.perform(ctx, c, refusal))
	result.ToolCallID, result.DurationMs = c.ID, time.Since(start).Milliseconds()
	if c.shell != nil {
		result.CommandShellID = c.shell.ID
	}
	return result, nil
}

// load reads the call's session and its arguments.
func (s *Service) load(c *call) (err error) {
	if c.session, err = s.Sessions.Summary(c.SessionID); contract.CodeOf(err) == contract.CodeNotFound {
		return contract.CodeSessionNotFound.Errorf("%v", err)
	} else if err != nil {
		return err
	}
	c.review = s.Review
	c.scope = files.Scope{Project: c.session.WorkingFolder(), Scratch: s.Sessions.ScratchDir(c.SessionID), Private: s.DataDir}
	if c.ByUser && c.scope.Project == "" {
		c.scope.Project = c.scope.Scratch
	}
	c.args = parseArgs(c.Args)
	c.tool = parse(c.Name, c.args)
	if c.Name == contract.ToolBash {
		c.shell = s.Shell()
	}
	return nil
}

func (s *Service) perform(ctx context.Context, c *call, refusal error) (any, error) {
	if err := c.check(refusal); err != nil {
		return nil, err
	}
	if err := s.authorize(ctx, c); err != nil {
		return nil, err
	}
	if err := c.malformed(); err != nil {
		return nil, err
	}
	t := &ticket{session: c.SessionID, tool: c.Name, file: c.place.Path}
	defer s.budget.release(t)
	if err := s.budget.acquire(ctx, t); err != nil {
		return nil, stopped(ctx, err)
	}
	if err := s.recheck(c); err != nil {
		return nil, err
	}
	if !c.ByUser {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, failf(codeTimeout, "the call was stopped after %v", c.timeout))
		defer cancel()
	}
	content, err := c.tool.run(ctx, c)
	return content, stopped(ctx, err)
}

// stopped makes the end of ctx, if that is what err is, a tool's failure.
func stopped(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*failure](err); !ok && err != nil && ctx.Err() != nil {
		return aborted()
	}
	return err
}

func aborted() error { return failf(codeAborted, "the call was stopped") }
