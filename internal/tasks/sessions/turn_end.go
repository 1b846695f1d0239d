package sessions

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// retryInterval is how often a write that found the disk full is tried again.
const retryInterval = 500 * time.Millisecond

// Save stores m, in the place of the live row with its id if there is one. On a full disk
// it shows the session as unsaved, and waits until the message is stored, the session is
// deleted or the host shuts down. Stopping the turn does not end that wait.
func (turn *Turn) Save(m contract.Message) error {
	return turn.untilRoom(func() error { return turn.SaveAll([]contract.Message{m}, nil) })
}

// SaveAll stores messages, and whatever also writes, in one write. It does not wait for room
// on the disk, and does not move the session's updatedAt.
// also may be nil, and must not touch the transcript or the summary.
func (turn *Turn) SaveAll(messages []contract.Message, also func(*storage.Tx) error) error {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	if !turn.running() {
		return errEnded
	}
	added, err := storage.Write(t.store, func(tx *storage.Tx) ([]stored, error) {
		added, err := t.appendWith(tx, tx.AppendStep, messages)
		if err == nil && also != nil {
			err = also(tx)
		}
		return added, err
	})
	defer t.noteSaving(err)
	if err != nil {
		return err
	}
	t.emitAll(added)
	for _, m := range messages {
		turn.Drop(m.ID) // still open only if the id was stored before
		turn.last = savedRow{m.Role, m.Status}
	}
	_, err = t.changed()
	return err
}

var errEnded error = contract.CodeNotFound.Errorf("the turn has ended")

type savedRow struct {
	role   contract.Role
	status contract.MessageStatus
}

// LastSaved describes the last message that the turn has saved. Both are empty if there is none.
func (turn *Turn) LastSaved() (contract.Role, contract.MessageStatus) {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	return turn.last.role, turn.last.status
}

// untilRoom repeats write for as long as the disk is full.
func (turn *Turn) untilRoom(write func() error) error {
	for {
		err := write()
		if !isFull(err) || turn.task.isClosing() {
			return err
		}
		select {
		case <-time.After(retryInterval):
		case <-turn.task.closing:
		}
	}
}

func isFull(err error) bool { return contract.CodeOf(err) == contract.CodeDiskFull }

// noteSaving shows or clears the outcome of a write of the turn's text.
func (t *task) noteSaving(err error) {
	if (err != nil) == (t.activity.Unsaved != "") {
		return
	}
	t.setActivity(func(a *contract.Activity) {
		a.Unsaved = ""
		if err != nil {
			a.Unsaved = err.Error()
		}
	})
}

// An ending is how a turn ends.
type ending struct {
	status  contract.TurnStatus
	failure *contract.Failure
	usage   *contract.Usage
	quiet   bool // make no notification
}

// End ends the turn, and stores the rows that are still open as aborted. On a full disk it
// waits as [Turn.Save] does, if there are any. Whatever the error, the turn has ended. It
// may be called again, to no effect.
func (turn *Turn) End(status contract.TurnStatus, failure *contract.Failure) error {
	return turn.EndThen(status, failure, func() {})
}

// EndThen is [Turn.End], and calls next while the ended turn is still listed. If next begins
// a turn, whoever waits for the host to fall idle sees no gap between the two.
func (turn *Turn) EndThen(status contract.TurnStatus, failure *contract.Failure, next func()) error {
	defer turn.retire()
	defer next()
	return turn.untilRoom(func() error { return turn.tryEnd(ending{status: status, failure: failure}) })
}

// tryEnd ends the turn, unless its text must wait for room on the disk.
func (turn *Turn) tryEnd(e ending) error {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	if !turn.running() {
		return nil
	}
	_, err := turn.end(e)
	if isFull(err) && len(turn.unfinished()) > 0 && !t.isClosing() {
		t.noteSaving(err)
	} else if err != nil {
		t.log.Error("could not record the end of a turn; the next start will", "session", t.id, "error", err)
		turn.leave(e.status, e.failure)
		_, _ = t.changed() // the fault is reported already
	}
	return err
}

// EndTurn implements [contract.SessionEndTurn].
func (s *Service) EndTurn(_ context.Context, p contract.EndTurnParams) (contract.EndTurnResult, error) {
	turns, _ := s.allTurns()
	i := slices.IndexFunc(turns, func(turn *Turn) bool { return turn.ID == p.TurnID })
	if i < 0 {
		return contract.EndTurnResult{}, nil
	}
	e := ending{status: p.Status, usage: p.Usage, quiet: p.CreateNotification != nil && !*p.CreateNotification}
	if e.status != contract.TurnError && e.status != contract.TurnAborted {
		e.status = contract.TurnCompleted
	}
	if e.status == contract.TurnError || p.ErrorCode != "" {
		e.failure = &contract.Failure{Code: head(p.ErrorCode, maxChoice), Message: "The agent reported a failure."}
	}
	result, err := turns[i].endFromOutside(e)
	if result.OK {
		turns[i].retire()
	}
	return result, err
}

func (turn *Turn) endFromOutside(e ending) (contract.EndTurnResult, error) {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	if !turn.running() {
		return contract.EndTurnResult{}, nil
	}
	if turn.Peer != nil {
		return contract.EndTurnResult{}, contract.CodeConflict.Errorf("Berth's own agent is running that turn: stop it with agent.abort")
	}
	notification, err := turn.end(e)
	return contract.EndTurnResult{OK: err == nil, Notification: notification}, err
}

// end makes the write that ends a turn, and reports it. If the write fails, the turn runs on.
func (turn *Turn) end(e ending) (notification *contract.Notification, err error) {
	t, record, rows := turn.task, turn.record, turn.unfinished()
	record.Status, record.Usage, record.EndedAt = e.status, e.usage, t.Now()
	if e.failure != nil {
		record.ErrorCode = e.failure.Code
	}
	added, err := storage.Write(t.store, func(tx *storage.Tx) ([]stored, error) {
		for _, id := range turn.checkpointed() {
			if err := tx.DropCheckpoints(t.id, id); err != nil {
				return nil, err
			}
		}
		if e.status != contract.TurnAborted && !e.quiet {
			if notification, err = notify(tx, record); err != nil {
				return nil, err
			}
		}
		added, err := t.appendIn(tx, rows...)
		return added, errors.Join(err, tx.PutTurn(record))
	})
	if err != nil {
		return nil, err
	}
	t.emitAll(added)
	turn.leave(e.status, e.failure)
	_, _ = t.changed() // the turn has ended, even if the store has closed since
	if notification != nil {
		t.notificationsChanged()
	}
	return notification, nil
}

// leave ends the turn in memory.
func (turn *Turn) leave(status contract.TurnStatus, failure *contract.Failure) {
	t := turn.task
	turn.record.Status = status
	if status != contract.TurnError {
		failure = nil
	}
	t.setActivity(func(a *contract.Activity) { a.Retry, a.Compacting, a.Unsaved = nil, false, "" })
	t.live.Lock()
	defer t.live.Unlock()
	t.emitLocked(contract.Change{Type: contract.ChangeTurnEnded, Status: status, Error: failure})
	t.turn = nil
	turn.stop()
	turn.cancel(context.Canceled)
}

// retire runs the hooks of a turn that has ended. It stays listed until they return, so
// that there is no gap before a turn that one of them begins.
func (turn *Turn) retire() {
	turn.retired.Do(func() {
		s := turn.task.Service
		defer s.changeTurns(func() {
			s.turns = slices.DeleteFunc(s.turns, func(other *Turn) bool { return other == turn })
		})
		for _, hook := range s.onTurnEnd {
			hook(Ended{turn.SessionID, turn.ID, turn.record.Status, turn.Peer == nil})
		}
	})
}
