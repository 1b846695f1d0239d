// Package follow passes on each step of one turn, for berth run.
package follow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// A Follower passes on each step of a turn, for a program that prints or relays steps and draws
// no frames. When it has missed events it reads the task and makes up for them, so a slow
// reader loses no text. One goroutine may use it.
type Follower struct {
	client    *contract.Client
	sessionID string
	unlisten  func()
	updates   chan contract.AgentUpdate
	missed    chan struct{}
	seq       int64 // that of the last event that is accounted for
}

// Start listens to a task. Call it before the prompt is sent, on a client that has
// subscribed to events, and close the follower afterwards.
func Start(ctx context.Context, client *contract.Client, sessionID string) (*Follower, error) {
	f := &Follower{client: client, sessionID: sessionID, updates: make(chan contract.AgentUpdate, 1024), missed: make(chan struct{}, 1)}
	f.unlisten = client.Listen(f.hear)
	detail, err := f.get(ctx, contract.GetParams{MessageLimit: 1})
	if err != nil {
		f.Close()
		return nil, err
	}
	f.seq = detail.Live.Seq
	return f, nil
}

// Close stops listening.
func (f *Follower) Close() { f.unlisten() }

// hear never waits, because replies come in behind it.
func (f *Follower) hear(n contract.RawEvent) {
	if update, ok := contract.AgentEvent.Decode(n); ok && update.SessionID == f.sessionID {
		select {
		case f.updates <- update:
		default:
			f.miss()
		}
	} else if gone, ok := contract.SessionDeleted.Decode(n); ok && gone.ID == f.sessionID || n.Method == string(contract.HostResync) {
		f.miss()
	}
}

func (f *Follower) miss() {
	select {
	case f.missed <- struct{}{}:
	default:
	}
}

func (f *Follower) get(ctx context.Context, p contract.GetParams) (*contract.SessionDetail, error) {
	p.ID = f.sessionID
	got, err := contract.SessionGet.Call(ctx, f.client, p)
	if err == nil && got.Session == nil {
		err = contract.CodeNotFound.Errorf("the task was deleted elsewhere")
	}
	return got.Session, err
}

// Turn calls step with each update of the turn that a prompt began, and returns the last, which
// is its end. turnID is empty if the reply to the prompt named none. A stored reply comes uncut.
// A turn that was lost with its host ends with the code [contract.CodeHostChanged].
func (f *Follower) Turn(ctx context.Context, promptID, turnID string, step func(contract.AgentUpdate)) (contract.Change, error) {
	t := followedTurn{Follower: f, id: turnID, step: step, passed: map[string]bool{promptID: true}}
	if turnID == "" {
		f.miss()
	}
	for t.end == nil {
		var err error
		select {
		case update := <-f.updates:
			err = t.take(ctx, update)
		case <-f.missed:
			err = t.catchUp(ctx)
		case <-f.client.Done():
			err = contract.ErrClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return contract.Change{}, err
		}
	}
	return *t.end, nil
}

type followedTurn struct {
	*Follower
	id     string
	step   func(contract.AgentUpdate)
	passed map[string]bool // the prompt, and the stored messages that step has had
	end    *contract.Change
}

// take skips a repeat, and reads the task again after a gap or a rewrite.
func (t *followedTurn) take(ctx context.Context, update contract.AgentUpdate) error {
	switch {
	case update.Seq <= t.seq:
		return nil
	case update.Seq > t.seq+1 || update.Event.Type == contract.ChangeRewritten:
		return t.catchUp(ctx)
	}
	if t.seq = update.Seq; t.id == "" || update.TurnID != t.id {
		return nil
	}
	return t.pass(ctx, update.Event)
}

func (t *followedTurn) pass(ctx context.Context, change contract.Change) error {
	switch m := change.Message; change.Type {
	case contract.ChangeMessage:
		if t.passed[m.ID] = true; m.Cut && m.Role == contract.RoleAssistant {
			detail, err := t.get(ctx, contract.GetParams{MessageLimit: 1, MessageBefore: new(change.Index + 1), Uncut: true})
			if err != nil {
				return err
			}
			if len(detail.Messages) == 1 && detail.Messages[0].ID == m.ID {
				change.Message = &detail.Messages[0]
			}
		}
	case contract.ChangeTurnEnded:
		t.end = &change
	}
	t.step(contract.AgentUpdate{SessionID: t.sessionID, TurnID: t.id, Seq: t.seq, Event: change})
	return nil
}

// catchUpPage is few enough messages to fit in a reply, even if each had to be cut.
const catchUpPage = 20

// catchUp reads the task, and passes on what has happened since the last message that was passed on.
func (t *followedTurn) catchUp(ctx context.Context) error {
	for len(t.updates) > 0 { // the reading covers them, and they may be an earlier host's
		<-t.updates
	}
	latest, err := t.get(ctx, contract.GetParams{MessageLimit: catchUpPage})
	if err != nil {
		return err
	}
	last, unseen, err := t.readBack(ctx, latest)
	if err != nil {
		return err
	}
	t.seq = latest.Live.Seq
	t.id = cmp.Or(t.id, latest.Live.TurnID)
	running := t.id != "" && t.id == latest.Live.TurnID

	var changes []contract.Change
	for _, change := range slices.Backward(unseen) {
		if !running && beginsAnotherTurn(change.Message, last) {
			break
		}
		changes, last = append(changes, change), change.Message
	}
	if running {
		for _, row := range latest.Live.Rows {
			changes = append(changes, contract.Change{Type: contract.ChangeRow, Message: &row})
		}
		changes = append(changes, contract.Change{Type: contract.ChangeActivity, Activity: &latest.Live.Activity})
	} else {
		changes = append(changes, endAfter(last))
	}
	for _, change := range changes {
		if err := t.pass(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

// beginsAnotherTurn reports whether m is the user's next prompt or !command. A worktree's set-up
// command is stored as a !command too, but it follows the prompt or the host's word on the worktree.
func beginsAnotherTurn(m, previous *contract.Message) bool {
	if m.AgentName == contract.ShellAgent {
		return previous.Role != contract.RoleUser && previous.AgentName != contract.JobAgent
	}
	return m.Role == contract.RoleUser && !m.MidTurn
}

// readBack returns the last message that was passed on, and those after it, newest first. It
// reads no further back, so its cost does not depend on the size of the task.
func (t *followedTurn) readBack(ctx context.Context, page *contract.SessionDetail) (last *contract.Message, unseen []contract.Change, err error) {
	for err == nil {
		for i, m := range slices.Backward(page.Messages) {
			if t.passed[m.ID] {
				return &m, unseen, nil
			}
			unseen = append(unseen, contract.Change{Type: contract.ChangeMessage, Message: &m, Index: page.MessageStart + i})
		}
		if page.MessageStart == 0 {
			return nil, nil, contract.CodeNotFound.Errorf("the prompt was deleted elsewhere")
		}
		page, err = t.get(ctx, contract.GetParams{MessageLimit: catchUpPage, MessageBefore: new(page.MessageStart)})
	}
	return nil, nil, err
}

// endAfter tells from a turn's last message how it ended.
func endAfter(last *contract.Message) contract.Change {
	end := contract.Change{Type: contract.ChangeTurnEnded, Status: contract.TurnError, Spent: last.Spent}
	switch {
	case last.Role == contract.RoleAssistant && last.Status == contract.MessageComplete, last.Role == contract.RoleTool && last.Plan != nil:
		end.Status = contract.TurnCompleted
	case last.Status == contract.MessageAborted:
		end.Status = contract.TurnAborted
	case json.Unmarshal(last.Error, &end.Error) != nil || end.Error == nil:
		end.Error = &contract.Failure{Code: string(contract.CodeHostChanged), Message: "the turn was cut short, because the berth that ran it ended"}
	}
	return end
}
