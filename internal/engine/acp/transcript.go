package acp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/builtin"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxReply is the size at which a reply is stored, and goes on in another.
	maxReply   = 1 << 20
	maxNotices = 20
)

// A transcript writes the rows of one turn. A reply ends where a call begins.
type transcript struct {
	turn  *engine.Turn
	model string

	// reply has no id while none is open.
	reply          contract.Message
	text, thinking strings.Builder
	began          time.Time
	// notices go on the open reply, or else on the next.
	notices []string
	// messageID is the agent's id for the text that it sent last.
	messageID string

	// calls has all of the turn, so that a late update is not taken for a new call.
	calls   map[sdk.ToolCallId]*call
	running []*call
	todos   string

	// spoke says that the agent has sent text or made a call.
	spoke bool
	// lastID is that of the last stored row with something of the agent's in it.
	lastID string
	// fault is why the turn cannot go on, such as a row that could not be stored.
	fault error
}

// openReply shows the open reply afresh, or opens one.
func (t *transcript) openReply() {
	if t.reply.ID == "" {
		t.reply, t.began = t.turn.NewReply(), time.Now()
	}
	t.turn.Open(t.replySoFar())
}

func (t *transcript) replySoFar() contract.Message {
	m := t.reply
	m.ProviderID, m.ModelID, m.Notices = contract.OutsideProviderID(t.turn.Session.Agent), t.model, slices.Clone(t.notices)
	m.Content, m.Thinking = t.text.String(), t.thinking.String()
	return m
}

// say adds text to the reply. Another message of the agent's is another paragraph.
func (t *transcript) say(messageID, more string) {
	if more == "" {
		return
	}
	t.makeRoom()
	if messageID != t.messageID && t.text.Len() > 0 && !strings.HasSuffix(t.text.String(), "\n") {
		more = "\n\n" + more
	}
	t.messageID, t.spoke = messageID, t.spoke || strings.TrimSpace(more) != ""
	t.text.WriteString(more)
	t.turn.Text(t.reply.ID, more)
}

// think adds to the reply's thinking. That is drawn above the text, so after text it begins a new reply.
func (t *transcript) think(more string) {
	if more == "" {
		return
	}
	if t.text.Len() > 0 {
		t.saveReply()
	}
	t.makeRoom()
	t.thinking.WriteString(more)
	t.turn.Think(t.reply.ID, more)
}

func (t *transcript) makeRoom() {
	if t.text.Len()+t.thinking.Len() >= maxReply {
		t.saveReply()
	}
	if t.reply.ID == "" {
		t.openReply()
	}
}

func (t *transcript) notify(notice string) {
	if notice != "" && len(t.notices) < maxNotices && !slices.Contains(t.notices, notice) {
		t.notices = append(t.notices, notice)
		t.openReply()
	}
}

// saveReply stores the open reply, if there is one, as complete unless it is marked otherwise.
func (t *transcript) saveReply() {
	if t.reply.ID == "" {
		return
	}
	m := t.replySoFar()
	if m.ResponseDurationMs = new(time.Since(t.began).Milliseconds()); m.Status == contract.MessageRunning {
		m.Status = contract.MessageComplete
	}
	t.save(m)
	t.reply, t.notices = contract.Message{}, nil
	t.text.Reset()
	t.thinking.Reset()
}

// saveLastReply stores the reply that has the turn's usage, and its failure if any.
func (t *transcript) saveLastReply(usage *contract.Usage, failure error) {
	if t.reply.ID == "" {
		t.openReply()
	}
	if t.reply.Usage = usage; failure != nil {
		t.turn.MarkUnfinished(&t.reply, failure)
		// Claude Code sends its model's error as text too.
		if text := strings.TrimSpace(t.text.String()); t.reply.IsError && strings.HasSuffix(failure.Error(), ": "+text) {
			t.text.Reset()
		}
	}
	t.saveReply()
}

func (t *transcript) save(m contract.Message) {
	if err := t.turn.Save(m); err != nil {
		t.fault = cmp.Or(t.fault, err)
	} else if !isBlank(m) {
		t.lastID = m.ID
	}
}

// isBlank reports whether a row is a reply with no words, such as one that only says why a turn failed.
func isBlank(m contract.Message) bool {
	return m.Role == contract.RoleAssistant && m.Content == "" && m.Thinking == ""
}

// plan stores the agent's plan as the built-in agent's to-do list is stored, if it has changed.
func (t *transcript) plan(entries []sdk.PlanEntry) {
	var list builtin.TodoList
	for _, entry := range entries {
		list.Todos = append(list.Todos, builtin.Todo{Content: entry.Content, Status: string(entry.Status)})
	}
	outcome := tools.Outcome{Kind: contract.CardTodo}
	if outcome.Subject, outcome.Result = list.Show(); outcome.Text == t.todos || t.todos == "" && len(entries) == 0 {
		return
	}
	t.saveReply()
	row := t.turn.NewCall(builtin.TodoName, plainjson.Raw(list))
	outcome.Record(&row)
	t.save(row)
	t.todos, t.spoke = outcome.Text, true
}
