package ui

import (
	"image"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

const (
	// prefetch is how near, in messages, the view comes to an end before the next page is read.
	prefetch = 5
	// keptBlocks bounds the cache of drawn messages.
	keptBlocks = 256
)

// A transcript is the view onto the frame's messages. Its scroll position is a line of a
// message, not a count of lines, so that messages out of sight are never measured and a
// page that arrives above moves nothing.
type transcript struct {
	following bool // the view keeps to the end
	seeking   bool // the view has yet to go to the message of a search hit
	toStart   bool // the view keeps to the top, until the first page is in
	topID     string
	topLine   int
	selected  string // the message that keys act on
	found     found

	expandAll bool
	toggled   map[string]bool // the messages that differ from expandAll

	blocks map[string]*block
	width  int
	box    image.Rectangle
	rows   []*contract.Message // the message on each row of box
}

// A position is a line of the message at an index.
type position struct{ index, line int }

func (p position) before(q position) bool {
	return p.index < q.index || p.index == q.index && p.line < q.line
}

func (m *Model) indexOf(id string) int {
	return slices.IndexFunc(m.frame.Transcript.Messages, func(message *contract.Message) bool { return message.ID == id })
}

// move returns the position some lines from p, within the transcript.
func (m *Model) move(p position, lines int) position {
	for p.line += lines; p.line < 0 && p.index > 0; {
		p.index--
		p.line += m.block(p.index).height()
	}
	for p.index < len(m.frame.Transcript.Messages)-1 && p.line >= m.block(p.index).height() {
		p.line -= m.block(p.index).height()
		p.index++
	}
	return position{p.index, max(p.line, 0)}
}

// top returns the first position in sight.
func (m *Model) top() position {
	l, log := &m.log, m.frame.Transcript
	end := m.move(position{index: len(log.Messages)}, -l.box.Dy())
	if i := m.indexOf(l.topID); !l.following && i >= 0 {
		if p := (position{i, min(l.topLine, m.block(i).height())}); p.before(end) {
			return p
		}
	}
	l.following = l.following || !log.HasNewer
	return end
}

func (m *Model) scrollTo(p position) {
	if messages := m.frame.Transcript.Messages; p.index < len(messages) {
		m.log.following, m.log.topID, m.log.topLine = false, messages[p.index].ID, p.line
	}
}

func (m *Model) scroll(lines int) {
	m.log.toStart = false
	m.scrollTo(m.move(m.top(), lines))
}

func (m *Model) scrollKey(name string) bool {
	switch page := max(m.log.box.Dy()-2, 1); name {
	case "pgup":
		m.scroll(-page)
	case "pgdown":
		m.scroll(page)
	case "shift+up":
		m.scroll(-1)
	case "shift+down":
		m.scroll(1)
	case "ctrl+home":
		m.log.toStart = true
	default:
		return false
	}
	return true
}

func (m *Model) toLatest() {
	m.log.following = true
	m.win.LoadLatest()
}

// drawTranscript draws the messages in sight, and asks for more when an end is near.
func (m *Model) drawTranscript(width, height int) (lines []paint.Line) {
	t, l, log := m.theme, &m.log, m.frame.Transcript
	l.rows = l.rows[:0]
	if len(log.Messages) == 0 {
		return m.drawWelcome(width, height)
	}
	if l.width != width {
		l.blocks, l.width = nil, width
	}
	if l.seeking {
		m.seek()
	}
	if l.toStart {
		m.scrollTo(position{})
		l.selected, l.toStart = log.Messages[0].ID, log.HasOlder
	}
	top := m.top()
	p := top
	for ; p.index < len(log.Messages) && len(lines) < height; p = (position{index: p.index + 1}) {
		message, b := log.Messages[p.index], m.block(p.index)
		gutter := paint.Line{paint.Gap(margin)}
		if m.focus == inTranscript && message.ID == l.selected {
			gutter = t.Accent.Line("▌ ")
		}
		for ; p.line < b.height() && len(lines) < height; p.line++ {
			if p.line < b.height()-b.gap {
				lines = append(lines, paint.Join(gutter, m.markedLine(b, p.line)))
			} else {
				lines = append(lines, nil)
			}
			l.rows = append(l.rows, message)
		}
	}
	if log.HasOlder && top.index < prefetch {
		m.win.LoadOlder()
	}
	if log.HasNewer && p.index > len(log.Messages)-prefetch {
		m.win.LoadNewer()
	}
	if last := len(lines) - 1; last > 0 && (!l.following || log.HasNewer) {
		latest := t.Accent.Line(" ↓ Ctrl+End ").On(t.Selected).OnClick(m.toLatest)
		lines[last] = lines[last].Overlay(max(width+margin-latest.Width(), 0), latest)
	}
	return lines
}

// drawWelcome fills the place of a transcript that has no messages.
func (m *Model) drawWelcome(width, height int) []paint.Line {
	t, f := m.theme, &m.frame
	var text []paint.Line
	switch {
	case f.Transcript.Loading:
		return nil
	case len(f.Toolbar.InstalledAgents) > 0:
		text = slices.Concat(
			t.Bold.Wrap("Welcome to Berth", width), []paint.Line{nil},
			t.Muted.Wrap("An agent that you have installed can work here, with its own login.", width), []paint.Line{nil},
			m.button("enter", "Use "+strings.Join(f.Toolbar.InstalledAgents, " or "), m.command("agent")).Wrap(width),
			m.button("/providers", "Add a provider", m.command("providers")).Wrap(width))
	case f.Toolbar.NeedsProvider:
		text = slices.Concat(
			t.Bold.Wrap("Welcome to Berth", width), []paint.Line{nil},
			t.Muted.Wrap("It needs a model to work with: a hosted one, or a server of your own.", width), []paint.Line{nil},
			m.button("enter", "Add a provider", m.command("providers")).Wrap(width),
			m.button("/agent", "Use Claude Code or Codex", m.command("agent")).Wrap(width))
	case f.Group == contract.Temporary:
		text = slices.Concat(
			t.Bold.Wrap("What shall we work on?", width), []paint.Line{nil},
			t.Muted.Wrap("This task belongs to no project. /open opens one.", width))
	default:
		text = t.Bold.Wrap("What shall we do in "+f.GroupName+"?", width)
	}
	if m.projectMissing(f.Group) {
		text = append(append(text, nil), t.Warn.Wrap("This project's folder has moved or gone. /relink points it at the new one.", width)...)
	}
	lines := make([]paint.Line, max(height-len(text), 0)/2)
	for _, line := range text {
		lines = append(lines, line.Indent(margin+(width-line.Width())/2))
	}
	return lines
}
