package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
)

// listKey handles the keys that the sidebar has while searching too.
func (m *Model) listKey(name string) bool {
	switch s, page := &m.sidebar, max(m.size.Y-sidebarHead-2, 1); name {
	case "up":
		s.step(-1)
	case "down":
		s.step(1)
	case "pgup":
		s.step(-page)
	case "pgdown":
		s.step(page)
	case "enter":
		m.openEntry(s.current())
	case "esc":
		m.clearSearch()
	default:
		return false
	}
	return true
}

func (m *Model) sidebarKey(name string) bool {
	switch s, e := &m.sidebar, m.sidebar.current(); name {
	case "k":
		s.step(-1)
	case "j":
		s.step(1)
	case "home", "g":
		s.step(-len(s.entries))
	case "end", "G":
		s.step(len(s.entries))
	case "left", "right":
		if e.group != nil {
			s.at = max(s.find("group "+string(e.group.Group)), 0)
			m.win.FoldGroup(e.group.Group, name == "left")
		}
	case "/":
		m.startSearch()
	case ".":
		m.entryMenu(e)
	default:
		return m.listKey(name) || press(m.entryChoices(e), name)
	}
	return true
}

func (m *Model) searchKey(name string, key tea.KeyPressMsg) {
	s := &m.sidebar
	// Until the search is done, the list is that of an earlier one. Only a row that the user went to is meant.
	s.opening = name == "enter" && m.frame.Sidebar.Searching && !s.picked
	switch {
	case s.opening:
	case m.listKey(name):
		s.picked = true
	default:
		s.filter.Key(key)
		m.filterChanged()
	}
}

// openFirstResult carries out an Enter that waited for the search, once that is done.
func (m *Model) openFirstResult() {
	s := &m.sidebar
	if s.opening = s.opening && m.focus == inSearch; s.opening && !m.frame.Sidebar.Searching {
		s.opening = false
		s.step(-len(s.entries))
		m.openEntry(s.current())
	}
}

func (m *Model) filterChanged() {
	if s := &m.sidebar; s.filter.Text() != m.frame.Sidebar.Filter {
		s.at, s.top, s.entries, s.opening, s.picked = 0, 0, nil, false, false
		m.win.SetFilter(s.filter.Text())
	}
}

func (m *Model) startSearch() { m.focus = inSearch }

func (m *Model) clearSearch() {
	m.focus, m.sidebar.reveal = inComposer, true
	m.win.SetFilter("")
}

func (m *Model) toggleSidebar() {
	switch s := &m.sidebar; {
	case s.width > 0:
		s.hidden, m.focus = m.size.X >= narrow, inComposer
	case m.size.X < narrow:
		m.focus = inSidebar
	default:
		s.hidden = false
	}
}

func (m *Model) openEntry(e entry) {
	switch {
	case e.key == "":
	case e.row != nil:
		m.focus = inComposer
		m.win.Select(e.row.ID)
	case e.hit != nil:
		m.focus = inComposer
		m.win.Jump(*e.hit)
	case e.more:
		m.sidebar.entries[m.sidebar.at].key = "" // the cursor stays, on the first new row
		if e.group == nil {
			m.win.ShowMoreHits()
		} else {
			m.win.ShowMore(e.group.Group)
		}
	default:
		m.win.FoldGroup(e.group.Group, !e.group.Folded)
	}
}

// stepTask goes to the row above or below the selected one.
func (m *Model) stepTask(step int) {
	entries := m.sidebar.entries
	at := slices.IndexFunc(entries, func(e entry) bool { return m.isSelected(e.row) })
	if at < 0 {
		at = m.sidebar.find("group " + string(m.frame.Group))
	}
	for at += step; at >= 0 && at < len(entries); at += step {
		if row := entries[at].row; row != nil {
			m.win.Select(row.ID)
			return
		}
	}
}

func (m *Model) entryMenu(e entry) {
	if e.row != nil {
		m.menu(excerpt(e.row.Title), m.entryChoices(e))
	} else if e.group != nil {
		m.menu(e.group.Name, m.entryChoices(e))
	}
}

// entryChoices binds no letter to what cannot be taken back.
func (m *Model) entryChoices(e entry) []choice {
	if e.group == nil {
		return nil
	}
	group := e.group
	choices := []choice{{key: "n", label: "New task", do: func() { m.newTask(group.Group) }}}
	if row := e.row; row != nil {
		choices = append(choices,
			choice{key: "r", label: "Rename", do: func() { m.win.OpenTaskDialog(row.ID, "rename") }},
			choice{key: "p", label: either(row.Pinned, "Unpin", "Pin"), do: func() { m.win.Pin(row.ID, !row.Pinned) }},
			choice{key: "a", label: either(row.Archived, "Restore", "Archive"), do: func() { m.win.Archive(row.ID, !row.Archived) }},
			choice{key: "ctrl+d", label: "Delete", do: func() { m.win.OpenTaskDialog(row.ID, "delete") }})
	} else {
		choices = append(choices, m.projectChoices(group)...)
	}
	shown := m.frame.Sidebar.ShowArchived
	return append(choices,
		choice{key: "v", label: either(shown, "Hide archived", "Show archived"), do: func() { m.win.ShowArchived(!shown) }},
		choice{key: "o", label: "Open a project", do: func() { m.perform(contract.ActionOpen) }},
		choice{key: "i", label: "Inbox", do: m.command("inbox")})
}

func (m *Model) projectChoices(g *contract.SidebarGroup) []choice {
	fold := choice{key: "f", label: either(g.Folded, "Unfold", "Fold"), do: func() { m.win.FoldGroup(g.Group, !g.Folded) }}
	if g.Group == contract.Temporary {
		return []choice{fold}
	}
	return []choice{
		fold,
		{key: "p", label: either(g.Pinned, "Unpin", "Pin"), do: func() { m.win.PinProject(g.Group, !g.Pinned) }},
		{key: "l", label: "Relink", do: func() { m.relink(g.Group, g.Name) }},
		{key: "x", label: "Close", do: func() { m.win.CloseProject(g.Group) }},
	}
}

func (m *Model) relink(group contract.Group, name string) {
	m.pickFolder("Where is "+name+" now?", group, func(path string) { m.win.RelinkProject(group, path) })
}
