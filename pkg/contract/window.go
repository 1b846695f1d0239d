package contract

import (
	"fmt"
	"slices"
)

// A Window is one screen or tab: a selection and a composer over a [Workbench].
//
// Its methods change the state at once and call the host later, unless they take a
// context. What goes wrong then is the frame's [Note]. A method that makes no sense for
// what is selected does nothing.
type Window struct {
	bench   *Workbench
	changes chan struct{}
	closed  bool
	hidden  bool
	ready   bool // a frame has been Ready

	view   int
	task   *task // nil on the home
	group  Group // that of the home
	log    *transcript
	note   *Note
	notice configNotice
	rewind *Rewind

	allowances []Allowance
	rules      []Rule // loaded with the allowances

	home        composer
	homeChoices Choices

	listing
	mention mention

	dialogs
	own          []Command // the renderer's, and those that need dialogs
	hostCommands hostCommands
	agents       hostAgents
	running      []*invocation // commands that the host has yet to answer
}

// NewWindow opens a window on the home of a group. It stores nothing.
func (b *Workbench) NewWindow(group Group) *Window {
	defer b.lock()()
	w := &Window{bench: b, changes: make(chan struct{}, 1), group: b.normal(group), log: &transcript{}}
	w.home = b.orphan.take()
	b.windows = append(b.windows, w)
	return w
}

// Changed receives when the frame may differ from the last one taken. It has one reader.
func (w *Window) Changed() <-chan struct{} { return w.changes }

// Close ends the window. Its task's draft is saved, and its turns carry on.
func (w *Window) Close() {
	b := w.bench
	defer b.lock()()
	w.show(nil, w.group)
	w.closed = true
	b.windows = slices.DeleteFunc(b.windows, func(other *Window) bool { return other == w })
}

// Select shows a task, at its end if it was showing a hit. It need not be in the sidebar.
func (w *Window) Select(id string) {
	defer w.bench.lock()()
	if w.open(id); w.log.focus != "" {
		w.log.goToEnd(w)
		w.wake()
	}
}

func (w *Window) open(id string) {
	b := w.bench
	t := b.tasks[id]
	if t == nil {
		t = &task{Session: Session{ID: id, Group: w.currentGroup(), Status: StatusIdle}}
		b.tasks[id] = t
	}
	if t != w.task {
		w.show(t, t.Group)
	}
}

// Home shows the home of a group, with whatever was typed there before.
func (w *Window) Home(group Group) {
	defer w.bench.lock()()
	w.show(nil, w.bench.normal(group))
}

// SetVisible says whether the user can see the window. A task in sight is not unread.
func (w *Window) SetVisible(visible bool) {
	defer w.bench.lock()()
	w.hidden = !visible
	if visible {
		w.bench.checkFolders()
	}
	w.bench.markRead()
}

// Dismiss removes the note and the rewind preview.
func (w *Window) Dismiss() {
	defer w.bench.lock()()
	w.rewind = nil
	w.say(nil)
}

// A Bookmark is where a window is, for a renderer to save and come back to after a crash.
type Bookmark struct {
	Group     Group  `json:"group"`
	SessionID string `json:"sessionId,omitempty"`
	// MessageID and Find are the transcript's Focus and Find.
	MessageID string `json:"messageId,omitempty"`
	Find      string `json:"find,omitempty"`
	// HomeText is here because the host does not store it.
	HomeText string `json:"homeText,omitempty"`
}

// Bookmark returns where the window is.
func (w *Window) Bookmark() Bookmark {
	defer w.bench.lock()()
	mark := Bookmark{Group: w.currentGroup(), HomeText: w.home.text}
	if w.task != nil {
		mark.SessionID, mark.MessageID, mark.Find = w.task.ID, w.log.focus, w.log.find
	}
	return mark
}

// Restore goes back to a bookmark.
func (w *Window) Restore(mark Bookmark) {
	defer w.bench.lock()()
	w.show(nil, w.bench.normal(mark.Group))
	w.home.add(composer{text: mark.HomeText})
	switch {
	case mark.SessionID == "":
	case mark.MessageID == "":
		w.open(mark.SessionID)
	default:
		w.jump(mark.SessionID, mark.MessageID, mark.Find)
	}
}

// show goes to t, or to the home of group if t is nil. Nothing of the last view remains.
func (w *Window) show(t *task, group Group) {
	b, left := w.bench, w.task
	if group != w.currentGroup() {
		b.checkFolders()
	}
	w.view++
	w.task, w.group, w.log = t, group, &transcript{}
	w.note, w.rewind, w.drawn = nil, nil, nil
	w.allowances, w.rules, w.mention.paths = nil, nil, nil
	if left != nil {
		b.saveDraft(left)
	}
	if t != nil {
		w.log.open(w)
		b.markRead()
	}
	w.wake()
}

func (w *Window) currentGroup() Group {
	if w.task != nil {
		return w.task.Group
	}
	return w.group
}

func (w *Window) wake() {
	select {
	case w.changes <- struct{}{}:
	default:
	}
}

func (w *Window) say(note *Note) {
	w.note = note
	w.wake()
}

// report notes err, if there is one, as the reason for what did not happen.
func (w *Window) report(what string, err error) {
	if err != nil {
		w.say(failure(what, err))
	}
}

// conclude is [Window.report] for a call whose success is worth a note too.
func (w *Window) conclude(done, failed string, err error) {
	if err != nil {
		w.report(failed, err)
	} else {
		w.say(&Note{Text: done})
	}
}

func failure(what string, err error) *Note {
	return &Note{Text: fmt.Sprintf("%s: %v", what, err), IsError: true, Code: CodeOf(err)}
}
