package contract

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A composer is unsent text with its files: a task's draft, or a window's home.
type composer struct {
	text  string
	files []*upload
	// returned is the start of text that failed sends put back, so that the next goes after it.
	returned string
}

// SetDraft replaces the composer's text, whatever it is by now. For typing, use
// [Window.EditDraft], which loses nothing that came since the last frame.
func (w *Window) SetDraft(text string) {
	defer w.bench.lock()()
	w.setText(text)
}

// EditDraft reports that the user changed the composer's text from before to after. If the
// text has changed here meanwhile, as when a failed send comes back, both changes are kept.
func (w *Window) EditDraft(before, after string) {
	defer w.bench.lock()()
	if after != before && after != "" {
		w.typedAt = time.Now()
	}
	w.setText(merge(before, after, w.composer().text))
}

func (w *Window) setText(text string) {
	if c := w.composer(); c.text != text {
		c.text = text
		w.composerEdited()
	}
}

func (w *Window) composerEdited() {
	if w.task != nil {
		w.bench.draftEdited(w.task)
	}
	w.findFiles()
	w.wake()
}

func (w *Window) composer() *composer {
	if w.task != nil {
		return &w.task.draft.composer
	}
	return &w.home
}

// homeComposer is where text goes that has lost its session.
func (w *Window) homeComposer() *composer {
	if !w.closed {
		return &w.home
	}
	if others := w.bench.windows; len(others) > 0 {
		others[0].wake()
		return &others[0].home
	}
	return &w.bench.orphan
}

func (c *composer) empty() bool { return c.text == "" && len(c.files) == 0 }

func (c *composer) take() composer {
	taken := *c
	*c = composer{}
	return taken
}

// add puts other after what is there.
func (c *composer) add(other composer) {
	c.text = joinText(c.text, other.text)
	c.addFiles(other.files)
}

// putBack puts what could not be sent in front of whatever was typed since.
func (c *composer) putBack(unsent composer) {
	since, intact := strings.CutPrefix(c.text, c.returned)
	if !intact || c.returned == "" {
		c.returned = ""
	} else {
		since = strings.TrimPrefix(since, "\n")
	}
	c.returned = joinText(c.returned, unsent.text)
	c.text = joinText(c.returned, since)
	c.addFiles(unsent.files)
}

func (c *composer) addFiles(files []*upload) {
	for _, file := range files {
		if file.err == nil && !slices.ContainsFunc(c.files, file.same) {
			c.files = append(slices.Clip(c.files), file)
		}
	}
}

// shownFiles leaves out those that failed, which the user has been told of.
func (c *composer) shownFiles() []*upload {
	return slices.DeleteFunc(slices.Clone(c.files), func(u *upload) bool { return u.err != nil })
}

func (c *composer) frame() Composer {
	return Composer{Text: c.text, Attachments: attachmentsOf(c.files)}
}

func joinText(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}

// merge applies the edit that turned before into after to current, and loses no new text.
func merge(before, after, current string) string {
	switch {
	case current == before || current == after:
		return after
	case before == "":
		return joinText(current, after)
	case strings.HasSuffix(current, before):
		return strings.TrimSuffix(current, before) + after
	}
	ours, theirs := editOf(before, after), editOf(before, current)
	if ours.to <= theirs.from {
		return current[:ours.from] + ours.text + current[ours.to:]
	}
	// Their edit comes first. Where the two overlap, it has replaced what ours would.
	shift := len(current) - len(before)
	return current[:max(ours.from, theirs.to)+shift] + ours.text + current[max(ours.to, theirs.to)+shift:]
}

// An edit replaces the bytes from one offset to another with text.
type edit struct {
	from, to int
	text     string
}

func editOf(before, after string) edit {
	from := 0
	for from < min(len(before), len(after)) && before[from] == after[from] {
		from++
	}
	for from > 0 && from < len(before) && !utf8.RuneStart(before[from]) {
		from--
	}
	kept := 0
	for kept < min(len(before), len(after))-from && before[len(before)-1-kept] == after[len(after)-1-kept] {
		kept++
	}
	for kept > 0 && !utf8.RuneStart(before[len(before)-kept]) {
		kept--
	}
	return edit{from, len(before) - kept, after[from : len(after)-kept]}
}
