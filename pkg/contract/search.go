package contract

import (
	"context"
	"slices"
	"strings"
	"time"
)

// hitPage is how many hits a search starts with, and adds at a time.
const hitPage = 50

// Search returns the newest hits for a query, up to any limit, by following the pages of [SearchQuery].
func Search(ctx context.Context, host Caller, query string, limit int) (found SearchResult, err error) {
	for {
		page, err := SearchQuery.Call(ctx, host, SearchParams{Query: query, Limit: new(limit - len(found.Hits)), Cursor: found.NextCursor})
		if err != nil {
			return SearchResult{}, err
		}
		found.Hits, found.NextCursor = append(found.Hits, page.Hits...), page.NextCursor
		if found.NextCursor == "" || len(found.Hits) >= limit {
			return found, nil
		}
	}
}

// Date says when the message was written, as briefly as is clear at the time now.
func (h Hit) Date(now time.Time) string {
	at := h.CreatedAt.Time().In(now.Location())
	switch {
	case at.Year() != now.Year():
		return at.Format("2 Jan 2006")
	case at.YearDay() != now.YearDay():
		return at.Format("2 Jan")
	}
	return at.Format("15:04")
}

// A search is a window's filter, and what it has found.
type search struct {
	filter string

	hits     SearchResult
	hitPages int // how often more were asked for
	hitsJob  reload

	titlePages map[Group]int  // how often more were asked of each group
	moreTitles map[Group]bool // the groups in which the host has more titles that match
	titlesJob  reload

	// The queries that the two jobs last answered.
	hitsOf, titlesOf string
}

// SetFilter keeps the rows whose title contains text, archived or not, and searches the
// messages for it. Call it on every key: only the last search is waited for. The results
// follow what happens to their tasks.
func (w *Window) SetFilter(text string) {
	defer w.bench.lock()()
	w.setFilter(text)
}

func (w *Window) setFilter(text string) {
	before := w.query()
	if w.filter == text {
		return
	}
	if w.filter = text; w.query() != before {
		w.hitPages, w.titlePages, w.moreTitles = 0, map[Group]int{}, map[Group]bool{}
		w.hitsOf, w.titlesOf = "", ""
		w.findHits()
		w.findTitles()
	}
	if w.query() == "" {
		w.hits = SearchResult{}
	}
	w.redrawSidebar()
}

// ShowMoreHits adds a page of older hits to the sidebar.
func (w *Window) ShowMoreHits() {
	defer w.bench.lock()()
	w.hitPages++
	w.findHits()
}

func (w *Window) query() string { return strings.TrimSpace(w.filter) }

// searchAgain brings the hits of every window up to date after a change to a task.
func (b *Workbench) searchAgain() {
	for _, w := range b.windows {
		w.findHits()
	}
}

// find runs one part of the search, and notes in answered the query that it is done for.
func (w *Window) find(job *reload, answered *string, part func(query string) error) {
	if w.query() == "" {
		return
	}
	w.bench.refresh(job, func() error {
		if query := w.query(); query != "" {
			if err := part(query); w.query() == query {
				*answered = query
				w.report("Search failed", err)
				w.redrawSidebar()
			}
		}
		return nil // the next key tries again
	})
}

// findHits reads every page that is shown, so that none keeps an old title or a message that is gone.
func (w *Window) findHits() {
	b := w.bench
	w.find(&w.hitsJob, &w.hitsOf, func(query string) (err error) {
		var found SearchResult
		limit := hitPage * (1 + w.hitPages)
		if b.unlocked(func() { found, err = Search(b.ctx, b.host, query, limit) }); w.query() == query {
			w.hits = found
		}
		return err
	})
}

// findTitles brings into the mirror as many matching tasks of each group as are to be shown.
// Events keep those current.
func (w *Window) findTitles() {
	w.find(&w.titlesJob, &w.titlesOf, func(query string) error {
		lists := []ListParams{{PerGroup: true, Limit: sidebarPage}}
		for group := range w.titlePages {
			lists = append(lists, ListParams{Group: new(string(group)), Limit: w.matchesOf(group)})
		}
		more := map[Group]bool{}
		for _, params := range lists {
			params.Query, params.Drafts = query, true
			list, err := ask(w.bench, SessionList, params)
			if err != nil || w.query() != query {
				return err
			}
			w.bench.learnList(list)
			if params.Group != nil {
				delete(more, Group(*params.Group))
			}
			for _, cursor := range list.More {
				more[cursor.Group] = true
			}
		}
		w.moreTitles = more
		return nil
	})
}

func (w *Window) matchesOf(key Group) int { return sidebarPage * (1 + w.titlePages[key]) }

// listMatches fills a group with the tasks whose title matches, newest first, as the host lists them.
func (w *Window) listMatches(out *SidebarGroup) {
	g, query := w.bench.group(out.Group), strings.Map(foldRune, w.query())
	tasks := slices.DeleteFunc(slices.Concat(g.active.tasks, g.archived.tasks), func(t *task) bool {
		return t.leaving > 0 || !strings.Contains(strings.Map(foldRune, t.Title), query)
	})
	slices.SortFunc(tasks, newestFirst)
	shown := min(len(tasks), w.matchesOf(g.key))
	out.Folded, out.Status, out.More = false, StatusIdle, shown < len(tasks) || w.moreTitles[g.key]
	for _, t := range tasks[:shown] {
		out.Rows = append(out.Rows, w.bench.row(t))
	}
}
