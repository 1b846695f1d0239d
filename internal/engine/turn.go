package engine

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// A Turn is all that an [Engine] has of the host while it runs: the conversation so far, the
// rows that it writes, and the user. Its methods are safe for concurrent use.
type Turn struct {
	ID string
	// Session is the task's summary just after the turn began.
	Session contract.Session
	Origin

	scheduler *Scheduler
	rows      *sessions.Turn
	allowance *allowance
	// watch is nil in a task that has no folder.
	watch *checkpoint.Watch
	// execution is the id of the approved plan's work, if the turn carries one out.
	execution string
	// within is set if the turn was made by [Turn.Delegate].
	within *delegation

	mu sync.Mutex
	// proposal is the id of the plan that the turn has submitted, if any.
	proposal string
	// told has the undos that the engine has been told of.
	told []review.Undone
	// endWait ends the latest context of [Turn.UntilSteered], if there is one.
	endWait context.CancelFunc
}

// Attachment returns a file that a prompt refers to.
func (turn *Turn) Attachment(ref string) (contract.AttachmentData, error) {
	return turn.scheduler.Attachments.Read(ref)
}

// Image returns a picture that a prompt or a result refers to, scaled down if it is too large for models.
func (turn *Turn) Image(ref string) (attachments.Image, error) {
	return turn.scheduler.Attachments.Image(ref)
}

// NewReply returns a running reply with a new id. It is not yet open.
func (turn *Turn) NewReply() contract.Message {
	m := turn.scheduler.newMessage(contract.RoleAssistant)
	m.Status = contract.MessageRunning
	return m
}

// NewCall returns a running tool call with a new id. It is not yet open.
func (turn *Turn) NewCall(name string, args json.RawMessage) contract.Message {
	return turn.scheduler.newCall(name, args)
}

func (s *Scheduler) newCall(name string, args json.RawMessage) contract.Message {
	m := s.newMessage(contract.RoleTool)
	m.ToolCallID, m.ToolName, m.ToolArgs = m.ID, name, args
	m.Status, m.ToolStatus = contract.MessageRunning, contract.MessageRunning
	return m
}

// Open shows m as a live row, or resets the row with its id.
func (turn *Turn) Open(m contract.Message) { turn.rows.Open(turn.own(m)) }

// Text adds to an open row's content. It never waits for the disk or for a reader.
func (turn *Turn) Text(rowID, more string) { turn.rows.Text(rowID, more) }

// Think adds to an open row's thinking, as [Turn.Text] does to its content.
func (turn *Turn) Think(rowID, more string) { turn.rows.Think(rowID, more) }

// Sync returns once the open rows are on disk, where they outlast a crash as interrupted.
// The task's files are recorded by then too. An engine calls it between opening and starting
// a call that can change a file. All that changes until the call is saved then counts as its work.
func (turn *Turn) Sync() error {
	turn.beforeCalls()
	return turn.SyncRows()
}

// SyncRows is [Turn.Sync] for a call that changes no file by itself, such as a question or a
// subagent's. What the user saves while it runs stays the user's.
func (turn *Turn) SyncRows() error { return turn.rows.Sync() }

// Save stores m, in the place of the open row with its id if there is one.
func (turn *Turn) Save(m contract.Message) error {
	if turn.within != nil && m.Role == contract.RoleAssistant {
		turn.mu.Lock()
		turn.within.report = m.Content
		turn.mu.Unlock()
	}
	if m.Role == contract.RoleTool {
		turn.watch.After(m.ID)
	}
	return turn.rows.Save(turn.own(m))
}

// SaveCompaction stores a summary of the conversation's start, and gives it its time.
func (turn *Turn) SaveCompaction(c contract.Compaction) error {
	if turn.within != nil { // nothing will carry on from its conversation
		return nil
	}
	all := turn.scheduler.Sessions
	c.CreatedAt = all.Now().String()
	_, err := all.AppendCompaction(turn.rows.Context(), contract.CompactionParams{SessionID: turn.Session.ID, Compaction: c})
	return errors.Join(err, turn.rows.SaveCharges())
}

// SetActivity changes what is shown beside the turn's rows, such as a countdown.
func (turn *Turn) SetActivity(change func(*contract.Activity)) {
	turn.scheduler.Sessions.UpdateActivity(turn.Session.ID, change)
}

// Stopped returns the status of whatever the end of the turn's context has cut short:
// aborted by the user, or interrupted by the end of the host. Until then it returns "".
func (turn *Turn) Stopped() contract.MessageStatus {
	switch cause := context.Cause(turn.rows.Context()); {
	case cause == nil:
		return ""
	case errors.Is(cause, sessions.ErrClosed):
		return contract.MessageInterrupted
	}
	return contract.MessageAborted
}

// MarkUnfinished makes a reply say why the turn ends with it: it was stopped, or err failed it.
func (turn *Turn) MarkUnfinished(reply *contract.Message, err error) {
	if reply.Status = turn.Stopped(); reply.Status == "" {
		reply.Status, reply.IsError = contract.MessageError, true
		reply.Error, _ = json.Marshal(failureOf(err)) // two strings cannot fail
	}
}
