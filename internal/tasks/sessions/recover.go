package sessions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// recover ends, as aborted, the turns that the last run left, and folds their checkpoints
// into messages. It reads nothing else, so its cost does not grow with the store.
func (s *Service) recover() error {
	var records []storage.Turn
	var parts []storage.Row[contract.Message]
	err := s.store.View(func(tx *storage.Tx) (err error) {
		if records, err = tx.RunningTurns(); err == nil {
			parts, err = tx.Checkpoints()
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("find the turns that were running: %w", err)
	}
	rows := map[string][]contract.Message{}
	for _, part := range parts {
		rows[part.SessionID] = append(rows[part.SessionID], part.Value)
	}
	for _, record := range records {
		s.resume(record, rows[record.SessionID])
		delete(rows, record.SessionID)
	}
	for id, orphans := range rows {
		s.resume(storage.Turn{ID: uuid.NewString(), SessionID: id, StartedAt: s.Now()}, orphans)
	}
	return nil
}

// resume takes a turn up again in order to end it. On a full disk, the turn shows its
// text as unsaved until there is room.
func (s *Service) resume(record storage.Turn, rows []contract.Message) {
	var earlier *contract.Spending
	if record.Hosted && !record.Quiet {
		slices.SortStableFunc(rows, inOrderOfSaving)
		// Each message of a turn has its running total, and its prompt has none.
		last, _, _ := s.LastMessage(record.SessionID) // without it the turn's line starts at zero
		earlier = last.Spent
	}
	t := s.lock(record.SessionID)
	if t.turn != nil { // the session's other turn still waits for room
		t.unlock()
		return
	}
	turn := t.adopt(context.Background(), record)
	turn.recovered = true
	if earlier != nil {
		turn.meter.earlier = *earlier
	}
	turn.cancel(ErrClosed)
	if len(rows) == 0 && record.Hosted && !record.Quiet {
		// It had no row open, so nothing else would say that it was cut short.
		turn.rows = []*row{newRow(contract.Message{ID: uuid.NewString(), Role: contract.RoleAssistant, CreatedAt: s.Now().String()})}
	}
	for _, m := range rows {
		turn.rows = append(turn.rows, newRow(m))
	}
	hasRows := len(turn.rows) > 0
	t.unlock()
	abort := func() error { return turn.tryEnd(ending{status: contract.TurnAborted}) }
	if isFull(abort()) && hasRows {
		t = s.lock(record.SessionID)
		t.updateStatus()
		t.unlock()
		go func() { _ = turn.untilRoom(abort) }() // tryEnd logs a fault
	}
}

// inOrderOfSaving orders open rows as their turn would have stored them: those of subagents before
// the calls that they belong to, and calls as the model made them, which some providers demand.
// The order of the checkpoints does not tell, since a row that is opened again gets a new one.
func inOrderOfSaving(a, b contract.Message) int {
	if inner := a.ParentToolCallID != ""; inner == (b.ParentToolCallID != "") {
		return strings.Compare(a.CreatedAt, b.CreatedAt)
	} else if inner {
		return -1
	}
	return 1
}
