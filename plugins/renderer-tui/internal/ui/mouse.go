package ui

import (
	"image"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// A pointer is a press of the left button in the transcript, which ends as a click or as a
// selection. Taking the mouse takes the terminal's own selection away, so this gives it back.
type pointer struct {
	down, dragged bool
	from, to      image.Point
	click         func()
}

func (m *Model) mouse(msg tea.MouseMsg) {
	event := msg.Mouse()
	at := image.Pt(event.X, event.Y)
	switch p := &m.pointer; msg.(type) {
	case tea.MouseWheelMsg:
		if event.Button == tea.MouseWheelUp || event.Button == tea.MouseWheelDown {
			m.wheel(at, either(event.Button == tea.MouseWheelUp, -3, 3))
		}
	case tea.MouseClickMsg:
		m.flash = ""
		if event.Button == tea.MouseLeft {
			m.click(at)
		} else if event.Button == tea.MouseRight && m.dialog == nil {
			m.contextMenu(at)
		}
	case tea.MouseMotionMsg:
		if at != m.gesture.cell {
			m.gesture = gesture{}
		}
		p.to, p.dragged = at, p.down && (p.dragged || at != p.from)
	case tea.MouseReleaseMsg:
		if p.dragged {
			m.copySelection()
		} else if p.click != nil {
			p.click()
		}
		*p = pointer{}
	}
}

func (m *Model) wheel(at image.Point, lines int) {
	switch {
	case m.dialog != nil:
		m.dialog.scroll(lines)
	case at.X < m.sidebar.width:
		m.sidebar.top, m.sidebar.free = m.sidebar.top+lines, true
	case at.In(m.request.box):
		m.request.top += lines
	default:
		m.scroll(lines)
	}
}

func (m *Model) click(at image.Point) {
	if at.Y < 0 || at.Y >= len(m.screen) || m.strayClick(at) {
		return
	}
	button := m.screen[at.Y].Button(at.X)
	switch {
	case m.dialog != nil && !at.In(m.dialog.box):
		if !m.dialog.holdsText() { // a stray click loses no text
			m.closeDialog()
		}
	case m.dialog == nil && at.In(m.log.box):
		m.pointer = pointer{down: true, from: at, to: at, click: button}
	case button != nil:
		button()
	case m.dialog == nil && at.In(m.composer.box):
		m.focus = inComposer
		m.composer.Click(at.Sub(m.composer.origin))
	}
}

func (m *Model) contextMenu(at image.Point) {
	s := &m.sidebar
	if i := s.top + at.Y - sidebarHead; at.X < s.width && at.Y >= sidebarHead && i < len(s.entries) {
		m.entryMenu(s.entries[i])
	} else if y := at.Y - m.log.box.Min.Y; at.In(m.log.box) && y < len(m.log.rows) {
		m.messageMenu(m.log.rows[y])
	}
}

// selection calls visit with the columns that the drag covers on each row of the screen.
func (m *Model) selection(visit func(y, from, to int)) {
	first, last, box := m.pointer.from, m.pointer.to, m.log.box
	if last.Y < first.Y || last.Y == first.Y && last.X < first.X {
		first, last = last, first
	}
	for y := max(first.Y, box.Min.Y); y <= min(last.Y, box.Max.Y-1, len(m.screen)-1); y++ {
		visit(y, max(either(y == first.Y, first.X, 0), box.Min.X), min(either(y == last.Y, last.X+1, box.Max.X), box.Max.X))
	}
}

func (m *Model) drawSelection() {
	if m.pointer.dragged {
		m.selection(func(y, from, to int) {
			m.screen[y] = m.screen[y].Overlay(from, m.screen[y].Slice(from, to).Only(m.theme.Reverse))
		})
	}
}

func (m *Model) copySelection() {
	var lines []string
	m.selection(func(y, from, to int) {
		lines = append(lines, strings.TrimRight(m.screen[y].Slice(from, to).String(), " "))
	})
	if text := strings.Join(lines, "\n"); strings.TrimSpace(text) != "" {
		m.copy(text)
	}
}
