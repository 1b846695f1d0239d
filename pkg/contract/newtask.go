package contract

import (
	"maps"
	"slices"

	"github.com/google/uuid"
)

// NewTask shows the group's slot, and creates one if there is none. The next frame has
// the empty destination, whatever the host is doing. From the home, the text comes along.
func (w *Window) NewTask(group Group) {
	defer w.bench.lock()()
	w.newTask(group)
}

func (w *Window) newTask(group Group) {
	w.setFilter("") // or the sidebar would hide the task
	b := w.bench
	g := b.group(b.normal(group))
	verdict, slot, sure := b.decide(g, g.creating, w.task)
	switch verdict {
	case Stay:
	case Reuse:
		w.enter(slot)
	case Create:
		w.enter(w.create(g, uuid.NewString(), !sure))
	}
}

// A Destination is what a press of New Task would show.
type Destination struct {
	// Stay says that the press would change nothing.
	Stay bool
	// Draft is the destination's own. On the home, the home's text would follow it.
	Draft Composer
}

// PeekNewTask says what [Window.NewTask] would show now, for a renderer whose screen is a
// hop away and must reveal it before it can ask.
func (w *Window) PeekNewTask(group Group) Destination {
	b := w.bench
	defer b.lock()()
	g := b.group(b.normal(group))
	verdict, slot, _ := b.decide(g, g.creating, w.task)
	if slot == nil {
		return Destination{}
	}
	return Destination{Stay: verdict == Stay, Draft: slot.draft.frame()}
}

// decide applies the rule to what is in memory. It is not sure of a verdict to create
// while the group's latest session may be one that has not been listed yet.
func (b *Workbench) decide(g *group, creating []*task, selected *task) (verdict Verdict, slot *task, sure bool) {
	var candidates []Candidate
	if sure = !g.active.short(1); sure {
		latest, _ := g.active.head(1)
		creating = append(latest, creating...)
	}
	for _, t := range creating {
		candidates = append(candidates, t.candidate())
	}
	var selectedID string
	if selected != nil {
		selectedID = selected.ID
	}
	verdict, id := Decide(candidates, selectedID)
	return verdict, b.tasks[id], sure
}

// enter selects t. What the home had, text and choices, moves into it.
func (w *Window) enter(t *task) {
	b, fromHome := w.bench, w.task == nil
	w.show(t, t.Group)
	if !fromHome {
		return
	}
	if !w.home.empty() {
		t.draft.add(w.home.take())
		b.draftEdited(t)
	}
	if w.homeChoices != (Choices{}) {
		w.choose(t, w.homeChoices)
		w.homeChoices = Choices{}
	}
}

// create returns a task that the host is yet to store. With recheck, the rule is applied
// again once the group's latest session is known.
func (w *Window) create(g *group, id string, recheck bool) *task {
	b := w.bench
	t := &task{creating: true, draft: draft{loaded: true}}
	t.Session = Session{ID: id, Title: DefaultTitle, Group: g.key, Status: StatusIdle}
	b.tasks[t.ID] = t
	g.creating = append(g.creating, t)

	// Going after the group's earlier creates and prompts makes this session the latest.
	earlier := slices.Collect(maps.Keys(g.writes))
	end := g.beginWrite()
	b.enqueue(t, func(*task) {
		defer end()
		if err := b.store(t, earlier, recheck); err != nil && t.creating && !t.gone {
			b.abandon(t, w, failure("The task could not be created", err))
		}
	})
	return t
}

func (b *Workbench) store(t *task, earlier []chan struct{}, recheck bool) error {
	for _, done := range earlier {
		if err := b.await(done); err != nil {
			return err
		}
	}
	if recheck {
		slot, err := b.findSlot(b.group(t.Group))
		if err != nil {
			return err
		}
		if slot != nil && t.leaving == 0 {
			b.becomeSlot(t, slot)
			return nil
		}
	}
	choices := t.chosen.over(b.startingChoices(t.Group))
	result, err := ask(b, SessionCreate, CreateParams{ID: t.ID, ProjectPath: string(t.Group), Choices: choices})
	if err == nil {
		b.learn(result.Session, result.Session.Version)
	}
	return err
}

func (b *Workbench) findSlot(g *group) (*task, error) {
	if err := b.await(b.listed); err != nil {
		return nil, err
	}
	if err := b.loadTaskList(g, &g.active, 1); err != nil {
		return nil, err
	}
	_, slot, _ := b.decide(g, nil, nil)
	return slot, nil
}

// becomeSlot moves all that was typed, chosen and sent for t onto the slot.
func (b *Workbench) becomeSlot(t, slot *task) {
	t.gone = true
	delete(b.tasks, t.ID)
	b.group(t.Group).remove(t)

	slot.submitted = append(slot.submitted, t.submitted...)
	slot.sending = append(slot.sending, t.sending...)
	slot.chosen = t.chosen.over(slot.chosen)
	slot.choosing += t.choosing
	for _, j := range t.jobs {
		b.enqueue(slot, j)
	}
	t.jobs = nil
	if !t.draft.empty() {
		slot.draft.add(t.draft.take())
		b.draftEdited(slot)
	}
	for _, w := range b.showing(t) {
		w.task = slot
	}
	b.changed()
}
