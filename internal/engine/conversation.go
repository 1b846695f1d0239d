package engine

import (
	"fmt"
	"slices"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

// Conversation returns what an engine needs in order to carry on: the task, its last compaction,
// and the messages that this leaves, in about limit bytes of memory at most. Among them are
// prompts that are not in the transcript, which say what the user has undone or what was left out.
func (turn *Turn) Conversation(limit int) (sessions.Conversation, error) {
	if d := turn.within; d != nil {
		return sessions.Conversation{SessionDetail: contract.SessionDetail{Session: turn.Session, Messages: []contract.Message{d.prompt}}}, nil
	}
	c, err := turn.scheduler.Sessions.Conversation(turn.Session.ID, limit)
	if err != nil {
		return c, err
	}
	undone, err := turn.takeUndone(timeOf(c.Before))
	// Each goes where a turn would have heard of it, so that later requests begin as earlier ones did.
	for _, u := range undone {
		at := slices.IndexFunc(c.Messages, func(m contract.Message) bool { return m.Role != contract.RoleTool && timeOf(m) > u.At })
		if at < 0 {
			at = len(c.Messages)
		}
		after := c.Before
		if at > 0 {
			after = c.Messages[at-1]
		}
		c.Messages = slices.Insert(c.Messages, at, undoNote(after, u))
	}
	return c, err
}

// takeUndone returns the undos after a time that the engine has not been told of.
func (turn *Turn) takeUndone(since contract.Time) ([]review.Undone, error) {
	turn.mu.Lock()
	defer turn.mu.Unlock()
	turn.toldUntil = max(turn.toldUntil, since)
	undone, err := turn.scheduler.Review.UndoneSince(turn.Session.ID, turn.toldUntil)
	if n := len(undone); n > 0 {
		turn.toldUntil = undone[n-1].At
	}
	return undone, err
}

// undoNotes returns a prompt for each undo since the engine last asked.
func (turn *Turn) undoNotes() (notes []contract.Message, err error) {
	undone, err := turn.takeUndone(0)
	if len(undone) == 0 || err != nil {
		return nil, err
	}
	last, _, err := turn.scheduler.Sessions.LastMessage(turn.Session.ID)
	for _, u := range undone {
		notes = append(notes, undoNote(last, u))
	}
	return notes, err
}

func undoNote(after contract.Message, u review.Undone) contract.Message {
	return sessions.Aside(after, fmt.Sprintf("[The user has undone your change to %s. Read the file before you rely on it, and do not redo the change unasked.]", u.Path))
}

// timeOf returns when a message was made, or 0 if whoever stored it gave no such time.
func timeOf(m contract.Message) (t contract.Time) {
	_ = t.UnmarshalText([]byte(m.CreatedAt))
	return t
}
