package contract

const (
	// sidebarPage is how many rows of a group a sidebar starts with, and adds at a time.
	sidebarPage = 20
	// listPage leaves some tasks in hand, so that archiving a row needs no call to fill the gap.
	listPage = sidebarPage + 10
)

// A mirror is the part of the host's session list that the windows need.
type mirror struct {
	tasks   map[string]*task
	groups  map[Group]*group
	deleted map[string]int64 // the store's version at each deletion
	// floor is the store's version at the last full list. What that list left out, an
	// older reply or event must not bring back.
	floor   int64
	listJob reload
}

func newMirror() mirror {
	return mirror{tasks: map[string]*task{}, groups: map[Group]*group{}, deleted: map[string]int64{}}
}

func (b *Workbench) group(key Group) *group {
	g := b.groups[key]
	if g == nil {
		g = &group{key: key, writes: map[chan struct{}]bool{}}
		g.active.loaded = b.ready // the full list would have named it if it had tasks
		b.groups[key] = g
	}
	return g
}

// normal returns the group that a renderer means, however it spelt the path.
func (b *Workbench) normal(key Group) Group {
	if b.groups[key] != nil {
		return key
	}
	return GroupOf(string(key))
}

// learn takes in a summary that was current at the store's version asOf, unless a newer
// one is known. It returns nil for a session that is gone.
func (b *Workbench) learn(s Session, asOf int64) *task {
	t := b.tasks[s.ID]
	switch {
	case s.Version <= b.deleted[s.ID], t == nil && asOf < b.floor:
		return t
	case t == nil:
		t = &task{}
		b.tasks[s.ID] = t
	case s.Version <= t.Version:
		return t
	default:
		if !t.known() && asOf < b.floor {
			b.verify(t) // the list could not speak for a task that was not known then
		}
		b.group(t.Group).remove(t)
	}
	t.Session, t.creating = s, false
	b.group(s.Group).add(t)
	b.changed()
	return t
}

func (b *Workbench) learnList(list ListResult) {
	drafts := map[string]Draft{}
	for _, d := range list.Drafts {
		drafts[d.SessionID] = d
	}
	for _, s := range list.Sessions {
		b.learn(s, list.Version)
		b.learnDraft(draftAsOf(s.ID, drafts[s.ID], list.Version))
	}
}

func (b *Workbench) hearSession(s Session) {
	before := StatusIdle
	if t := b.tasks[s.ID]; t != nil {
		before = t.Status
	}
	t := b.learn(s, s.Version)
	if t == nil {
		return
	}
	b.searchAgain()
	t.aheadOfSummary = false
	if t.Status == StatusWaiting && before != StatusWaiting {
		b.raise(waitingAlert(t))
	}
	if t.MessageCount == 0 && !t.draft.loaded {
		// It may be a slot, whose draft the first frame must show.
		b.enqueue(t, func(t *task) { _ = b.loadDraft(t) }) // a save tries again, and reports
	}
	for _, w := range b.showing(t) {
		w.log.compare(w, s)
	}
	b.fill(b.group(t.Group))
}

func (b *Workbench) hearAgent(update AgentUpdate) {
	t := b.tasks[update.SessionID]
	if t == nil {
		return
	}
	if kind := update.Event.Type; kind == ChangeTurnStarted || kind == ChangeMessage && t.MessageCount == 0 {
		t.aheadOfSummary = true
	}
	for _, w := range b.showing(t) {
		w.log.hear(w, update)
	}
}

// forget drops a deleted session. A window that shows it goes home with the text being typed.
func (b *Workbench) forget(d Deletion) {
	b.deleted[d.ID] = max(b.deleted[d.ID], d.Version)
	b.searchAgain()
	if t := b.tasks[d.ID]; t != nil && t.Version <= d.Version {
		b.abandon(t, nil, &Note{Text: "That task has been deleted."})
		b.fill(b.group(t.Group))
	}
}

// abandon drops t. Its draft goes to the home of each window that shows it, or else to
// that of asker, if there is one. So do its choices, if it was never stored.
func (b *Workbench) abandon(t *task, asker *Window, why *Note) {
	t.gone = true
	delete(b.tasks, t.ID)
	b.group(t.Group).remove(t)
	windows := b.showing(t)
	for _, w := range windows {
		w.show(nil, w.currentGroup())
	}
	if len(windows) == 0 && asker != nil {
		windows = []*Window{asker}
	}
	for _, w := range windows {
		w.homeComposer().add(t.draft.composer)
		if t.creating {
			w.homeChoices = w.homeChoices.over(t.chosen)
		}
		w.say(why)
	}
	b.changed()
}

// resync loads again all that events would have kept current.
func (b *Workbench) resync() {
	b.refresh(&b.listJob, b.loadList)
	b.refresh(&b.projectsJob, b.loadProjects)
	b.refresh(&b.providersJob, b.loadProviders)
	b.refresh(&b.settingsJob, b.loadSettings)
	b.refresh(&b.inboxJob, b.loadInbox)
	for _, w := range b.windows {
		if w.task != nil && !w.task.creating {
			w.log.reload(w)
		}
	}
}

func (b *Workbench) loadList() error {
	list, err := ask(b, SessionList, ListParams{PerGroup: true, Archived: new(false), Limit: listPage, Drafts: true})
	if err != nil {
		b.setOffline(err)
		return err
	}
	b.learnList(list)
	b.dropUnlisted(list)
	b.floor, b.offline = list.Version, ""
	for _, g := range b.groups {
		g.active.loaded, g.active.more = true, nil
		g.archived.loaded, g.archived.more = false, nil
	}
	for _, cursor := range list.More {
		b.group(cursor.Group).active.more = &cursor
	}
	if !b.ready {
		b.ready = true
		close(b.listed)
	}
	for _, w := range b.windows {
		if w.task != nil {
			w.log.compare(w, w.task.Session)
		}
		w.findHits()
		w.findTitles()
	}
	b.fillAll()
	b.changed()
	return nil
}

// dropUnlisted removes the tasks that a full list did not vouch for: each is either past
// its group's first page or was deleted unheard. Those in use are asked about instead.
func (b *Workbench) dropUnlisted(list ListResult) {
	listed := map[string]bool{}
	for _, s := range list.Sessions {
		listed[s.ID] = true
	}
	for id, t := range b.tasks {
		t.aheadOfSummary = false
		switch {
		case listed[id] || !t.known() || t.Version > list.Version:
		case t.draining || t.draft.typing() || len(b.showing(t)) > 0:
			b.verify(t)
		default:
			b.group(t.Group).remove(t)
			delete(b.tasks, id)
		}
	}
}

// verify asks whether a task still exists.
func (b *Workbench) verify(t *task) {
	b.refresh(&t.verifyJob, func() (err error) {
		if !t.gone {
			_, err = b.get(t, GetParams{MessageLimit: 1})
		}
		return err
	})
}

// get reads part of a transcript, and takes in the summary and the draft that come with it.
func (b *Workbench) get(t *task, params GetParams) (*SessionDetail, error) {
	params.ID = t.ID
	result, err := ask(b, SessionGet, params)
	detail := result.Session
	switch {
	case err != nil:
		return nil, err
	case detail == nil && !t.gone && !t.known() && b.deleted[t.ID] == 0:
		why := CodeNotFound.Errorf("There is no task with the id %.80q. Check the address, or search for its title.", t.ID)
		b.abandon(t, nil, &Note{Text: why.Message, IsError: true})
		return nil, why
	case detail == nil:
		b.forget(Deletion{t.ID, t.Version})
		return nil, CodeNotFound.Errorf("That task no longer exists.")
	}
	b.learn(detail.Session, detail.Version)
	if detail.Draft != nil {
		b.learnDraft(*detail.Draft)
	}
	t.draft.loaded = true
	return detail, nil
}

func (b *Workbench) fillAll() {
	for _, g := range b.groups {
		b.fill(g)
	}
}

// fill loads as many of a group's tasks as any window shows.
func (b *Workbench) fill(g *group) {
	if !b.ready {
		return
	}
	for _, s := range []*taskList{&g.active, &g.archived} {
		if s.short(b.wanted(g, s)) {
			b.refresh(&s.job, func() error { return b.loadTaskList(g, s, b.wanted(g, s)) })
		}
	}
}

func (b *Workbench) wanted(g *group, s *taskList) (n int) {
	for _, w := range b.windows {
		if s == &g.active || w.showArchived {
			n = max(n, w.rowsOf(g.key))
		}
	}
	return n
}

// loadTaskList loads pages until the first n tasks of s are known.
func (b *Workbench) loadTaskList(g *group, s *taskList, n int) error {
	for s.short(n) {
		from, floor := s.more, b.floor
		params := ListParams{Group: new(string(g.key)), Archived: new(s == &g.archived), Limit: listPage, Drafts: true}
		if from != nil {
			params.Cursor = from.Cursor
		}
		list, err := ask(b, SessionList, params)
		if err != nil {
			return err
		}
		b.learnList(list)
		if s.more == from && b.floor == floor { // else another load has overtaken this one
			s.loaded, s.more = true, nil
			if len(list.More) > 0 {
				s.more = &list.More[0]
			}
		}
		b.changed()
	}
	return nil
}
