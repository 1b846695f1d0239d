package contract

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// GroupOf returns the group of the project at an absolute path, normalised as the host
// does it: links resolved if it exists, cleaned, and with forward slashes.
func GroupOf(path string) Group {
	if path = strings.TrimSpace(path); path == "" {
		return Temporary
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return Group(filepath.ToSlash(filepath.Clean(path)))
}

// Name returns the last element of the group's path, or "Temporary".
func (g Group) Name() string {
	if g == Temporary {
		return "Temporary"
	}
	return filepath.Base(string(g))
}

// A group holds the known tasks of one [Group].
type group struct {
	key              Group
	active, archived taskList
	notable          taskList // the active tasks that are pinned or not idle, and all that wait
	creating         []*task  // oldest first
	// writes has a channel for each create and prompt in flight, closed at its end.
	writes map[chan struct{}]bool
}

// A taskList holds tasks, newest first, and is loaded a page at a time.
type taskList struct {
	tasks  []*task
	loaded bool
	// more is where loading stopped. Older tasks may be in the list, but with gaps.
	more *Cursor
	job  reload
}

func newestFirst(a, b *task) int {
	return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(b.ID, a.ID))
}

func (s *taskList) add(t *task) {
	i, _ := slices.BinarySearchFunc(s.tasks, t, newestFirst)
	s.tasks = slices.Insert(s.tasks, i, t)
}

func (s *taskList) remove(t *task) {
	if i, found := slices.BinarySearchFunc(s.tasks, t, newestFirst); found {
		s.tasks = slices.Delete(s.tasks, i, i+1)
	}
}

// head returns the first n tasks that are not leaving, as far as there is no gap, and
// whether there are more.
func (s *taskList) head(n int) (tasks []*task, more bool) {
	for _, t := range s.tasks {
		switch {
		case s.more != nil && t.UpdatedAt < s.more.UpdatedAt:
			return tasks, true
		case t.leaving > 0:
		case len(tasks) == n:
			return tasks, true
		default:
			tasks = append(tasks, t)
		}
	}
	return tasks, s.more != nil
}

// short says whether the host has some of the first n tasks that the list lacks.
func (s *taskList) short(n int) bool {
	tasks, more := s.head(n)
	return n > 0 && (!s.loaded || more && len(tasks) < n)
}

func (g *group) add(t *task) {
	if t.Archived {
		g.archived.add(t)
	} else {
		g.active.add(t)
	}
	if t.waits() || !t.Archived && (t.Pinned || t.Status != StatusIdle) {
		g.notable.add(t)
	}
}

func (g *group) remove(t *task) {
	g.active.remove(t)
	g.archived.remove(t)
	g.notable.remove(t)
	g.creating = slices.DeleteFunc(g.creating, func(other *task) bool { return other == t })
}

// beginWrite registers a create or a prompt, which later creates in the group wait for.
func (g *group) beginWrite() (end func()) {
	done := make(chan struct{})
	g.writes[done] = true
	return func() {
		delete(g.writes, done)
		close(done)
	}
}
