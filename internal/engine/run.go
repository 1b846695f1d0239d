package engine

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// work is the body of a turn.
type work func(context.Context, *Turn) error

// begin stores the start of a turn, which must then be launched. The task is locked.
func (s *Scheduler) begin(t *task, from Origin, start sessions.Start) (*Turn, error) {
	if err := s.keepDefaultAgent(t.id); err != nil {
		return nil, err
	}
	start.NoNotification = from.Quiet
	rows, err := s.Sessions.Begin(rpc.WithPeer(context.Background(), from.Peer), t.id, start)
	if err != nil {
		return nil, err
	}
	t.turn = &Turn{ID: rows.ID, Session: rows.Session, Origin: from, scheduler: s, rows: rows}
	t.turn.allowance = &allowance{limit: s.SpendingLimit(rows.Session.Group), asking: make(chan struct{}, 1)}
	return t.turn, nil
}

func (s *Scheduler) launch(turn *Turn, do work) {
	s.running.Go(func() { s.end(turn, s.guard(turn.rows.Context(), turn, s.watched(do))) })
}

// guard keeps a panic, such as an SDK's on a malformed stream, from ending every other turn.
func (s *Scheduler) guard(ctx context.Context, turn *Turn, do work) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s.Log.Error("panic in a turn", "session", turn.Session.ID, "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Berth ended this turn (%v); the log has the details", p)
		}
	}()
	return do(ctx, turn)
}

// end ends a turn whose work has returned err, and starts what waited for it.
func (s *Scheduler) end(turn *Turn, err error) {
	if err := turn.finish(err); err != nil {
		s.Log.Debug("store the end of a turn", "session", turn.Session.ID, "error", err)
	}
	t := s.lock(turn.Session.ID)
	defer s.unlock(t)
	status, why := contract.TurnCompleted, (*contract.Failure)(nil)
	if turn.Stopped() != "" {
		status = contract.TurnAborted
	} else if err != nil {
		status, why = contract.TurnError, failureOf(err)
		s.Log.Info("a turn failed", "session", t.id, "code", why.Code)
	}
	s.endPlanning(t, turn)
	s.finishExecution(turn, status, why)
	t.turn = nil
	if err := turn.rows.EndThen(status, why, func() { s.moveOn(t, status, turn.Origin) }); err != nil {
		s.Log.Warn("end a turn", "session", t.id, "error", err)
	}
}

// finish stores the rows that the work left open, and sees to it that the transcript says why
// a turn did not complete.
func (turn *Turn) finish(failure error) error {
	if err := turn.closeRows(failure); err != nil || failure == nil || turn.rows.Quiet || saysWhy(turn.rows.LastSaved()) {
		return err
	}
	notice := turn.NewReply()
	turn.MarkUnfinished(&notice, failure)
	return turn.Save(notice)
}

// closeRows stores the turn's open rows, once its work has returned failure or nil.
func (turn *Turn) closeRows(failure error) error {
	for _, m := range turn.rows.OpenRows() {
		switch {
		case turn.within != nil && m.ParentToolCallID != turn.within.callID:
			continue
		case m.Role == contract.RoleTool: // nobody has said that it finished
			m.Status = cmp.Or(turn.Stopped(), contract.MessageError)
			m.ToolStatus, m.IsError = m.Status, true
		case failure != nil || turn.Stopped() != "":
			turn.MarkUnfinished(&m, failure)
		default:
			m.Status = contract.MessageComplete
		}
		if err := turn.Save(m); err != nil {
			return err
		}
	}
	return nil
}

// saysWhy reports whether a turn's last message shows why the turn did not complete.
func saysWhy(role contract.Role, status contract.MessageStatus) bool {
	return status == contract.MessageAborted || status == contract.MessageInterrupted ||
		status == contract.MessageError && role == contract.RoleAssistant
}

func failureOf(err error) *contract.Failure {
	return &contract.Failure{Code: string(cmp.Or(contract.CodeOf(err), contract.CodeInternal)), Message: err.Error()}
}
