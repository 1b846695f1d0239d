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
	undone, err := turn.takeUndone()
	now := turn.scheduler.Sessions.Now()
	for _, u := range undone {
		if u.At <= past(timeOf(c.Before), now) { // the summary knows of it
			continue
		}
		at, after := placeOf(u, c.Messages, now), c.Before
		if at > 0 {
			after = c.Messages[at-1]
		}
		c.Messages = slices.Insert(c.Messages, at, undoNote(after, u))
	}
	return c, err
}

// placeOf returns where among messages a turn would have heard of an undo, so that later
// requests begin as earlier ones did.
func placeOf(u review.Undone, messages []contract.Message, now contract.Time) int {
	for i := indexOf(messages, u.MessageID) + 1; i < len(messages); i++ {
		if m := messages[i]; m.Role != contract.RoleTool && past(timeOf(m), now) > past(u.At, now) {
			return i
		}
	}
	return len(messages)
}

// past returns t, or 0 if a clock that was ahead gave it. What bears such a time has happened
// before whatever happens now.
func past(t, now contract.Time) contract.Time {
	if t > now {
		return 0
	}
	return t
}

// takeUndone returns the undos that the engine has not been told of.
func (turn *Turn) takeUndone() ([]review.Undone, error) {
	turn.mu.Lock()
	defer turn.mu.Unlock()
	undone, err := turn.scheduler.Review.Undone(turn.Session.ID)
	undone = slices.DeleteFunc(undone, func(u review.Undone) bool { return slices.Contains(turn.told, u) })
	turn.told = append(turn.told, undone...)
	return undone, err
}

// undoNotes returns a prompt for each undo since the engine last asked.
func (turn *Turn) undoNotes() (notes []contract.Message, err error) {
	undone, err := turn.takeUndone()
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
