package tools

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// Sessions finds the task that a call is made in.
type Sessions interface {
	Summary(id string) (contract.Session, error)
	ScratchDir(id string) string
}

// Attachments stores the images of results.
type Attachments interface {
	Put(context.Context, contract.File) (contract.AttachmentResult, error)
}

// A Runner runs calls. Its fields are set before its first use.
type Runner struct {
	Sessions    Sessions
	Approver    Approver
	Attachments Attachments
	// Sources are those that every task has, for [Gather].
	Sources []Source
	// DataDir is the host's own folder, which no call reaches without approval.
	DataDir string

	mu      sync.Mutex
	running map[*running]struct{}
}

// A Caller is told how its call gets on. Every field is optional.
type Caller struct {
	// Outside marks an agent that is not one of the host's engines, for [Runner.StopOutside].
	Outside bool
	// Approver replaces the runner's.
	Approver Approver
	// Prepared is given the card, before the user is asked.
	Prepared func(contract.CardHead)
	// Starting is called between the approval and the run, which its error prevents.
	Starting func(context.Context, Action) error
}

type running struct {
	ref       contract.ToolCallRef
	effect    Effect
	outside   bool
	approving atomic.Bool
	cancel    context.CancelCauseFunc
}

// Task returns a session as tools see it.
func (r *Runner) Task(sessionID string) (Task, error) {
	session, err := r.Sessions.Summary(sessionID)
	if err != nil {
		return Task{}, err
	}
	return Task{Session: session, Scope: files.Scope{Project: session.WorkingFolder(), Scratch: r.Sessions.ScratchDir(sessionID), Private: r.DataDir}}, nil
}

// Run prepares a call, gets it approved and runs it. The end of ctx stops it.
func (r *Runner) Run(ctx context.Context, tool Tool, call Call, caller Caller) Outcome {
	start := time.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	state := &running{ref: contract.ToolCallRef{SessionID: call.Session.ID, ToolCallID: call.ID}, effect: tool.Effect, outside: caller.Outside, cancel: cancel}
	defer r.track(state)()
	if caller.Approver == nil {
		caller.Approver = r.Approver
	}
	call.Approve = func(ctx context.Context, access Access) error {
		// The task is read again each time, because its modes can change during a turn.
		task, err := r.check(tool, call.Session.ID)
		if err != nil || call.ByUser {
			return err
		}
		state.approving.Store(true)
		defer state.approving.Store(false)
		return caller.Approver.Approve(ctx, Request{
			Session: task.Session, CallID: call.ID, Tool: tool.Name, Effect: tool.Effect,
			Args: call.Args, Access: access, Scope: task.Scope, Rules: call.Rules, Unattended: call.Unattended,
		})
	}
	outcome := Outcome{Kind: tool.Kind}
	outcome.Err = r.perform(ctx, tool, call, caller, &outcome)
	if outcome.Err != nil && ctx.Err() != nil && contract.CodeOf(outcome.Err) == "" {
		outcome.Err = Aborted()
	}
	outcome.Duration = time.Since(start)
	return outcome
}

func (r *Runner) perform(ctx context.Context, tool Tool, call Call, caller Caller, outcome *Outcome) error {
	if _, err := r.check(tool, call.Session.ID); err != nil {
		return err
	}
	action, err := tool.Prepare(ctx, call)
	outcome.Subject = action.Subject
	defer func() { outcome.Note = Paragraphs(outcome.Note, action.Note) }()
	if err != nil {
		return err
	}
	if caller.Prepared != nil {
		caller.Prepared(contract.CardHead{Kind: tool.Kind, Subject: action.Subject})
	}
	if err := call.Approve(ctx, action.Access); err != nil {
		if action.Diff != nil {
			outcome.Proposed = action.Diff()
		}
		return err
	}
	if caller.Starting != nil {
		if err := caller.Starting(ctx, action); err != nil {
			return err
		}
	}
	if err := r.recheck(ctx, tool, call.Session.ID, action.Place); err != nil {
		return err
	}
	if outcome.Result, err = action.Run(ctx); err != nil {
		return err
	}
	for _, image := range outcome.Images {
		stored, err := r.Attachments.Put(ctx, contract.File{Name: image.Name, Data: image.Data})
		if err != nil {
			return err
		}
		outcome.Stored = append(outcome.Stored, stored.Attachment)
	}
	return nil
}

// check returns the task as it is now, unless its mode refuses the tool.
func (r *Runner) check(tool Tool, sessionID string) (Task, error) {
	task, err := r.Task(sessionID)
	if err != nil || tool.Effect.AllowedIn(task.Session.Mode) {
		return task, err
	}
	if tool.Effect == Write {
		return task, Disabled(strings.ToUpper(tool.Name), tool.Name, task.Session.Mode)
	}
	return task, Disabled("TOOL", tool.Name, task.Session.Mode)
}

// Disabled is the failure of a call that the task's mode refuses. Its code starts with prefix.
func Disabled(prefix, name string, mode contract.Mode) error {
	return contract.ErrorCode(prefix+disabledInPlan).Errorf("%.100s cannot be used in the %s mode, until the user has approved a plan", name, mode)
}

// recheck refuses a call if what it was allowed on changed while it waited.
func (r *Runner) recheck(ctx context.Context, tool Tool, sessionID string, allowed files.Place) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	task, err := r.check(tool, sessionID)
	if err != nil || allowed.Path == "" {
		return err
	}
	now, err := task.Resolve(allowed.Path)
	if err != nil || now.Path == allowed.Path && now.Root == allowed.Root {
		return err
	}
	code := CodeFailed
	if now.Root == files.External {
		code = CodeOutside
	}
	return code.Errorf("%s leads somewhere else than when the call was allowed, so nothing was done", allowed)
}

func (r *Runner) track(call *running) (untrack func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running == nil {
		r.running = map[*running]struct{}{}
	}
	r.running[call] = struct{}{}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, call)
	}
}

// Stop stops the calls with these ids, and does not wait for them. It reports whether one was a
// command, and whether one was waiting for approval.
func (r *Runner) Stop(ref contract.ToolCallRef) (command, waiting bool) {
	r.each(func(call *running) {
		if call.ref == ref {
			command, waiting = command || call.effect == Exec, waiting || call.approving.Load()
			call.cancel(Aborted())
		}
	})
	return command, waiting
}

// StopSession stops every call of a session, whoever made it. It does not wait for them.
func (r *Runner) StopSession(id string) {
	r.each(func(call *running) {
		if call.ref.SessionID == id {
			call.cancel(Aborted())
		}
	})
}

// StopOutside stops the calls that outside agents are making in a session, which the end of a
// turn's context does not reach.
func (r *Runner) StopOutside(id string) {
	r.each(func(call *running) {
		if call.ref.SessionID == id && call.outside {
			call.cancel(Aborted())
		}
	})
}

func (r *Runner) each(visit func(*running)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for call := range r.running {
		visit(call)
	}
}

// WithTimeout returns a context whose cause, after limit, is a call's failure with [CodeTimeout].
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, CodeTimeout.Errorf("the call was stopped after %v", limit))
}
