package contract

import "slices"

// messagePage is how many messages are read at a time.
const messagePage = 50

// paging is how a transcript stands against the host's.
type paging struct {
	loading bool  // nothing has been read yet
	seq     int64 // that of the last event applied, or 0 for none
	version int64 // the summary's, when the transcript was last read
	reads   int   // numbers the reads, so that one overtaken by a newer is dropped
	// While a read is in flight, events wait in held, to be applied on top of it.
	reading bool
	held    []AgentUpdate

	whenLoaded func() // runs a command that came before the first page, if there was one
}

// LoadOlder adds the page before the first loaded message.
func (w *Window) LoadOlder() {
	defer w.bench.lock()()
	if l := w.log; l.start > 0 && !l.reading {
		l.read(w, GetParams{MessageLimit: messagePage, MessageBefore: new(l.start)}, true)
	}
}

// LoadNewer adds the page after the last loaded message, which a jump may have left out.
func (w *Window) LoadNewer() {
	defer w.bench.lock()()
	if l := w.log; l.detached() && !l.reading {
		l.read(w, GetParams{MessageLimit: messagePage, MessageBefore: new(min(l.total, l.start+len(l.messages)+messagePage))}, true)
	}
}

// LoadLatest goes back to the end of the transcript after a jump.
func (w *Window) LoadLatest() {
	defer w.bench.lock()()
	if w.log.detached() {
		w.log.goToEnd(w)
	}
}

// Jump shows the message of a search hit, with those around it.
func (w *Window) Jump(hit Hit) {
	defer w.bench.lock()()
	w.jump(hit.SessionID, hit.MessageID, w.query())
}

func (w *Window) jump(sessionID, messageID, find string) {
	w.open(sessionID)
	w.view++
	w.log = &transcript{focus: messageID, find: find, paging: paging{loading: true}}
	w.log.read(w, GetParams{MessageLimit: messagePage, Around: messageID}, false)
	w.wake()
}

func (l *transcript) leaveHit() { l.focus, l.find, l.drawn = "", "", nil }

// checkHit leaves a hit whose message is not among those just read, as after a rewind.
// That needs a word only if the window was on its way there.
func (l *transcript) checkHit(w *Window, sought bool) {
	if l.focus == "" || slices.ContainsFunc(l.messages, func(m *Message) bool { return m.ID == l.focus }) {
		return
	}
	if l.leaveHit(); sought {
		w.say(&Note{Text: "This task no longer has that message, so its end is shown.", IsError: true})
	}
}

// open starts the transcript of a task that was just selected. An empty one needs no call.
func (l *transcript) open(w *Window) {
	t := w.task
	l.expected = slices.Clone(t.sending)
	if !t.creating && (!t.known() || t.MessageCount > 0 || t.active()) {
		l.loading = true
		l.reload(w)
	}
}

func (l *transcript) goToEnd(w *Window) {
	w.view++
	l.leaveHit()
	l.read(w, GetParams{MessageLimit: messagePage}, false)
}

// reload reads again what is loaded.
func (l *transcript) reload(w *Window) {
	const most = 20 * messagePage
	params := GetParams{MessageLimit: min(max(len(l.messages), messagePage), most)}
	if l.loading {
		params.Around = l.focus
	} else if l.detached() {
		params.MessageBefore = new(l.start + len(l.messages))
	}
	l.read(w, params, false)
}

// read asks for a window of messages, to add to those loaded or to replace them.
func (l *transcript) read(w *Window, params GetParams, extend bool) {
	b, t := w.bench, w.task
	l.reads++
	l.reading, l.held, params.Find = true, nil, l.find
	this, unanswered := l.reads, slices.Clone(t.sending)
	acknowledged := slices.DeleteFunc(slices.Clone(l.expected), func(m *Message) bool { return slices.Contains(unanswered, m) })
	b.spawn(func() {
		detail, err := b.get(t, params)
		if w.log != l || l.reads != this {
			return
		}
		if err != nil {
			l.retry(w, params, extend, err)
			return
		}
		held := l.held
		l.reading, l.held = false, nil
		if extend {
			l.extend(w, detail, held)
		} else {
			for _, prompt := range acknowledged {
				l.settle(prompt.ID)
			}
			l.replace(detail)
			l.checkHit(w, params.Around != "")
			l.replay(w, held)
		}
		if run := l.whenLoaded; run != nil {
			l.whenLoaded = nil
			run()
		}
		w.wake()
	})
}

// retry reports a read that failed, and makes it again soon. The events held meanwhile are
// dropped then, so in place of a page to add, it reads all that is loaded.
func (l *transcript) retry(w *Window, params GetParams, extend bool, why error) {
	failed, note := l.reads, failure("The task could not be read", why)
	w.say(note)
	w.bench.after(retryDelay, func() {
		if w.log != l || l.reads != failed {
			return
		}
		if w.note == note {
			w.note = nil
		}
		if extend {
			l.reload(w)
		} else {
			l.read(w, params, false)
		}
	})
}

func (l *transcript) replace(detail *SessionDetail) {
	l.loading, l.drawn = false, nil
	l.seq, l.version = detail.Live.Seq, detail.Version
	l.start, l.total, l.compactions = detail.MessageStart, detail.MessageCount, detail.Compactions
	l.turnID, l.since, l.rows, l.messages = detail.Live.TurnID, detail.Live.Since, nil, nil
	for i := range detail.Messages {
		l.messages = append(l.messages, &detail.Messages[i])
		l.settle(detail.Messages[i].ID)
	}
	for _, row := range detail.Live.Rows {
		l.openRow(row)
	}
	l.setActivity(detail.Live.Activity)
}

// extend joins a page to the loaded messages. The events held meanwhile go on top; if
// one of them is a rewrite, which the page may or may not reflect, all is read again.
func (l *transcript) extend(w *Window, detail *SessionDetail, held []AgentUpdate) {
	var older []*Message
	for i := range detail.Messages {
		switch index := detail.MessageStart + i; {
		case index < l.start:
			older = append(older, &detail.Messages[i])
		case index == l.start+len(l.messages) && index < l.total:
			l.messages = append(l.messages, &detail.Messages[i])
		}
	}
	l.messages, l.start, l.drawn = append(older, l.messages...), l.start-len(older), nil
	l.replay(w, held)
}

func (l *transcript) replay(w *Window, held []AgentUpdate) {
	for _, update := range held {
		l.hear(w, update)
	}
}

// advance applies an event, unless it is a repeat. If one before it was missed, or it does not
// fit what is loaded, the transcript is out of step and must be read again.
func (l *transcript) advance(update AgentUpdate) (isNew, inStep bool) {
	if update.Seq <= l.seq {
		return false, true
	}
	if inStep = update.Seq == l.seq+1 && l.apply(update); inStep {
		l.seq = update.Seq
	}
	return true, inStep
}

// hear keeps a window's transcript current.
func (l *transcript) hear(w *Window, update AgentUpdate) {
	if l.reading {
		l.held = append(l.held, update)
	} else if isNew, inStep := l.advance(update); !inStep {
		l.reload(w)
	} else if isNew {
		w.wake()
		if update.Event.Type == ChangeTurnEnded {
			w.bench.checkFolders()
		}
		// A failure that no stored reply tells of, such as that of a compaction.
		if why := update.Event.Error; why != nil && (len(l.messages) == 0 || l.messages[len(l.messages)-1].Trouble() != why.Message) {
			w.say(&Note{Text: why.Message, IsError: true, Code: ErrorCode(why.Code)})
		}
	}
}

// compare reads the transcript if a summary shows that it missed something, as one that
// was opened empty can have, in the instant before. Summaries follow their agent events.
func (l *transcript) compare(w *Window, s Session) {
	if !l.reading && s.Version > l.version && l.seq == 0 && (s.MessageCount != l.total || s.Status != StatusIdle) {
		l.reload(w)
	}
}
