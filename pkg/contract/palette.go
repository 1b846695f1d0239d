package contract

import (
	"maps"
	"slices"
	"strings"
	"time"
)

const paletteName = "palette"

func paletteCommand() Command {
	return Command{Name: paletteName, Help: "Find a command or a task", page: palettePage}
}

// A palette lists the commands, what can be done to the project, and the tasks of the whole store.
// An item's id is its kind, a space, and what it is about.
type palette struct {
	w    *Window
	page *page

	query string // the last that the host was to be asked about
	job   reload

	tasks   []Item // nil when out of date
	edition int
}

func palettePage(w *Window, _ *task) *page {
	p := &palette{w: w}
	p.page = &page{draw: p.draw, answer: p.answer}
	return p.page
}

func (p *palette) draw(f Frame) *Dialog {
	d := &Dialog{Kind: DialogList, Title: "Commands", Search: "Type a command or a task"}
	for _, c := range f.Commands() {
		item := Item{ID: "run " + c.Name, Label: "/" + c.Name, Detail: c.Help}
		if i := slices.IndexFunc(p.w.keys, func(key Item) bool { return key.ID == c.Name }); i >= 0 {
			item.State = p.w.keys[i].Label
		}
		if c.Name != paletteName {
			d.Items = append(d.Items, item)
		}
	}
	for _, g := range f.Sidebar.Groups {
		if g.Group == f.Group && g.Group != Temporary {
			for _, verb := range []string{either(g.Folded, "Unfold", "Fold"), either(g.Pinned, "Unpin", "Pin"), "Close"} {
				d.Items = append(d.Items, Item{ID: verb + " " + string(g.Group), Label: verb + " project", Detail: g.Name})
			}
		}
	}
	if query := strings.TrimSpace(p.page.query); query != p.query {
		p.query, p.tasks = query, nil
		p.w.bench.refresh(&p.job, p.findTasks)
	}
	if p.tasks == nil || p.edition != p.w.bench.edition {
		p.tasks, p.edition = p.listTasks(), p.w.bench.edition
	}
	d.Items = append(d.Items, p.tasks...)
	return d
}

// findTasks brings the tasks that match the query into the mirror, and one more than can be listed.
func (p *palette) findTasks() error {
	for _, params := range p.lists() {
		params.Limit, params.Drafts = maxMatches+1, true
		list, err := ask(p.w.bench, SessionList, params)
		p.w.bench.learnList(list)
		p.w.report("Search failed", err)
	}
	return nil // the next key tries again
}

// lists returns what to ask the host for. It knows a project only by [Group.Name], so one that
// the query names by what tells it from a namesake is asked for by itself, with the other words.
func (p *palette) lists() (lists []ListParams) {
	words := strings.Fields(strings.ToLower(p.query))
	if len(words) == 0 {
		return nil
	}
	for group, name := range p.w.names {
		place := strings.ToLower(strings.TrimPrefix(name, group.Name()))
		others := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(place, word) })
		if len(others) < len(words) {
			lists = append(lists, ListParams{Group: new(string(group)), Words: strings.Join(others, " ")})
		}
	}
	return append(lists, ListParams{Words: p.query})
}

// listTasks lists the mirror's tasks, newest first. Archived ones wait until something is typed.
func (p *palette) listTasks() []Item {
	items, now := []Item{}, time.Now()
	for _, t := range slices.SortedFunc(maps.Values(p.w.bench.tasks), newestFirst) {
		if t.known() && t.leaving == 0 && (!t.Archived || p.query != "") {
			state := either(t.Archived, "archived", t.UpdatedAt.Age(now))
			items = append(items, Item{ID: "open " + t.ID, Label: t.Title, Detail: p.w.nameOf(t.Group), State: state})
		}
	}
	return items
}

func (p *palette) answer(a DialogAnswer) (r reply) {
	switch verb, subject, _ := strings.Cut(a.Item, " "); verb {
	case "run":
		r.Command = subject
	case "open":
		r.SessionID = subject
	case "Fold", "Unfold":
		p.w.FoldGroup(Group(subject), verb == "Fold")
	case "Pin", "Unpin":
		p.w.PinProject(Group(subject), verb == "Pin")
	case "Close":
		p.w.CloseProject(Group(subject))
	}
	return r
}
