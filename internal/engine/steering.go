package engine

import (
	"context"
	"slices"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

// Steered reports whether the user has sent a prompt that is to reach this turn. An engine
// then starts no further call before it has taken the prompt with [Turn.TakeSteering].
func (turn *Turn) Steered() bool {
	return turn.within == nil && slices.ContainsFunc(turn.scheduler.queueOf(turn.Session.ID), steers)
}

// UntilSteered returns a context that also ends once the turn is [Turn.Steered]. It is for a call
// that only waits, one at a time, and should not keep the user's words from the model.
func (turn *Turn) UntilSteered(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	turn.mu.Lock()
	turn.endWait = cancel
	turn.mu.Unlock()
	if turn.Steered() {
		cancel()
	}
	return ctx, cancel
}

func (turn *Turn) stopWaiting() {
	turn.mu.Lock()
	defer turn.mu.Unlock()
	if turn.endWait != nil {
		turn.endWait()
	}
}

// TakeSteering returns, as prompts, what the user has said and undone since the engine last
// asked, and moves what was said from the queue to the transcript. An engine calls it between
// a tool's result and its next request. Steering that no engine takes gets a turn of its own,
// ahead of the rest of the queue.
func (turn *Turn) TakeSteering() ([]contract.Message, error) {
	if turn.within != nil {
		return nil, nil
	}
	notes, err := turn.undoNotes()
	if err != nil {
		return nil, err
	}
	s := turn.scheduler
	t := s.lock(turn.Session.ID)
	defer s.unlock(t)
	steering, rest := take(s.queueOf(t.id), steers)
	if len(steering) == 0 || turn.Stopped() != "" {
		return notes, nil
	}
	for i := range steering {
		steering[i].MidTurn = true
	}
	if err := turn.rows.SaveAll(steering, putQueue(t.id, rest)); err != nil {
		return nil, err
	}
	s.showQueue(t, rest)
	return append(notes, steering...), nil
}

// converse starts the engine in an idle task, at the user's request. Steering that an earlier
// turn never took goes first, so that no retry repeats what it corrects. The rest of the queue
// stays paused. The task is locked.
func (s *Scheduler) converse(t *task, from Origin, start sessions.Start) (*Turn, error) {
	steering, rest := take(s.queueOf(t.id), steers)
	if len(steering) > 0 {
		start.Earlier, start.Also = steering, putQueue(t.id, rest)
	}
	turn, err := s.begin(t, from, start)
	if err != nil {
		return nil, err
	}
	s.showQueue(t, paused(rest, true))
	s.withdrawPlan(t)
	s.launch(turn, s.answer)
	return turn, nil
}

func steers(m contract.Message) bool { return m.Steer }
