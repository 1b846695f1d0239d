package contract

// The ways in which a window calls the host without waiting for it.

// inform makes a call whose effect comes back as an event. If it fails, that is noted.
func inform[P, R any](w *Window, failed string, method Method[P, R], params P) {
	defer w.bench.lock()()
	w.bench.spawn(func() {
		_, err := ask(w.bench, method, params)
		w.report(failed, err)
	})
}

// write queues a call among a task's writes. If it fails, that is noted.
func (w *Window) write(t *task, failed string, call func(id string) error) {
	if t == nil {
		return
	}
	w.bench.enqueue(t, func(t *task) {
		if !t.gone {
			w.report(failed, call(t.ID))
		}
	})
}

// callOnTask queues a call about the selected task, whose effect comes back as events.
func callOnTask[P, R any](w *Window, failed string, method Method[P, R], params func(id string) P) {
	w.say(nil)
	w.write(w.task, failed, func(id string) error {
		_, err := ask(w.bench, method, params(id))
		return err
	})
}

func bySession(id string) BySession { return BySession{id} }

// sendText queues a call about the selected task that carries text which the user typed, if
// any. Text that does not arrive goes to the composer.
func (w *Window) sendText(text string, call func(id string) error) {
	if w.task == nil && text != "" { // the task went while the text was being typed
		w.home.putBack(composer{text: text})
		w.report("Not sent, and kept on the home", errTaskGone)
	}
	if w.task == nil {
		return
	}
	w.say(nil)
	answered := w.bench.keepUntilAnswered(text)
	w.bench.enqueue(w.task, func(t *task) {
		defer answered()
		if err := call(t.ID); text == "" {
			w.report("Not sent", err)
		} else if err != nil {
			w.takeBack(t, "", composer{text: text}, err)
			w.bench.draftEdited(t)
		}
	})
}
