package contract

import "slices"

// A listing is how one window lists the tasks.
type listing struct {
	pages        map[Group]int // how often ShowMore was asked of each group
	showArchived bool
	archivals    []archival
	foldedTemp   bool // Temporary is no project, so the host keeps nothing about it

	search

	names        map[Group]string // of the groups, as of the last sidebar
	drawn        *Sidebar         // nil when out of date
	drawnEdition int
}

// ShowMore adds a page of rows to a group.
func (w *Window) ShowMore(group Group) {
	defer w.bench.lock()()
	if w.query() != "" {
		w.titlePages[group]++
		w.findTitles()
		return
	}
	if w.pages == nil {
		w.pages = map[Group]int{}
	}
	w.pages[group]++
	w.bench.fill(w.bench.group(group))
	w.redrawSidebar()
}

// ShowArchived says whether the sidebar lists archived tasks too.
func (w *Window) ShowArchived(show bool) {
	defer w.bench.lock()()
	w.setShowArchived(show)
}

func (w *Window) setShowArchived(show bool) {
	w.showArchived = show
	w.bench.fillAll()
	w.redrawSidebar()
}

func (w *Window) redrawSidebar() {
	w.drawn = nil
	w.wake()
}

func (w *Window) rowsOf(key Group) int { return sidebarPage * (1 + w.pages[key]) }

func (w *Window) sidebar() *Sidebar {
	b := w.bench
	if w.drawn != nil && w.drawnEdition == b.edition {
		return w.drawn
	}
	s := &Sidebar{Filter: w.filter, Hits: w.hits.Hits, MoreHits: w.hits.NextCursor != "", ShowArchived: w.showArchived}
	s.Searching = w.hitsOf != w.query() || w.titlesOf != w.query()
	w.nameGroups()
	for _, group := range w.headings() {
		if w.query() == "" {
			w.list(&group)
		} else if w.listMatches(&group); len(group.Rows) == 0 {
			continue
		}
		s.Groups = append(s.Groups, group)
	}
	s.Inbox, s.Unread = b.alerts()
	w.drawn, w.drawnEdition = s, b.edition
	return s
}

// headings lists the groups, with no rows. The window's own is there even if it is closed.
func (w *Window) headings() []SidebarGroup {
	var groups []SidebarGroup
	current := w.currentGroup()
	for _, p := range namesakesTogether(w.bench.projects) {
		if key := Group(p.Path); !p.Closed || key == current || w.query() != "" || w.bench.waitsIn(key) {
			groups = append(groups, SidebarGroup{Group: key, Name: w.nameOf(key), Pinned: p.Pinned, Folded: p.Folded, Missing: p.Missing})
		}
	}
	if current != Temporary && !slices.ContainsFunc(groups, func(g SidebarGroup) bool { return g.Group == current }) {
		groups = slices.Insert(groups, 0, SidebarGroup{Group: current, Name: w.nameOf(current)})
	}
	return append(groups, SidebarGroup{Group: Temporary, Name: Temporary.Name(), Folded: w.foldedTemp})
}

func (b *Workbench) waitsIn(key Group) bool {
	g := b.groups[key]
	return g != nil && slices.ContainsFunc(g.notable.tasks, (*task).waits)
}

func (w *Window) list(out *SidebarGroup) {
	b, g := w.bench, w.bench.group(out.Group)
	tasks, more := g.active.head(w.rowsOf(g.key))
	for _, t := range append(slices.Clip(g.notable.tasks), w.task) {
		if t != nil && t.known() && t.Group == g.key && (!t.Archived || t.waits()) && t.leaving == 0 && !slices.Contains(tasks, t) {
			tasks = append(tasks, t)
		}
	}
	slices.SortFunc(tasks, pinnedFirst)
	if w.showArchived {
		archived, moreArchived := g.archived.head(w.rowsOf(g.key))
		tasks, more = append(tasks, slices.DeleteFunc(archived, (*task).waits)...), more || moreArchived
	}
	out.Status = StatusIdle
	for _, t := range tasks {
		row := b.row(t)
		out.Unread = out.Unread || row.Unread
		if out.Status != StatusWaiting && row.Status != StatusIdle {
			out.Status = row.Status
		}
		if !out.Folded {
			out.Rows, out.More = append(out.Rows, row), more
		}
	}
}

func pinnedFirst(a, b *task) int {
	switch {
	case a.Pinned == b.Pinned:
		return newestFirst(a, b)
	case a.Pinned:
		return -1
	}
	return 1
}

func (b *Workbench) row(t *task) Row {
	return Row{Session: t.Session, Unread: b.unread[t.ID], Pending: !t.known()}
}
