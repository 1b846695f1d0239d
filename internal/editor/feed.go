package editor

import (
	"slices"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

const (
	// maxUnread is how many events wait for a slow editor before the task is read again instead.
	maxUnread = 1024
	// messagePage is few enough messages to fit in a reply, even if each had to be cut.
	messagePage = 20
)

// An inbox holds a task's events until its thread gets to them.
type inbox struct {
	ready chan struct{}

	mu      sync.Mutex
	updates []contract.AgentUpdate
	missed  bool
}

func (in *inbox) add(update contract.AgentUpdate) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.missed = in.missed || len(in.updates) == maxUnread; !in.missed {
		in.updates = append(in.updates, update)
	}
	signal(in.ready)
}

// miss says that the events which follow do not carry on from those before.
func (in *inbox) miss() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.missed = true
	signal(in.ready)
}

func (in *inbox) take() (updates []contract.AgentUpdate, missed bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	updates, missed = in.updates, in.missed
	in.updates, in.missed = nil, false
	return updates, missed
}

// A feed is how far a thread has followed its task.
type feed struct {
	seq int64
	// seen numbers the stored messages that were shown, from 1, by id. Those before the index floor never are.
	seen  map[string]int
	floor int
	// lastDrawn is the number of the last one that put anything on the screen.
	lastDrawn int
	rows      map[string]*row
	// last is the newest stored message.
	last *contract.Message

	folder   string
	turnID   string
	activity contract.Activity
	// fault is why the task could not be read. It is tried again at the next update.
	fault error
}

// drain applies the events that have come, and reads the task if they leave something out.
func (t *thread) drain() {
	updates, missed := t.inbox.take()
	inStep := t.fault == nil
	for _, update := range updates {
		if inStep && update.Seq > t.seq {
			inStep = update.Seq == t.seq+1 && t.apply(update)
			t.seq = update.Seq
		}
	}
	if missed || !inStep {
		known := t.fault != nil
		if t.fault = t.catchUp(); t.fault != nil {
			if t.activity = (contract.Activity{}); !known && t.own == nil {
				t.note("This thread no longer follows its task: " + t.fault.Error())
			}
		}
	}
}

// apply shows one change, and reports false if the task must be read instead.
func (t *thread) apply(update contract.AgentUpdate) bool {
	switch change := update.Event; change.Type {
	case contract.ChangeTurnStarted:
		t.turnStarted(update.TurnID)
	case contract.ChangeTurnEnded:
		t.turnEnded(change)
	case contract.ChangeRow:
		t.show(change.Message, true)
	case contract.ChangeRowDropped:
		t.dropRow(change.MessageID)
	case contract.ChangeText, contract.ChangeThinking:
		return t.grow(change)
	case contract.ChangeMessage:
		return t.stored(change.Message, change.Index) == nil
	case contract.ChangeRewritten:
		return false
	case contract.ChangeCompacted:
		t.note("The conversation so far was summarised, to free context.")
	case contract.ChangeActivity:
		t.setActivity(valueOf(change.Activity))
	}
	return true
}

// catchUp reads the task back to the last message that was shown, and shows what came after it.
// The host may be a new one, so it holds the task again.
func (t *thread) catchUp() error {
	latest, err := t.get(contract.GetParams{MessageLimit: messagePage})
	if err != nil {
		return err
	}
	if err := t.hold(t.ctx, contract.HoldParams{SessionID: t.id, MCPServers: t.servers}); err != nil {
		return err
	}
	t.floor = min(t.floor, latest.MessageCount)
	pages, kept, err := t.readBack(latest)
	if err != nil {
		return err
	}
	if kept < t.lastDrawn {
		t.lastDrawn = kept
		t.note("The task has gone back to an earlier message. Open it again to see it as it is now.")
	}
	for _, page := range slices.Backward(pages) {
		for i, m := range page.Messages {
			if t.seen[m.ID] > 0 {
				continue
			}
			if beginsTurn := m.Role == contract.RoleUser && !m.MidTurn; beginsTurn && t.own.running() {
				t.turnEnded(endAfter(t.last))
			}
			if err := t.stored(&m, page.MessageStart+i); err != nil {
				return err
			}
		}
	}
	t.setActivity(latest.Live.Activity)
	if live := latest.Live; live.TurnID == "" && (t.turnID != "" || t.own.running()) {
		t.turnEnded(endAfter(t.last))
	} else if live.TurnID != t.turnID {
		t.turnStarted(live.TurnID)
	}
	for _, m := range latest.Live.Rows {
		t.show(&m, true)
	}
	t.seq = latest.Live.Seq
	return nil
}

// readBack returns the pages from the newest back to one with a message that was shown, and that message's number.
func (t *thread) readBack(page *contract.SessionDetail) (pages []*contract.SessionDetail, kept int, err error) {
	for err == nil {
		pages = append(pages, page)
		for _, m := range page.Messages {
			kept = max(kept, t.seen[m.ID])
		}
		if kept > 0 || page.MessageStart <= t.floor {
			break
		}
		page, err = t.get(contract.GetParams{MessageLimit: messagePage, MessageBefore: new(page.MessageStart)})
	}
	return pages, kept, err
}

func (t *thread) get(p contract.GetParams) (*contract.SessionDetail, error) {
	p.ID = t.id
	got, err := contract.SessionGet.Call(t.ctx, t.host, p)
	if err == nil && got.Session == nil {
		err = contract.CodeNotFound.Errorf("there is no task %.130q: it may have been deleted", t.id)
	}
	return got.Session, err
}

// stored shows a message that is new or has changed. Of those that have changed, only a card can be redrawn.
func (t *thread) stored(m *contract.Message, index int) error {
	if index < t.floor || t.seen[m.ID] > 0 && m.Role != contract.RoleTool {
		return nil
	}
	if m.Cut && m.Role != contract.RoleTool {
		whole, err := t.get(contract.GetParams{MessageLimit: 1, MessageBefore: new(index + 1), Uncut: true})
		if err != nil {
			return err
		}
		if len(whole.Messages) == 1 && whole.Messages[0].ID == m.ID {
			m = &whole.Messages[0]
		}
	}
	if t.own != nil && t.own.promptID == m.ID {
		t.own.begun = true // and the editor shows its own prompt
	} else {
		t.show(m, false)
	}
	t.noteShown(m)
	delete(t.rows, m.ID)
	return nil
}

// noteShown records that the editor has a stored message.
func (t *thread) noteShown(m *contract.Message) {
	if t.seen[m.ID] == 0 {
		t.seen[m.ID], t.last = len(t.seen)+1, m
		if m.Role != contract.RoleAssistant || m.Content != "" {
			t.lastDrawn = len(t.seen)
		}
	}
}

func (t *thread) turnStarted(id string) {
	if t.turnID = id; t.own != nil && t.own.promptID == "" {
		t.own.begun = true
	}
}

func (t *thread) turnEnded(end contract.Change) {
	for id := range t.rows {
		t.dropRow(id)
	}
	t.turnID = ""
	switch {
	case t.own.running():
		t.own.ended(end, t.activity.Plan != nil)
	case end.Error != nil && (t.last == nil || t.last.Trouble() == ""): // or else that message has told of it
		t.note(end.Error.Message)
	}
}

// endAfter tells from its last message how a turn ended, when the event was missed.
func endAfter(last *contract.Message) contract.Change {
	m := valueOf(last)
	end := contract.Change{Type: contract.ChangeTurnEnded, Status: contract.TurnCompleted, Spent: m.Spent}
	switch trouble := m.Trouble(); {
	case m.Status == contract.MessageAborted:
		end.Status = contract.TurnAborted
	case m.Role == contract.RoleAssistant && trouble == "", m.Role == contract.RoleTool && m.Plan != nil:
	case m.Role == contract.RoleAssistant && m.Status != contract.MessageInterrupted:
		end.Status, end.Error = contract.TurnError, &contract.Failure{Message: trouble}
	default:
		end.Status, end.Error = contract.TurnError, &contract.Failure{Message: "The turn was cut short, because the berth that ran it ended. /retry carries it on."}
	}
	return end
}

func (t *thread) setActivity(now contract.Activity) {
	if r := now.Retry; r != nil && *r != valueOf(t.activity.Retry) {
		t.note("Trying again: " + r.Reason)
	}
	if now.Unsaved != "" && t.activity.Unsaved == "" {
		t.note("The reply is not saved yet: " + now.Unsaved)
	}
	t.activity = now
}
