package contract

import (
	"slices"
	"strings"
	"time"
)

// A transcript is one window's copy of part of a session, kept current by agent events.
type transcript struct {
	messages    []*Message
	start       int // the index of messages[0] in the whole transcript
	total       int // how many messages are stored
	compactions []Compaction
	focus, find string // the message of a hit, and what was searched for

	turnID   string
	since    Time // when the turn began
	rows     []*liveRow
	activity Activity
	expected []*Message // prompts that were sent, and that the host has not shown yet

	paging
	subagents
	joins joins
	drawn *Transcript // nil when out of date
}

// A liveRow grows in builders, whose strings share their bytes, so a long reply costs
// time linear in its length.
type liveRow struct {
	message           *Message
	content, thinking strings.Builder
}

func newLiveRow(m Message) *liveRow {
	m.Status = MessageRunning
	row := &liveRow{message: &m}
	row.content.WriteString(m.Content)
	row.thinking.WriteString(m.Thinking)
	return row
}

func (r *liveRow) grow(change Change) {
	if change.Type == ChangeThinking {
		r.thinking.WriteString(change.Text)
	} else {
		r.content.WriteString(change.Text)
	}
	grown := *r.message
	grown.Content, grown.Thinking = r.content.String(), r.thinking.String()
	r.message = &grown
}

// detached says whether newer messages are stored than those loaded.
func (l *transcript) detached() bool { return l.start+len(l.messages) < l.total }

func (l *transcript) expect(prompt *Message) {
	repeat := func(m *Message) bool { return m.ID == prompt.ID }
	if !slices.ContainsFunc(l.expected, repeat) && !slices.ContainsFunc(l.messages, repeat) {
		l.expected = append(l.expected, prompt)
		l.drawn = nil
	}
}

// settle drops the stand-ins for a message that is now stored, queued or refused.
func (l *transcript) settle(id string) {
	l.expected = slices.DeleteFunc(l.expected, func(m *Message) bool { return m.ID == id })
	l.rows = slices.DeleteFunc(l.rows, func(r *liveRow) bool { return r.message.ID == id })
	l.drawn = nil
}

func (l *transcript) setActivity(activity Activity) {
	l.activity = activity
	for _, queued := range activity.Queue {
		l.settle(queued.ID)
	}
}

// apply makes one change, and reports false if it does not fit what is loaded.
func (l *transcript) apply(update AgentUpdate) bool {
	l.drawn = nil
	switch change := update.Event; change.Type {
	case ChangeTurnStarted:
		l.turnID, l.since = update.TurnID, TimeOf(time.Now())
	case ChangeTurnEnded:
		l.turnID, l.since, l.rows = "", 0, nil
	case ChangeRow:
		if change.Message != nil {
			l.openRow(*change.Message)
		}
	case ChangeRowDropped:
		l.settle(change.MessageID)
	case ChangeText, ChangeThinking:
		i := l.rowIndex(change.MessageID)
		if i < 0 {
			return false
		}
		l.rows[i].grow(change)
	case ChangeMessage:
		return change.Message != nil && l.put(change.Index, change.Message)
	case ChangeRewritten:
		return false
	case ChangeCompacted:
		if change.Compaction != nil {
			l.compactions = append(slices.Clip(l.compactions), *change.Compaction)
		}
	case ChangeActivity:
		l.setActivity(valueOf(change.Activity))
	}
	return true
}

func (l *transcript) rowIndex(id string) int {
	return slices.IndexFunc(l.rows, func(r *liveRow) bool { return r.message.ID == id })
}

func (l *transcript) openRow(m Message) {
	if i := l.rowIndex(m.ID); i >= 0 {
		l.rows[i] = newLiveRow(m)
	} else {
		l.rows = append(l.rows, newLiveRow(m))
	}
}

func (l *transcript) put(index int, m *Message) bool {
	if index > l.total {
		return false
	}
	switch i := index - l.start; {
	case i >= 0 && i < len(l.messages):
		l.messages[i] = m
	case i == len(l.messages):
		l.messages = append(l.messages, m)
	}
	l.total = max(l.total, index+1)
	l.settle(m.ID)
	return true
}

func (l *transcript) frame(t *task) *Transcript {
	// Until the first page is in, the summary is all that knows of a turn.
	running := l.turnID != "" || l.loading && t.Status == StatusRunning
	if l.drawn != nil && l.drawn.Running == running {
		return l.drawn
	}
	f := &Transcript{
		Messages:    slices.Clone(l.messages),
		Loading:     l.loading,
		HasOlder:    l.start > 0,
		HasNewer:    l.detached(),
		Focus:       l.focus,
		Find:        l.find,
		Compactions: l.compactions,
		Running:     running,
		Since:       l.since,
		Activity:    l.activity,
	}
	if !f.HasNewer {
		for _, row := range l.rows {
			f.Messages = append(f.Messages, row.message)
		}
		f.Messages = append(f.Messages, l.expected...)
		f.CanRetry = !running && len(f.Messages) > 0 && unfinished(f.Messages[len(f.Messages)-1])
	}
	l.nest(f)
	l.joins = l.joins.apply(f)
	l.drawn = f
	return f
}

// unfinished says whether a transcript that ends with m, with no turn running, was cut short.
func unfinished(m *Message) bool {
	switch m.Role {
	case RoleUser:
		return m.Status != MessageSending
	case RoleTool:
		return m.AgentName != ShellAgent && kindOfUnmarked(m.ToolName) != CardPlan
	}
	return m.Trouble() != ""
}
