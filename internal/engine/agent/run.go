package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A run is one turn of the agent. After launch, only its own goroutine uses it.
type run struct {
	*Agent
	origin
	turn *sessions.Turn
	ctx  context.Context
	// target is chosen by the turn itself if no call was there to be refused for lack of one.
	target catalog.Target
	// execution is the id of the approved plan that the turn carries out, if any.
	execution string

	history  *history
	briefing briefing
	omit     omissions
	// failures counts each call's failures since a tool last changed anything.
	failures map[[2]string]int
	// reported says that the transcript shows why the turn did not complete.
	reported bool
	// ending is the task, once the run holds it in order to end the turn.
	ending atomic.Pointer[task]
}

// work is the body of a turn.
type work func(*run) error

// A failure is an error that the agent has worded for the user.
type failure contract.Failure

func (f *failure) Error() string { return f.Message }

// begin begins a turn, which must then be launched. The task is held.
func (a *Agent) begin(t *task, from origin, start sessions.Start) (*run, error) {
	turn, err := a.Sessions.Begin(rpc.WithPeer(context.Background(), from.peer), t.id, start)
	if err != nil {
		return nil, err
	}
	r := &run{Agent: a, origin: from, turn: turn, ctx: turn.Context(), failures: map[[2]string]int{}}
	a.own.Store(turn.ID, r)
	return r, nil
}

func (a *Agent) launch(r *run, do work) {
	a.running.Go(func() { r.end(r.guard(do)) })
}

func (r *run) accepted() contract.PromptResult {
	return contract.PromptResult{Accepted: true, TurnID: r.turn.ID, Session: r.turn.Session, DraftVersion: r.turn.DraftVersion}
}

// guard keeps a panic, such as an SDK's on a malformed stream, from ending every other turn.
func (r *run) guard(do work) (err error) {
	defer func() {
		if p := recover(); p != nil {
			r.Log.Error("panic in a turn", "session", r.turn.SessionID, "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Berth ended this turn (%v); the log has the details", p)
		}
	}()
	return do(r)
}

func (r *run) end(err error) {
	status, why := contract.TurnCompleted, (*contract.Failure)(nil)
	if err != nil && !r.reported {
		notice := r.newReply()
		r.markUnfinished(&notice, err)
		if err := r.turn.Save(notice); err != nil {
			r.Log.Debug("store the end of a turn", "session", r.turn.SessionID, "error", err)
		}
	}
	t := r.hold(r.turn.SessionID)
	defer r.release(t)
	if r.ctx.Err() != nil {
		status = contract.TurnAborted
	} else if err != nil {
		status, why = contract.TurnError, failureOf(err)
		r.Log.Info("a turn failed", "session", t.id, "code", why.Code)
	}
	r.finishExecution(status, why)
	r.ending.Store(t)
	if err := r.turn.End(status, why); err != nil {
		r.Log.Warn("end a turn", "session", t.id, "error", err)
	}
	r.own.Delete(r.turn.ID)
}

// stopped returns the status of what the end of the turn's context has cut short.
func (r *run) stopped() contract.MessageStatus {
	if errors.Is(context.Cause(r.ctx), sessions.ErrClosed) {
		return contract.MessageInterrupted
	}
	return contract.MessageAborted
}

// markUnfinished makes a reply say why the turn ends with it.
func (r *run) markUnfinished(reply *contract.Message, err error) {
	r.reported = true
	if r.ctx.Err() != nil {
		reply.Status = r.stopped()
		return
	}
	reply.Status, reply.IsError, reply.Error = contract.MessageError, true, marshal(failureOf(err))
}

func failureOf(err error) *contract.Failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return (*contract.Failure)(f)
	}
	if e, ok := errors.AsType[*provider.Error](err); ok {
		return &contract.Failure{Code: string(e.Kind), Message: e.Message}
	}
	if code := contract.CodeOf(err); code != "" {
		return &contract.Failure{Code: string(code), Message: err.Error()}
	}
	return &contract.Failure{Code: string(contract.CodeInternal), Message: err.Error()}
}

// load reads what a request needs.
func (r *run) load() error {
	session, err := r.Sessions.Transcript(r.turn.SessionID)
	if err == nil && r.target.Model == "" {
		r.target, err = r.resolve(r.ctx, session.ID, r.origin)
	}
	if err != nil {
		return err
	}
	r.history = newHistory(session, r.target, r.Attachments.Read)
	r.briefing = newBriefing(session.Session, r.Tools.Shell())
	return nil
}

// converse is the loop: a reply, its tool calls, and again until a reply has none.
func (r *run) converse() error {
	if err := r.load(); err != nil {
		return err
	}
	for r.ctx.Err() == nil {
		reply, err := r.reply()
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		if done, err := r.runCalls(reply); done || err != nil {
			return err
		}
	}
	return context.Cause(r.ctx)
}

// save stores a message, and adds it to what the model reads next.
func (r *run) save(m contract.Message) error {
	err := r.turn.Save(m)
	if err == nil && r.history != nil {
		r.history.add(m)
	}
	return err
}

func (r *run) setActivity(change func(*contract.Activity)) {
	r.Sessions.UpdateActivity(r.turn.SessionID, change)
}

// marshal encodes plain data, which cannot fail.
func marshal(v any) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}
