package contract

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	// maxMatches is the length of the longest list that has a search field. Typing narrows a longer one.
	maxMatches = 200
	// freeTextItem is the id of the row that stands for what was typed.
	freeTextItem = "*typed"
	// lateDialogPause is how long typing must have paused before a late dialog takes the keyboard.
	lateDialogPause = time.Second
)

// An OpenDialog is the dialog that a window shows, with its items narrowed by the query.
//
// The renderer keeps the cursor and what is being typed into a form. While the serial stays
// the same it keeps them, and a field that the user has not edited follows its value.
type OpenDialog struct {
	Dialog
	// Serial differs for each dialog that the window opens.
	Serial int
	// Command is the name of the command that the dialog belongs to.
	Command string
	// Query is the text of the search field.
	Query string
	// Busy says that an answer is on its way. Others are ignored until it is back.
	Busy bool
}

// A page is one dialog on a window's stack. Its functions other than draw are called without
// the lock, so that they use the window as a renderer would.
type page struct {
	// draw returns the dialog for a frame, or nil if it no longer makes sense.
	draw   func(Frame) *Dialog
	answer func(DialogAnswer) reply
	// opened and cancelled may be nil.
	opened, cancelled func()
	// late marks a page that comes with the host's answer, when the user may be typing again.
	late bool
	// timed says that a timer will look again whether the late page may show.
	timed bool

	command string
	serial  int
	query   string
	busy    bool
	shown   *OpenDialog
	// call and id are set on the page of a command that answers with outcomes.
	call *invocation
	id   string

	// The rest describe the last answer.
	refusal     string
	fieldErrors map[string]string
	values      map[string]string
	changed     []string
}

// A reply is what an answer leads to. The zero value closes every dialog.
type reply struct {
	Outcome
	// err is shown in the dialog, which stays open.
	err  error
	stay bool
	open *page
	// wait does the part that may block, while the dialog is busy.
	wait func() reply
}

// dialogs is a window's stack of dialogs, and what it needs to open them.
type dialogs struct {
	drawsDialogs bool
	keys         []Item
	stack        []*page
	serial       int
	// typedAt is the last key in the composer since a dialog was asked for.
	typedAt time.Time
	// The note and the rewind preview that have had their chance to open a dialog.
	seenNote   *Note
	seenRewind *Rewind
}

// UseDialogs says that the renderer draws [Frame.Dialog]. Commands then open dialogs there, in
// place of every [Action] but quit, copy, search, open and relink.
//
// Keys are the renderer's own rows for /help. One whose ID is a command's name is that
// command's shortcut, and the palette shows its label.
func (w *Window) UseDialogs(keys ...Item) {
	defer w.bench.lock()()
	w.drawsDialogs, w.keys = true, keys
	w.own = append(w.own, paletteCommand(), answerCommand())
}

// SearchDialog sets the text of the open dialog's search field.
func (w *Window) SearchDialog(text string) {
	defer w.bench.lock()()
	if p := w.topPage(); p != nil {
		p.query = text
		w.wake()
	}
}

// CancelDialog closes the dialog with a serial, and goes back to the one that opened it.
func (w *Window) CancelDialog(serial int) {
	defer w.bench.lock()()
	if p := w.topPage(); p != nil && p.serial == serial {
		w.cancelPages(len(w.stack) - 1)
	}
}

// CloseDialogs cancels every open dialog.
func (w *Window) CloseDialogs() {
	defer w.bench.lock()()
	w.cancelPages(0)
}

// AnswerDialog answers the dialog with a serial. The answer needs no Dialog, Text or Changed.
// It is ignored if that dialog has gone, is busy, or no longer offers what was chosen, so a
// double click acts once. The result is as that of [Window.Run].
func (w *Window) AnswerDialog(serial int, answer DialogAnswer) Action {
	defer w.bench.lock()()
	d, p := w.frame().Dialog, w.topPage()
	if d == nil || d.Serial != serial || d.Busy || !d.offers(answer) {
		return ""
	}
	w.wake()
	answer.Dialog, p.refusal = d.ID, ""
	if answer.Item == freeTextItem {
		answer.Item, answer.Text = "", strings.TrimSpace(p.query)
	}
	if d.Kind == DialogForm && !p.fillIn(d.Dialog, &answer) {
		return ""
	}
	var r reply
	p.busy = true
	w.bench.unlocked(func() { r = p.answer(answer) })
	return w.follow(p, r)
}

// offers reports whether the dialog has the item and the button that an answer names.
func (d *Dialog) offers(a DialogAnswer) bool {
	named := func(b Button) bool { return b.ID == a.Button }
	if a.Item == "" {
		return slices.ContainsFunc(d.Buttons, named)
	}
	i := slices.IndexFunc(d.Items, func(item Item) bool { return item.ID == a.Item })
	switch {
	case i < 0:
		return false
	case a.Line > 0:
		return d.LineButton != nil && named(*d.LineButton)
	case a.Hunk > 0:
		return slices.ContainsFunc(d.HunkButtons, named)
	}
	return a.Button == "" || slices.ContainsFunc(d.Items[i].Buttons, named)
}

// fillIn completes the answer to a form, and reports whether it may be sent.
func (p *page) fillIn(form Dialog, a *DialogAnswer) bool {
	p.values, p.fieldErrors = map[string]string{}, nil
	for _, f := range form.Fields {
		value, given := a.Values[f.Name]
		if !given || f.ReadOnly {
			value = f.Value
		}
		before := f.Value
		switch f.Type {
		case FieldToggle:
			value, before = cmp.Or(value, "false"), cmp.Or(before, "false")
		case FieldNumber:
			value = strings.TrimSpace(value)
		}
		if p.values[f.Name] = value; value != before && !slices.Contains(p.changed, f.Name) {
			p.changed = append(p.changed, f.Name)
		}
	}
	a.Values, a.Changed = p.values, slices.Clone(p.changed)
	if a.Item == "" && a.Button == form.Buttons[0].ID {
		p.fieldErrors = form.Check(p.values)
	}
	return len(p.fieldErrors) == 0
}

// follow does what the reply to an answer on p says.
func (w *Window) follow(p *page, r reply) Action {
	b := w.bench
	if r.wait != nil {
		b.spawn(func() {
			var next reply
			b.unlocked(func() { next = r.wait() })
			w.follow(p, next)
		})
		return ""
	}
	p.busy = false
	w.wake()
	isOpen := w.topPage() == p
	switch {
	case r.err != nil && isOpen:
		p.refusal = r.err.Error()
	case r.err != nil:
		w.report("/"+p.command, r.err)
	case !isOpen: // it was cancelled meanwhile, so nothing may open in its place
		return w.carryOut(p.call, Outcome{Note: r.Note, Prompt: r.Prompt})
	case r.open != nil:
		w.push(cmp.Or(r.open.command, p.command), r.open)
	case !r.stay:
		if r.Dialog == nil {
			w.stack = nil
		}
		return w.carryOut(p.call, r.Outcome)
	}
	return ""
}

func (w *Window) topPage() *page {
	if len(w.stack) == 0 {
		return nil
	}
	return w.stack[len(w.stack)-1]
}

func (w *Window) push(command string, p *page) {
	w.serial++
	p.command, p.serial = command, w.serial
	w.stack = append(w.stack, p)
	w.wake()
	if p.opened != nil {
		w.bench.unlocked(p.opened)
	}
}

// cancelPages leaves the first n pages open.
func (w *Window) cancelPages(n int) {
	cancelled := slices.Clone(w.stack[n:])
	w.stack = w.stack[:n]
	for _, p := range cancelled {
		w.wake()
		if p.cancelled != nil {
			w.bench.unlocked(p.cancelled)
		}
	}
}

// dialog returns the dialog to show with the rest of a frame. It first opens one that the
// frame calls for, and closes those that no longer make sense.
func (w *Window) dialog(f Frame) *OpenDialog {
	if !w.drawsDialogs {
		return nil
	}
	if f.Note != w.seenNote && f.Note != nil && f.Note.Code == CodeNoProvider && len(w.stack) == 0 {
		w.push("providers", providersPage(w, nil))
	}
	if f.Rewind != w.seenRewind && f.Rewind != nil {
		w.push("rewind", rewindPage(w, f.Rewind))
	}
	w.seenNote, w.seenRewind = f.Note, f.Rewind
	for p := w.topPage(); p != nil; p = w.topPage() {
		// A key that was meant for the composer must not answer a dialog that nobody has read.
		if wait := lateDialogPause - time.Since(w.typedAt); p.late && p.shown == nil && wait > 0 {
			w.wakeFor(p, wait)
			return nil
		}
		if d := p.draw(f); d != nil {
			return p.show(*d)
		}
		w.stack = w.stack[:len(w.stack)-1]
	}
	return nil
}

// wakeFor wakes the window after a wait, with one timer however many frames ask meanwhile.
func (w *Window) wakeFor(p *page, wait time.Duration) {
	if !p.timed {
		p.timed = true
		w.bench.after(wait, func() {
			p.timed = false
			w.wake()
		})
	}
}

// show adds the page's state to d. The result keeps its pointer while nothing changes.
func (p *page) show(d Dialog) *OpenDialog {
	d.Error = cmp.Or(p.refusal, d.Error)
	if d.Search != "" {
		d.narrow(strings.TrimSpace(p.query))
	}
	d.Fields = slices.Clone(d.Fields)
	for i, f := range d.Fields {
		d.Fields[i].Error = cmp.Or(p.fieldErrors[f.Name], f.Error)
		if f.Type != FieldSecret && slices.Contains(p.changed, f.Name) {
			d.Fields[i].Value = p.values[f.Name]
		}
	}
	next := &OpenDialog{Dialog: d, Serial: p.serial, Command: p.command, Query: p.query, Busy: p.busy}
	if !reflect.DeepEqual(next, p.shown) {
		p.shown = next
	}
	return p.shown
}

func (d *Dialog) narrow(query string) {
	items := Narrow(d.Items, query, func(item Item) (label, detail string) { return item.Label, item.Detail })
	if hidden := len(items) - maxMatches; hidden > 0 {
		current := slices.DeleteFunc(slices.Clone(items[maxMatches:]), func(item Item) bool { return !item.Current })
		items = slices.Concat(items[:maxMatches], current, []Item{{Label: "Type to find the rest."}})
	}
	if query != "" {
		d.Empty = "Nothing matches."
		for i := range items {
			items[i].Section = "" // matches come in another order
		}
		if d.FreeText && !slices.ContainsFunc(items, func(item Item) bool { return item.Label == query }) {
			items = append(items, Item{ID: freeTextItem, Label: "Use “" + query + "”"})
		}
	}
	d.Items = items
}

// fixed returns a page's draw function for a dialog that does not change.
func fixed(d Dialog) func(Frame) *Dialog { return func(Frame) *Dialog { return &d } }

var errNoDialogs = errors.New("this renderer cannot show dialogs: use a newer build of it, or another renderer")

// DescribeState returns the item's state, with the time since it began if it has one.
func (item Item) DescribeState(now time.Time) string {
	if item.Since == 0 {
		return item.State
	}
	return strings.TrimSpace(item.State + " " + item.Since.Elapsed(now))
}

// CommentsOn returns the comments under a line of the item's diff, counting as in a [DiffComment].
func (item Item) CommentsOn(hunk, line int) (texts []string) {
	for _, c := range item.Comments {
		if c.Hunk == hunk && c.Line == line {
			texts = append(texts, c.Text)
		}
	}
	return texts
}
