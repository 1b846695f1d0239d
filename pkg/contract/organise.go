package contract

import "strings"

// Rename gives a task a title, which no prompt then replaces. A blank one is ignored.
func (w *Window) Rename(id, title string) {
	defer w.bench.lock()()
	w.rename(w.bench.tasks[id], title)
}

func (w *Window) rename(t *task, title string) {
	if title = strings.TrimSpace(title); title == "" {
		return
	}
	w.write(t, "The task was not renamed", func(id string) error {
		result, err := ask(w.bench, SessionRename, RenameParams{id, title})
		if s := result.Session; s != nil {
			w.bench.learn(*s, s.Version)
		}
		return err
	})
}

// Pin keeps a task at the top of its group, or lets it go.
func (w *Window) Pin(id string, pinned bool) {
	defer w.bench.lock()()
	w.pin(w.bench.tasks[id], pinned)
}

func (w *Window) pin(t *task, pinned bool) {
	w.write(t, "The task was not changed", func(id string) error {
		_, err := w.update(UpdateParams{ID: id, Pinned: &pinned})
		return err
	})
}

// Delete removes a task, with its draft, for good. The renderer asks the user first.
func (w *Window) Delete(id string) {
	b := w.bench
	defer b.lock()()
	w.remove(b.tasks[id], "The task was not deleted", func(id string) error {
		result, err := ask(b, SessionDelete, ByID{id})
		if err == nil {
			b.forget(Deletion{id, result.Version})
		}
		if result.WorktreeNote != "" {
			w.say(&Note{Text: result.WorktreeNote})
		}
		return err
	})
}

// remove passes t over, in the sidebar and in the rule, until the host has answered call.
func (w *Window) remove(t *task, failed string, call func(id string) error) {
	b := w.bench
	if t == nil {
		return
	}
	if w.task == t {
		w.show(nil, t.Group)
	}
	t.leaving++
	w.write(t, failed, func(id string) error {
		defer b.changed()
		defer func() { t.leaving-- }()
		return call(id)
	})
	b.fill(b.group(t.Group))
	b.changed()
}

func (w *Window) update(params UpdateParams) (SessionResult, error) {
	result, err := ask(w.bench, SessionUpdate, params)
	if err == nil {
		w.bench.learn(result.Session, result.Session.Version)
	}
	return result, err
}

// Fork copies the selected task up to and including a message, or all of it if the id is
// empty, and shows the copy.
func (w *Window) Fork(messageID string) {
	defer w.bench.lock()()
	w.fork(messageID)
}

func (w *Window) fork(messageID string) {
	b, view := w.bench, w.view
	w.write(w.task, "The task was not forked", func(id string) error {
		result, err := ask(b, SessionFork, ForkParams{SessionID: id, ThroughMessageID: messageID, MessageLimit: 1})
		if result.Session == nil {
			return err
		}
		if t := b.learn(result.Session.Session, result.Session.Version); t != nil && w.view == view {
			w.show(t, t.Group)
		}
		return nil
	})
}
