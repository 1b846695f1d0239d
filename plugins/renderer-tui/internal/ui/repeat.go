package ui

import (
	"image"
	"strings"
	"time"
)

// repeatTime is the longest gap within a double click, or before a held key starts to repeat.
// A terminal reports neither, so both are told by their timing.
const repeatTime = 500 * time.Millisecond

// A gesture is a key or a click, with its repeats. It does one thing: a repeat must not act
// twice, or hit whatever took the place of the first one's target.
type gesture struct {
	key    string      // empty for a click
	cell   image.Point // of a click
	target string      // what a key first went to
	last   time.Time
}

// continues says whether next is a repeat of g, and makes g the gesture that next is part of.
func (g *gesture) continues(next gesture) bool {
	repeat := next.key == g.key && next.cell == g.cell && time.Since(g.last) < repeatTime
	if !repeat {
		*g = next
	}
	g.last = time.Now()
	return repeat
}

// strayClick says whether a click is the second half of a double click. The arrows of the
// version pager take every click, since they are meant for many in a row.
func (m *Model) strayClick(at image.Point) bool {
	near := m.screen[at.Y].Slice(max(at.X-1, 0), at.X+2).String()
	return m.gesture.continues(gesture{cell: at}) && !strings.ContainsAny(near, "‹›")
}

// strayKey says whether a key is a repeat that would do something new.
func (m *Model) strayKey(name string) bool {
	target := m.targetOf(name)
	if !m.gesture.continues(gesture{key: name, target: target}) || m.dialog != nil {
		return false
	}
	moved := target != m.gesture.target
	switch name {
	case "ctrl+r":
		return !moved
	case "ctrl+x":
		return moved
	case "enter": // it would send the draft
		return moved && m.focus == inComposer
	case "esc": // it would stop the turn
		return moved && m.focus == inComposer && m.frame.Transcript.Running
	case "a", "p", "x": // another row has come under the cursor
		return moved && m.focus == inSidebar
	}
	return false
}

// targetOf names what a key would act on now.
func (m *Model) targetOf(name string) string {
	switch {
	case m.dialog != nil:
		return "dialog"
	case name == "ctrl+x", m.focus == inRequest:
		return "request " + m.request.id
	case m.focus == inComposer:
		return "composer"
	case m.focus == inTranscript:
		return "transcript"
	}
	return "sidebar " + m.sidebar.current().key
}
