package sessions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

const (
	// retryInterval is how often a write that found the disk full is tried again.
	retryInterval = 500 * time.Millisecond
	// scriptPatience is how long a turn that no window began waits for room.
	scriptPatience = 5 * time.Second
)

// Save stores m, in the place of the live row with its id if there is one. On a full disk
// it shows the session as unsaved, and waits until the message is stored, the session is
// deleted, the host shuts down, or the turn gives up: see [Turn.givesUp].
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
		added, err := t.appendWith(tx, tx.AppendStep, turn.meter.stamp(messages))
		if err == nil {
			err = saveCharges(tx, t.id, turn.meter.unsaved)
		}
		if err == nil && also != nil {
			err = also(tx)
		}
		return added, err
	})
	defer t.noteSaving(err)
	if err != nil {
		return err
	}
	turn.meter.unsaved = nil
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

// untilRoom repeats write for as long as the disk is full, and the turn waits for room.
func (turn *Turn) untilRoom(write func() error) error {
	for {
		err := write()
		if !isFull(err) {
			turn.fullSince.Store(nil)
			return err
		}
		if turn.givesUp() {
			return err
		}
		select {
		case <-time.After(retryInterval):
		case <-turn.task.closing:
		}
	}
}

// givesUp reports whether a turn that finds the disk full is to end before its text is stored. A window's
// turn waits for room, stopped or not, since the user can see why and free some. A script has
// nobody to do that, and has had the text as it streamed.
func (turn *Turn) givesUp() bool {
	if turn.task.isClosing() {
		return true
	}
	if turn.Peer == nil || turn.Peer.Renderer {
		return false
	}
	turn.fullSince.CompareAndSwap(nil, new(time.Now()))
	since := turn.fullSince.Load()
	return turn.ctx.Err() != nil || since != nil && time.Since(*since) >= scriptPatience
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
	textUnsaved := err != nil && len(turn.unfinished()) > 0
	if textUnsaved && isFull(err) && !turn.givesUp() {
		t.noteSaving(err)
	} else if err != nil {
		if textUnsaved {
			code := cmp.Or(contract.CodeOf(err), contract.CodeInternal)
			e.status, e.failure = contract.TurnError, &contract.Failure{Code: string(code), Message: err.Error()}
		}
		t.log.Error("could not record the end of a turn yet", "session", t.id, "error", err)
		if isFull(err) && !t.isClosing() {
			go t.commitLater(turn.lastWrite(e))
		}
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

// A lastWrite is what is stored when a turn ends.
type lastWrite struct {
	record       storage.Turn
	rows         []contract.Message
	checkpointed []string
	charges      []storage.Charge
	notifies     bool
}

func (turn *Turn) lastWrite(e ending) lastWrite {
	w := lastWrite{turn.record, turn.meter.stamp(turn.unfinished()), turn.checkpointed(), turn.meter.unsaved, e.status != contract.TurnAborted && !e.quiet && !turn.noNotification}
	w.record.Status, w.record.Usage, w.record.EndedAt = e.status, e.usage, turn.task.Now()
	if e.failure != nil {
		w.record.ErrorCode = e.failure.Code
	}
	return w
}

// commit makes a turn's last write and reports it. ended is called between its messages and the summary.
func (t *task) commit(w lastWrite, ended func()) (notification *contract.Notification, err error) {
	added, err := storage.Write(t.store, func(tx *storage.Tx) ([]stored, error) {
		for _, id := range w.checkpointed {
			if err := tx.DropCheckpoints(t.id, id); err != nil {
				return nil, err
			}
		}
		if w.notifies {
			if notification, err = notify(tx, w.record); err != nil {
				return nil, err
			}
		}
		added, err := t.appendIn(tx, w.rows...)
		return added, errors.Join(err, saveCharges(tx, t.id, w.charges), tx.PutTurn(w.record))
	})
	if err != nil {
		return nil, err
	}
	t.emitAll(added)
	ended()
	_, _ = t.changed() // the turn has ended, even if the store has closed since
	if notification != nil {
		t.notificationsChanged()
	}
	return notification, nil
}

// end makes the write that ends a turn, and reports it. If the write fails, the turn runs on.
func (turn *Turn) end(e ending) (*contract.Notification, error) {
	return turn.task.commit(turn.lastWrite(e), func() { turn.leave(e.status, e.failure) })
}

// commitLater makes the last write of a turn that ended on a full disk, once there is room.
func (s *Service) commitLater(w lastWrite) {
	for pending := true; pending; {
		select {
		case <-time.After(retryInterval):
		case <-s.closing:
			return
		}
		t := s.lock(w.record.SessionID)
		if t.turn == nil { // never into the middle of a later turn
			_, err := t.commit(w, func() {})
			pending = isFull(err)
		}
		t.unlock()
	}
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
	ended := contract.Change{Type: contract.ChangeTurnEnded, Status: status, Error: failure}
	if turn.meter.own.Requests > 0 {
		ended.Spent = new(turn.meter.own)
	}
	t.emitLocked(ended)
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
