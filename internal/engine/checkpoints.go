package engine

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// An Announcer is an [Engine] that never starts a call which can change a file before the call's
// row is open and [Turn.Sync] has returned. What changes between its calls is then known to be
// someone else's work. With any other engine, all that changes during a turn counts as the turn's.
type Announcer interface {
	AnnouncesCalls()
}

// watched returns do, after the step that readies the task's working folder, and with checkpoints
// of its files around it.
func (s *Scheduler) watched(do work) work {
	return func(ctx context.Context, turn *Turn) error {
		// This comes first, because to ready the folder may add rows.
		first, _, err := s.Sessions.LastMessage(turn.Session.ID)
		if err != nil {
			return err
		}
		_, announced := s.engineOf(turn.Session).(Announcer)
		if open := turn.rows.OpenRows(); len(open) > 0 { // the user's own command
			first, announced = open[0], true
		}
		if err := s.prepare(ctx, turn); err != nil {
			return err
		}
		if dir := turn.Session.WorkingFolder(); dir != "" {
			turn.watch = s.Checkpoints.Watch(checkpoint.Turn{
				SessionID: turn.Session.ID, Dir: dir, Env: turn.Peer.Env, MessageID: first.ID, Announced: announced,
				HasJobs: func() bool { return len(s.Sessions.Live(turn.Session.ID).Jobs) > 0 },
			})
			defer turn.watch.End()
		}
		return do(ctx, turn)
	}
}

// beforeCalls has the files recorded before the turn's open calls start.
func (turn *Turn) beforeCalls() {
	var calls []checkpoint.Call
	for _, m := range turn.rows.OpenRows() {
		if m.Role != contract.RoleTool || m.ParentToolCallID != turn.own(contract.Message{}).ParentToolCallID {
			continue
		}
		call := checkpoint.Call{ID: m.ID}
		if card := m.Card(); card.Kind == contract.CardEdit {
			call.Path = card.Subject
			if below, err := filepath.Rel(turn.Session.WorkingFolder(), call.Path); err == nil {
				call.Path = filepath.ToSlash(below)
			}
		}
		calls = append(calls, call)
	}
	if len(calls) > 0 || turn.watch != nil && !turn.watch.Announced { // an engine that announces none may start one now
		turn.watch.Before(turn.rows.Context(), calls...)
	}
}

// undoFiles takes back what messages did to the files, or with preview only says what it would do.
// It also returns the ids of the calls whose effects on the files were recorded.
func (s *Scheduler) undoFiles(session contract.Session, messages []contract.Message, preview bool) ([]contract.RewindFile, map[string]bool, error) {
	undo, err := s.Checkpoints.PlanUndo(session.ID, session.WorkingFolder(), messages)
	if err != nil {
		return nil, nil, err
	}
	edited, err := s.Review.Undo(session.ID, undo.Rest, preview)
	if err != nil {
		return nil, nil, err
	}
	defer s.Review.Lock()()
	others, err := undo.Run(preview)
	return slices.Concat(edited, others), undo.Covered, err
}
