package ui

import (
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

const (
	// narrow is the width under which the sidebar shows only while it has the keyboard.
	narrow = 80
	// short is the height under which the title and the hints give their rows up.
	short = 14
	// margin is the blank space on each side of the main column.
	margin = 2
)

// draw lays the screen out: the sidebar beside the main column, and any dialog over both.
func (m *Model) draw() {
	width, height := m.size.X, m.size.Y
	m.screen, m.cursor = nil, nil
	m.log.box, m.composer.box, m.request.box = image.Rectangle{}, image.Rectangle{}, image.Rectangle{}
	if width < 1 || height < 1 {
		return
	}
	m.fitRequest()
	m.sidebar.width = m.sidebarWidth()
	switch side := m.sidebar.width; side {
	case 0:
		m.screen = m.drawMain(0, width, height)
	case width:
		m.screen = m.drawSidebar(width, height)
	default:
		m.screen = m.drawSidebar(side, height)
		rule := m.theme.Rule.Line("│")
		for y, line := range m.drawMain(side+1, width-side-1, height) {
			m.screen[y] = paint.Join(m.screen[y].Fit(side), rule, line)
		}
	}
	m.drawSelection()
	if m.dialog != nil {
		m.drawDialog()
	}
	for y, line := range m.screen {
		if line.Width() > width {
			m.screen[y] = line.Slice(0, width)
		}
	}
}

func (m *Model) sidebarWidth() int {
	switch focused := m.focus == inSidebar || m.focus == inSearch; {
	case !focused && (m.size.X < narrow || m.sidebar.hidden || m.request.wide):
		return 0
	case m.size.X < narrow:
		return m.size.X
	case m.frame.Sidebar.Filter != "":
		return min(m.size.X*2/5, 52)
	}
	return min(max(m.size.X/4, 25), 34)
}

// drawMain stacks the title, the transcript, and what is docked around the composer. Its
// left edge is column x of the screen.
func (m *Model) drawMain(x, width, height int) []paint.Line {
	var head, foot []paint.Line
	inner := width - 2*margin
	foot = []paint.Line{m.drawToolbar(inner).Indent(margin)}
	if height >= short {
		head = []paint.Line{m.drawTitle(inner).Indent(margin), nil}[:either(m.request.tight, 1, 2)]
		foot = append(foot, m.drawHints(m.hints(), inner).Indent(margin))
	}
	composer, cursor := m.drawComposer(width-2, min(max(height/3-2, 1), 12))
	status := indent(slices.Concat(m.drawStatus(inner), m.drawJobs(inner), m.drawQueue(inner), m.drawCompletions(inner, height/3)), margin)
	room := height - len(head) - len(status) - len(composer) - len(foot)
	request := m.drawRequest(width-2, room)
	room = max(room-len(request), 0)

	m.log.box = image.Rect(x+margin, len(head), x+width-margin, len(head)+room)
	lines := slices.Concat(head, fill(m.drawTranscript(inner, room), room), indent(request, 1), status, indent(composer, 1), foot)
	lines = lines[len(lines)-height:] // what does not fit goes from the top

	top := height - len(foot) - len(composer)
	m.request.box = image.Rect(x, top-len(status)-len(request), x+width, top-len(status))
	m.composer.box = image.Rect(x, top, x+width, top+len(composer))
	m.composer.origin = m.composer.origin.Add(image.Pt(x+1, top))
	if m.focus == inComposer {
		m.placeCursor(m.composer.origin.Add(cursor))
	}
	return lines
}

func (m *Model) placeCursor(p image.Point) {
	if p.In(image.Rectangle{Max: m.size}) {
		m.cursor = tea.NewCursor(p.X, p.Y)
		m.cursor.Shape = tea.CursorBar
	}
}

func (m *Model) title() string {
	if task := m.frame.Task; task != nil && task.Title != "" {
		return task.Title
	}
	return m.frame.GroupName
}

func (m *Model) drawTitle(width int) paint.Line {
	t, f := m.theme, &m.frame
	var left, right paint.Line
	if m.sidebar.width == 0 {
		left = t.Muted.Line("≡ ").OnClick(m.toggleSidebar)
		right = m.drawInboxMark()
	}
	left = append(left, t.Bold.Text(contract.PrintableLine(m.title())))
	if f.Task != nil {
		if f.Task.Archived {
			left = append(left, t.Warn.Text("  archived"))
		}
		right = paint.Join(right, t.Muted.Line("  "+f.GroupName).Clip(width/3))
		if work := f.Task.Work; width >= 50 {
			work.Branch = either(width >= 70, work.Branch, "") // the title comes first
			right = paint.Join(right, m.drawWork(work))
		}
	}
	return paint.Spread(left, right, width)
}

// hints lists the keys that matter most where the keyboard is.
func (m *Model) hints() []choice {
	back := choice{key: "esc", label: "back", do: func() { m.focus = inComposer }}
	switch m.focus {
	case inSidebar:
		return append(append([]choice{back}, m.entryChoices(m.sidebar.current())...), choice{key: ".", label: "menu"})
	case inSearch:
		return []choice{{key: "↑↓", label: "choose"}, {key: "enter", label: "open"}, {key: "esc", label: "clear"}}
	case inTranscript:
		return append([]choice{back, {key: "↑↓", label: "move"}, {key: "enter", label: "menu"}}, m.messageChoices(m.selected())...)
	case inRequest:
		return []choice{back, {key: "↑↓", label: "choose"}, {key: "enter", label: "answer"}, {key: "pgup/pgdn", label: "scroll"}}
	}
	return []choice{
		{key: "ctrl+n", label: "new task", do: func() { m.newTask(m.frame.Group) }},
		{key: "ctrl+p", label: "commands", do: m.command("palette")},
		{key: "f1", label: "help", do: m.command("help")},
		{key: "ctrl+q", label: "quit"},
		{key: "tab", label: either(m.canQueue(), "queue", "tasks")},
		{key: "ctrl+j", label: "new line"},
	}
}

// drawHints shows as many of the keys as fit.
func (m *Model) drawHints(hints []choice, width int) (line paint.Line) {
	for _, c := range hints {
		hint := paint.Line{m.theme.Muted.With(m.theme.Bold).Text(keyName(c.key)), m.theme.Muted.Text(" " + strings.ToLower(c.label))}
		if line.Width()+hint.Width() <= width {
			line = append(paint.Join(line, hint.OnClick(c.do)), paint.Gap(2))
		}
	}
	return line
}

// keyName spells a key as the manual does.
func keyName(key string) string {
	if len(key) == 1 {
		return key
	}
	parts := strings.Split(strings.NewReplacer("pgup/pgdn", "PgUp/PgDn", "+up", "+↑", "+down", "+↓").Replace(key), "+")
	for i, part := range parts {
		if part != "" && part[0] >= 'a' && part[0] <= 'z' {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "+")
}

func indent(lines []paint.Line, width int) []paint.Line {
	return paint.Hang(paint.Gap(width), paint.Gap(width), lines)
}

// fill cuts or pads lines to a height.
func fill(lines []paint.Line, height int) []paint.Line {
	filled := make([]paint.Line, max(height, 0))
	copy(filled, lines)
	return filled
}

// scrolled returns the first row to show of a list, nearest to top, so that one row is in sight.
func scrolled(top, row, rows, height int) int {
	return max(0, row-height+1, min(top, row, rows-height))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// either is a conditional expression. Both values are evaluated.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
