package ui

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/editor"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// sidebarHead is how many rows come before the sidebar's list.
const sidebarHead = 3

// A sidebar is the frame's sidebar as a list of lines, with a cursor and a filter.
type sidebar struct {
	listed  *contract.Sidebar // what entries were made from
	entries []entry
	at, top int
	reveal  bool // the cursor has yet to go to the selected task
	free    bool // the wheel has scrolled the list, away from the cursor maybe
	opening bool // Enter came before the results, and is for the first of them
	picked  bool // the user has moved among the results since the filter changed
	filter  editor.Editor
	hidden  bool
	width   int
}

// An entry is one line of the list. Those with no key are passed over by the cursor.
type entry struct {
	key   string
	group *contract.SidebarGroup // alone, its heading
	row   *contract.Row
	hit   *contract.Hit // with no key, the title over its snippet
	more  bool          // of its group's rows, or with no group, of the hits
	text  string
}

func (s *sidebar) current() entry {
	if s.at < len(s.entries) {
		return s.entries[s.at]
	}
	return entry{}
}

func (s *sidebar) find(key string) int {
	return slices.IndexFunc(s.entries, func(e entry) bool { return e.key == key && key != "" })
}

func (m *Model) syncSidebar() {
	s, f := &m.sidebar, &m.frame
	if s.filter.Text() != f.Sidebar.Filter { // by /search
		s.filter.Reset(f.Sidebar.Filter)
		if f.Sidebar.Filter != "" {
			m.focus = inSearch
		}
	}
	if s.listed != f.Sidebar {
		was := s.current().key
		s.listed, s.entries = f.Sidebar, entriesOf(f.Sidebar)
		if i := s.find(was); i >= 0 {
			s.at = i
		} else if s.at = min(s.at, len(s.entries)-1); s.current().key == "" {
			s.step(1)
		}
	}
	if s.reveal && f.Sidebar.Filter == "" {
		i := s.find("group " + string(f.Group))
		if f.Task != nil {
			i = max(i, s.find("task "+f.Task.ID))
		}
		s.at, s.free, s.reveal = max(i, 0), false, !f.Ready || f.Task != nil && f.Task.Pending
	}
	m.openFirstResult()
}

func entriesOf(list *contract.Sidebar) (entries []entry) {
	for i := range list.Groups {
		group := &list.Groups[i]
		heading := entry{key: "group " + string(group.Group), group: group}
		if list.Filter != "" {
			heading.key = "" // so that Enter opens the first match
		}
		entries = append(entries, heading)
		for j := range group.Rows {
			entries = append(entries, entry{key: "task " + group.Rows[j].ID, group: group, row: &group.Rows[j]})
		}
		if group.More {
			entries = append(entries, entry{key: "more " + string(group.Group), group: group, more: true})
		}
		entries = append(entries, entry{})
	}
	if len(list.Hits) > 0 {
		entries = append(entries, entry{text: "Messages"})
	}
	now := time.Now()
	for i := range list.Hits {
		hit := &list.Hits[i]
		if i == 0 || list.Hits[i-1].SessionID != hit.SessionID || list.Hits[i-1].Date(now) != hit.Date(now) {
			entries = append(entries, entry{hit: hit})
		}
		entries = append(entries, entry{key: "hit " + hit.SessionID + hit.MessageID, hit: hit})
	}
	if list.MoreHits {
		entries = append(entries, entry{key: "more hits", more: true})
	}
	switch {
	case len(entries) > 0:
		return entries
	case list.Searching:
		return []entry{{text: "Searching…"}}
	}
	return []entry{{text: "Nothing matches"}}
}

// step moves the cursor by some lines, and on to the nearest entry that takes it.
func (s *sidebar) step(lines int) {
	direction := max(min(lines, 1), -1)
	s.free, s.reveal = false, false
	to := max(min(s.at+lines, len(s.entries)-1), 0)
	for _, direction := range []int{direction, -direction} {
		for i := to; i >= 0 && i < len(s.entries); i += direction {
			if s.entries[i].key != "" {
				s.at = i
				return
			}
		}
	}
}

func (m *Model) drawSidebar(width, height int) []paint.Line {
	t, s := m.theme, &m.sidebar
	lines := []paint.Line{
		paint.Spread(t.Accent.With(t.Bold).Line(" Berth"), m.drawInboxMark(), width-1),
		m.drawFilter(width),
		nil,
	}
	foot := t.Muted.Line(" Open a project…").OnClick(func() { m.perform(contract.ActionOpen) })
	if width == m.size.X {
		foot = m.drawHints(m.hints(), width-1).Indent(1)
	}
	rows := max(height-sidebarHead-1, 0)
	s.top = max(min(s.top, len(s.entries)-rows), 0)
	if !s.free {
		s.top = scrolled(min(s.top, max(s.at-2, 0)), s.at, len(s.entries), max(rows, 1))
	}
	now := time.Now()
	for i := s.top; i < min(s.top+rows, len(s.entries)); i++ {
		e := s.entries[i]
		line := m.drawEntry(e, width, now).Fit(width)
		if e.key != "" {
			line = line.OnClick(func() { m.openEntry(e) })
		}
		if i == s.at && e.key != "" && (m.focus == inSidebar || m.focus == inSearch) {
			line = line.On(t.Selected)
		} else if m.isSelected(e.row) {
			line = line.On(t.Surface)
		}
		lines = append(lines, line)
	}
	return append(fill(lines, height-1), foot)
}

func (m *Model) isSelected(row *contract.Row) bool {
	return row != nil && m.frame.Task != nil && m.frame.Task.ID == row.ID
}

func (m *Model) drawInboxMark() paint.Line {
	if n := m.frame.Sidebar.Unread; n > 0 {
		return m.theme.Warn.Line(fmt.Sprintf("Inbox %d", n)).OnClick(m.command("inbox"))
	}
	return m.theme.Muted.Line("Inbox").OnClick(m.command("inbox"))
}

func (m *Model) drawFilter(width int) paint.Line {
	t, filter := m.theme, &m.sidebar.filter
	text, cursor := filter.View(t.Plain, width-6, 1)
	end := t.Muted.Line("× ").OnClick(m.clearSearch)
	if filter.Text() == "" {
		text[0], end = t.Muted.Line("Search"), t.Muted.Line("Ctrl+F ")
	}
	if m.focus == inSearch {
		m.placeCursor(cursor.Add(image.Pt(3, 1)))
	}
	return paint.Spread(paint.Join(t.Muted.Line(" / "), text[0]), end, width).OnClick(m.startSearch)
}

func (m *Model) drawEntry(e entry, width int, now time.Time) paint.Line {
	t, query := m.theme, strings.TrimSpace(m.frame.Sidebar.Filter)
	switch {
	case e.row != nil:
		return m.drawRow(e, width, now).Mark(query, t.Match)
	case e.more:
		return t.Muted.Line("   Show more…")
	case e.group != nil:
		return m.drawHeading(e.group, width)
	case e.hit != nil && e.key == "":
		return paint.Spread(t.Muted.Line(" "+oneLine(e.hit.SessionTitle)), t.Muted.Line(e.hit.Date(now)+" "), width)
	case e.hit != nil:
		return m.drawSnippet(e.hit.Snippet, query, width-4).Indent(3)
	}
	return t.Bold.Line(" " + e.text)
}

// drawSnippet drops as much of a snippet's start as keeps the match in sight.
func (m *Model) drawSnippet(snippet, query string, width int) paint.Line {
	t := m.theme
	snippet, query = oneLine(snippet), oneLine(query)
	line := t.Plain.Line(snippet).Mark(query, t.Match)
	before, _, found := strings.Cut(strings.ToLower(snippet), strings.ToLower(query))
	start := t.Plain.Line(before).Width()
	if skip := min(start-width/5, line.Width()-width+1); found && skip > 1 {
		line = paint.Join(t.Muted.Line("…"), line.Slice(skip, line.Width()))
	}
	return line.Clip(width)
}

func (m *Model) drawHeading(group *contract.SidebarGroup, width int) paint.Line {
	t := m.theme
	arrow, name := " ▾ ", t.Bold
	var end paint.Line
	if group.Folded {
		arrow, end = " ▸ ", paint.Line{m.drawMark(group.Status, group.Unread)}
	}
	if group.Missing {
		end = append(end, t.Bad.Text(" missing").OnClick(func() { m.relink(group.Group, group.Name) }))
	}
	if group.Pinned {
		end = append(end, t.Muted.Text(" ★"))
	}
	if group.Group == m.frame.Group && m.frame.Task == nil {
		name = name.With(t.Accent)
	}
	end = append(end, t.Accent.Text(" + ").OnClick(func() { m.newTask(group.Group) }))
	// A long name gives way before the place that tells it from its namesakes does.
	start, own := t.Muted.Line(arrow), group.Group.Name()
	place, room := name.Line(strings.TrimPrefix(group.Name, own)), width-start.Width()-end.Width()-1
	return paint.Spread(paint.Join(start, name.Line(own).Clip(max(room-place.Width(), room/3)), place), end, width)
}

func (m *Model) drawRow(e entry, width int, now time.Time) paint.Line {
	t, row := m.theme, e.row
	bar, title, end := paint.Gap(1), t.Plain, t.Muted.Text(row.UpdatedAt.Age(now)+" ")
	switch {
	case row.Archived:
		title, end = t.Muted, t.Muted.Text("arch ")
	case row.Pinned:
		end = t.Muted.Text("★ ")
	}
	if row.Unread {
		title = t.Bold
	}
	if m.isSelected(row) {
		bar, end = t.Accent.Text("▌"), end.OnClick(func() { m.entryMenu(e) })
	}
	return paint.Spread(paint.Line{bar, m.drawMark(row.Status, row.Unread), paint.Gap(1), title.Text(excerpt(row.Title))}, paint.Line{end}, width)
}

// drawMark tells the states apart by shape as well as by colour.
func (m *Model) drawMark(status contract.Status, unread bool) paint.Span {
	switch t := m.theme; {
	case status == contract.StatusWaiting:
		return t.Warn.Text("◆")
	case status == contract.StatusRunning:
		return t.Accent.Text("◐")
	case unread:
		return t.Good.Text("●")
	}
	return paint.Gap(1)
}

func (m *Model) projectMissing(group contract.Group) bool {
	return slices.ContainsFunc(m.frame.Sidebar.Groups, func(g contract.SidebarGroup) bool { return g.Group == group && g.Missing })
}
