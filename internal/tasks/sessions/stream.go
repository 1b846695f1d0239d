package sessions

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/pkg/contract"
)

const (
	// deltaInterval is the least time between two rounds of deltas.
	deltaInterval = 16 * time.Millisecond
	// checkpointInterval is the most time that text waits for a checkpoint.
	checkpointInterval = 250 * time.Millisecond
)

// A stream is a turn's live rows.
type stream struct {
	rows  []*row
	stale []string // the ids of checkpoints to remove

	sentAt    time.Time   // of the last round of deltas
	sendTimer *time.Timer // set while text waits to be sent
	saveTimer *time.Timer // set while text waits to be saved
}

// A row is a message that is still being written.
type row struct {
	message           contract.Message // with no text
	shown             contract.Message // the same, for display
	content, thinking text
	checkpointed      bool
	rewound           bool // the start of content was dropped, and readers have yet to hear
}

// A text only grows. It knows how much of it has been sent and saved.
type text struct {
	strings.Builder
	sent, saved int
}

func newRow(m contract.Message) *row {
	r := &row{}
	r.content.WriteString(m.Content)
	r.thinking.WriteString(m.Thinking)
	r.content.sent, r.thinking.sent = len(m.Content), len(m.Thinking)
	m.Content, m.Thinking = "", ""
	r.message, r.shown = m, display(m)
	return r
}

// sent returns the row as its readers know it.
func (r *row) sent() contract.Message {
	m := r.shown
	m.Content, m.Thinking = r.content.String()[:r.content.sent], r.thinking.String()[:r.thinking.sent]
	return m
}

func (r *row) whole() contract.Message {
	m := r.message
	m.Content, m.Thinking = r.content.String(), r.thinking.String()
	return m
}

func (s *stream) index(id string) int {
	return slices.IndexFunc(s.rows, func(r *row) bool { return r.message.ID == id })
}

// close removes a row, and reports whether it was open.
func (s *stream) close(id string) bool {
	i := s.index(id)
	if i >= 0 {
		s.rows = slices.Delete(s.rows, i, i+1)
	}
	return i >= 0
}

func (s *stream) stop() {
	for _, timer := range []*time.Timer{s.sendTimer, s.saveTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
	*s = stream{}
}

// Open opens a live row, or resets the one with m's id.
func (turn *Turn) Open(m contract.Message) {
	turn.task.live.Lock()
	defer turn.task.live.Unlock()
	if turn.running() {
		turn.open(newRow(m))
		turn.sentAt = time.Time{} // its first text goes at once
	}
}

func (turn *Turn) open(r *row) {
	if i := turn.index(r.message.ID); i >= 0 {
		turn.rows[i] = r
		turn.discard(r.message.ID)
	} else {
		turn.rows = append(turn.rows, r)
	}
	turn.task.emitLocked(contract.Change{Type: contract.ChangeRow, Message: new(r.sent())})
	turn.saveSoon()
}

// discard marks a row's checkpoints for removal.
func (s *stream) discard(id string) {
	if !slices.Contains(s.stale, id) {
		s.stale = append(s.stale, id)
	}
}

// Drop closes a live row, and stores nothing of it.
func (turn *Turn) Drop(rowID string) {
	turn.task.live.Lock()
	defer turn.task.live.Unlock()
	if turn.close(rowID) {
		turn.discard(rowID)
		turn.task.emitLocked(contract.Change{Type: contract.ChangeRowDropped, MessageID: rowID})
		turn.saveSoon()
	}
}

// Text adds to a live row's content. It never waits for the disk or for a reader.
// A tool's row keeps only the end of a long output.
func (turn *Turn) Text(rowID, more string) {
	turn.write(rowID, more, func(r *row) *text { return &r.content })
}

// Think adds to a live row's thinking.
func (turn *Turn) Think(rowID, more string) {
	turn.write(rowID, more, func(r *row) *text { return &r.thinking })
}

func (turn *Turn) write(rowID, more string, part func(*row) *text) {
	turn.task.live.Lock()
	defer turn.task.live.Unlock()
	i := turn.index(rowID)
	if i < 0 || more == "" {
		return
	}
	r := turn.rows[i]
	part(r).WriteString(more)
	if r.message.Role == contract.RoleTool && r.content.Len() > 2*shownString {
		r.keepTail()
	}
	turn.sendSoon()
	turn.saveSoon()
}

// keepTail drops the start of the row's content. The next round of deltas opens the row anew.
func (r *row) keepTail() {
	all := r.content.String()
	start := len(all) - shownString
	for start < len(all) && !utf8.RuneStart(all[start]) {
		start++
	}
	r.content, r.rewound = text{}, true
	r.content.WriteString(all[start:])
}

func (turn *Turn) sendSoon() {
	if turn.sendTimer != nil {
		return
	}
	wait := deltaInterval - time.Since(turn.sentAt)
	if wait <= 0 {
		turn.send()
		return
	}
	turn.sendTimer = time.AfterFunc(wait, func() {
		turn.task.live.Lock()
		defer turn.task.live.Unlock()
		turn.sendTimer = nil
		turn.send()
	})
}

func (turn *Turn) send() {
	turn.sentAt = time.Now()
	for _, r := range turn.rows {
		if r.rewound {
			fresh := newRow(r.whole())
			fresh.shown.Cut = true
			turn.open(fresh)
			continue
		}
		turn.sendText(contract.ChangeThinking, r.message.ID, &r.thinking)
		turn.sendText(contract.ChangeText, r.message.ID, &r.content)
	}
}

func (turn *Turn) sendText(kind contract.ChangeType, rowID string, t *text) {
	if t.sent < t.Len() {
		turn.task.emitLocked(contract.Change{Type: kind, MessageID: rowID, Text: t.String()[t.sent:]})
		t.sent = t.Len()
	}
}
