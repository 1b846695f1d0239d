package sessions

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

func (turn *Turn) saveSoon() {
	if turn.saveTimer == nil {
		turn.saveTimer = time.AfterFunc(checkpointInterval, func() { _ = turn.checkpoint() }) // it shows a fault, and tries again
	}
}

// A part is what a row has gained since its last checkpoint.
type part struct {
	row     *row
	message contract.Message
}

// checkpoint saves the text that has arrived since the last one. If that fails, the text
// stays in its rows, and the next checkpoint has it too.
func (turn *Turn) checkpoint() error {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	if !turn.running() {
		return errEnded
	}
	stale, parts := turn.takeUnsaved()
	err := t.store.Update(func(tx *storage.Tx) (err error) {
		for _, id := range stale {
			err = errors.Join(err, tx.DropCheckpoints(t.id, id))
		}
		for _, p := range parts {
			err = errors.Join(err, tx.Checkpoint(t.id, p.message))
		}
		return err
	})
	if len(parts) > 0 || err != nil {
		t.noteSaving(err)
	}

	t.live.Lock()
	defer t.live.Unlock()
	if err != nil {
		for _, id := range stale {
			turn.discard(id)
		}
		turn.saveSoon()
		return err
	}
	for _, p := range parts {
		p.row.checkpointed = true
		if !p.row.rewound {
			p.row.content.saved += len(p.message.Content)
			p.row.thinking.saved += len(p.message.Thinking)
		}
	}
	return nil
}

// Sync returns once the open rows are on disk. On a full disk it waits as [Turn.Save] does,
// but only until the turn is stopped.
func (turn *Turn) Sync() error {
	return turn.untilRoom(func() error {
		if turn.ctx.Err() != nil {
			return context.Cause(turn.ctx)
		}
		return turn.checkpoint()
	})
}

// OpenRows returns the live rows with all their text.
func (turn *Turn) OpenRows() (messages []contract.Message) {
	turn.task.live.Lock()
	defer turn.task.live.Unlock()
	for _, r := range turn.rows {
		messages = append(messages, r.whole())
	}
	return messages
}

func (turn *Turn) takeUnsaved() (stale []string, parts []part) {
	turn.task.live.Lock()
	defer turn.task.live.Unlock()
	if turn.saveTimer != nil {
		turn.saveTimer.Stop()
	}
	stale, turn.stale, turn.saveTimer = turn.stale, nil, nil
	for _, r := range turn.rows {
		m := r.whole()
		m.Content, m.Thinking = m.Content[r.content.saved:], m.Thinking[r.thinking.saved:]
		if r.rewound && !slices.Contains(stale, m.ID) {
			stale = append(stale, m.ID)
		}
		if !r.checkpointed || m.Content != "" || m.Thinking != "" {
			parts = append(parts, part{r, m})
		}
	}
	return stale, parts
}

// checkpointed returns the ids that may have checkpoints.
func (turn *Turn) checkpointed() []string {
	turn.task.live.Lock()
	defer turn.task.live.Unlock()
	ids := slices.Clone(turn.stale)
	for _, r := range turn.rows {
		ids = append(ids, r.message.ID)
	}
	return ids
}

// unfinished returns the open rows as they are stored when the turn ends. A reply with no
// text is kept only if the host's end cut it short, when nothing else would tell the user.
func (turn *Turn) unfinished() (messages []contract.Message) {
	status := contract.MessageAborted
	if errors.Is(context.Cause(turn.ctx), ErrClosed) {
		status = contract.MessageInterrupted
	}
	for _, m := range turn.OpenRows() {
		m.Status, m.ToolStatus = status, status
		if m.Role == contract.RoleTool || m.Content != "" || m.Thinking != "" || status == contract.MessageInterrupted {
			messages = append(messages, m)
		}
	}
	return messages
}
