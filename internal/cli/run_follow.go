package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

// A follower sends one prompt, and passes each step of its turn to a printer. It reloads
// the task when it has missed events, so a slow reader of stdout loses nothing.
type follower struct {
	client            *contract.Client
	sessionID, turnID string
	promptID          string
	print             func(contract.AgentUpdate) error

	updates chan contract.AgentUpdate
	lost    chan struct{}
	seq     int64           // the last event that a reload covered
	stored  map[string]bool // the messages that have been printed whole
	end     *contract.Change
	failure error // the printer's first
}

func newFollower(client *contract.Client, sessionID string, print func(contract.AgentUpdate) error) *follower {
	return &follower{
		client: client, sessionID: sessionID, promptID: uuid.NewString(), print: print,
		updates: make(chan contract.AgentUpdate, 1024), lost: make(chan struct{}, 1), stored: map[string]bool{},
	}
}

// hear never waits, because replies come in behind it.
func (f *follower) hear(n contract.RawEvent) {
	if update, ok := contract.AgentEvent.Decode(n); ok && update.SessionID == f.sessionID && len(f.lost) == 0 {
		select {
		case f.updates <- update:
		default:
			f.fallBehind()
		}
	} else if gone, ok := contract.SessionDeleted.Decode(n); ok && gone.ID == f.sessionID || n.Method == string(contract.HostResync) {
		f.fallBehind()
	}
}

func (f *follower) fallBehind() {
	select {
	case f.lost <- struct{}{}:
	default:
	}
}

func (f *follower) send(ctx context.Context, prompt string) error {
	sent, err := contract.AgentPrompt.Call(ctx, f.client, contract.PromptParams{
		SessionID: f.sessionID, Content: prompt, MessageID: f.promptID, Unattended: true,
	})
	if err == nil && sent.Queued {
		// Someone else got in first. A script must not leave a prompt to run later, unseen.
		var removed contract.OK
		removed, err = contract.QueueRemove.Call(ctx, f.client, contract.QueueParams{SessionID: f.sessionID, MessageID: f.promptID})
		if removed.OK {
			return errBusy
		}
	}
	if f.turnID = sent.TurnID; f.turnID == "" {
		f.fallBehind()
	}
	return err
}

// follow returns when the turn has ended, with an error unless it completed. It stops the
// turn when stop ends, or when nothing more can be printed.
func (f *follower) follow(ctx, stop context.Context) (err error) {
	stop, cancel := context.WithCancelCause(stop)
	defer cancel(nil)
	// The printer may be stuck on a full pipe, so the turn is stopped from the side.
	defer context.AfterFunc(stop, func() {
		_, _ = contract.AgentAbort.Call(ctx, f.client, contract.BySession{SessionID: f.sessionID})
	})()
	for f.end == nil && err == nil {
		select {
		case update := <-f.updates:
			err = f.apply(ctx, update)
		case <-f.lost:
			err = f.reload(ctx)
		case <-f.client.Done():
			err = contract.ErrClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
		if f.failure != nil {
			cancel(fmt.Errorf("print the reply: %w", f.failure))
		}
	}
	switch {
	case err != nil:
		return err
	case f.end.Status == contract.TurnCompleted && f.failure == nil:
		return nil
	case stop.Err() != nil:
		return context.Cause(stop)
	case f.end.Error != nil:
		return errors.New(f.end.Error.Message)
	}
	return fmt.Errorf("the turn was stopped elsewhere; carry on with --task %s", f.sessionID)
}

func (f *follower) apply(ctx context.Context, update contract.AgentUpdate) error {
	switch message := update.Event.Message; {
	case update.Seq <= f.seq || f.turnID == "" || update.TurnID != f.turnID:
	case message != nil && message.Cut && message.Role == contract.RoleAssistant:
		return f.reload(ctx) // only that has its whole text
	default:
		f.emit(update)
	}
	return nil
}

func (f *follower) emit(update contract.AgentUpdate) {
	switch change := update.Event; change.Type {
	case contract.ChangeMessage:
		f.stored[change.Message.ID] = true
	case contract.ChangeTurnEnded:
		f.end = &change
	}
	f.failure = cmp.Or(f.failure, f.print(update))
}

// reload reads the task, and makes up the events that bring the printer to the same point.
func (f *follower) reload(ctx context.Context) error {
	for len(f.updates) > 0 {
		<-f.updates
	}
	got, err := contract.SessionGet.Call(ctx, f.client, contract.GetParams{ID: f.sessionID})
	if err != nil {
		return err
	}
	var messages []contract.Message
	if got.Session != nil {
		messages = got.Session.Messages
	}
	index := slices.IndexFunc(messages, func(m contract.Message) bool { return m.ID == f.promptID })
	if index < 0 {
		return errors.New("the task, or this prompt, was deleted elsewhere")
	}
	live := got.Session.Live
	f.seq, f.turnID = live.Seq, cmp.Or(f.turnID, live.TurnID)
	emit := func(change contract.Change) {
		f.emit(contract.AgentUpdate{SessionID: f.sessionID, TurnID: f.turnID, Seq: f.seq, Event: change})
	}

	last := messages[index]
	for index++; index < len(messages) && messages[index].Role != contract.RoleUser; index++ {
		if last = messages[index]; !f.stored[last.ID] {
			last.ProviderState = nil
			emit(contract.Change{Type: contract.ChangeMessage, Message: &last, Index: index})
		}
	}
	if live.TurnID == "" || live.TurnID != f.turnID {
		emit(f.ending(last))
		return nil
	}
	for _, row := range live.Rows {
		emit(contract.Change{Type: contract.ChangeRow, Message: &row})
	}
	return nil
}

// ending tells from a turn's last message how it ended.
func (f *follower) ending(last contract.Message) contract.Change {
	end := contract.Change{Type: contract.ChangeTurnEnded, Status: contract.TurnError}
	switch {
	case last.Role == contract.RoleAssistant && last.Status == contract.MessageComplete:
		end.Status = contract.TurnCompleted
	case last.Status == contract.MessageAborted:
		end.Status = contract.TurnAborted
	case json.Unmarshal(last.Error, &end.Error) != nil || end.Error == nil:
		end.Error = &contract.Failure{
			Code:    string(contract.CodeHostChanged),
			Message: "the turn was cut short, because the berth that ran it ended; carry on with --task " + f.sessionID,
		}
	}
	return end
}
