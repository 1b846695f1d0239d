package contract

import (
	"slices"
	"strings"
	"time"
)

const (
	// saveDelay is the most typing that a crash can lose.
	saveDelay = 100 * time.Millisecond
	// typingPause is how long after a key a composer still counts as being typed in.
	typingPause = 2 * time.Second
)

// A draft is a task's composer, and how it stands against the host's copy.
type draft struct {
	composer
	loaded    bool  // the host's copy has been seen, so a save cannot erase unseen text
	version   int64 // that of the host's copy
	dirty     bool  // the host's copy is behind
	scheduled bool  // a save is on a timer
	saving    bool  // a save is queued or in flight
	editedAt  time.Time
	// saved is what was last sent to the host, to know its echo by.
	saved *Draft
	// parked was saved elsewhere while this composer was being typed in.
	parked *Draft
}

func (d *draft) typing() bool {
	return d.dirty || d.saving || time.Since(d.editedAt) < typingPause || slices.ContainsFunc(d.files, (*upload).pending)
}

// draftAsOf returns a list's draft for a session, which is empty if the list had none.
func draftAsOf(id string, d Draft, version int64) Draft {
	if d.SessionID == "" {
		return Draft{SessionID: id, Version: version}
	}
	return d
}

func (b *Workbench) draftEdited(t *task) {
	t.draft.dirty, t.draft.editedAt = true, time.Now()
	b.scheduleSave(t, saveDelay)
	b.touch(t)
}

func (b *Workbench) scheduleSave(t *task, delay time.Duration) {
	if t.draft.scheduled {
		return
	}
	t.draft.scheduled = true
	b.after(delay, func() {
		t.draft.scheduled = false
		b.saveDraft(t)
	})
}

// saveDraft queues a save of whatever the draft holds when its turn comes.
func (b *Workbench) saveDraft(t *task) {
	if !t.draft.dirty || t.draft.saving {
		return
	}
	t.draft.saving = true
	b.enqueue(t, func(t *task) {
		err := b.writeDraft(t)
		t.draft.saving = false
		switch {
		case t.gone:
		case err != nil:
			t.draft.dirty = true
			b.scheduleSave(t, retryDelay)
			for _, w := range b.showing(t) {
				w.report("The draft is not saved yet", err)
			}
		case len(t.submitted) == 0:
			b.scheduleSave(t, saveDelay) // for what was typed meanwhile
		}
	})
}

func (b *Workbench) writeDraft(t *task) error {
	if err := b.loadDraft(t); err != nil {
		return err
	}
	d := &t.draft
	// A prompt behind this job would clear what is saved now. Its end saves again.
	if t.gone || len(t.submitted) > 0 || !d.dirty {
		return nil
	}
	d.dirty = false
	arrived := slices.DeleteFunc(slices.Clone(d.files), (*upload).pending) // the end of each upload saves again
	d.saved = &Draft{SessionID: t.ID, Text: d.text, Attachments: attachmentsOf(arrived)}
	result, err := ask(b, DraftsSet, *d.saved)
	d.version = max(d.version, result.Draft.Version)
	return err
}

func (b *Workbench) loadDraft(t *task) error {
	if t.draft.loaded || t.gone {
		return nil
	}
	result, err := ask(b, DraftsGet, BySession{t.ID})
	if err == nil {
		result.Draft.SessionID = t.ID
		b.learnDraft(result.Draft)
	}
	return err
}

// learnDraft takes in the host's copy of a draft.
func (b *Workbench) learnDraft(remote Draft) {
	t := b.tasks[remote.SessionID]
	if t == nil {
		return
	}
	d := &t.draft
	first := !d.loaded
	d.loaded = true
	if remote.Version <= d.version {
		return
	}
	d.version = remote.Version
	switch {
	case d.saved != nil && sameDraft(*d.saved, remote):
	case first && !d.empty():
		// Text was typed before the stored draft arrived, and goes after it.
		typed := d.take()
		d.composer = composerOf(remote)
		d.add(typed)
	case !first && (d.typing() || len(t.submitted) > 0):
		if d.parked == nil {
			b.after(typingPause, func() { b.unpark(t) })
		}
		d.parked = &remote
	default:
		d.composer, d.saved, d.parked = composerOf(remote), nil, nil
	}
	b.touch(t)
}

// unpark brings in a draft saved elsewhere, once typing has paused. Neither text is lost.
func (b *Workbench) unpark(t *task) {
	d := &t.draft
	if d.parked == nil || t.gone {
		return
	}
	if d.typing() || len(t.submitted) > 0 {
		b.after(typingPause, func() { b.unpark(t) })
		return
	}
	remote := *d.parked
	theirs := composerOf(remote)
	switch {
	case strings.Contains(remote.Text, d.text):
		d.text, theirs.text = remote.Text, ""
	case strings.Contains(d.text, remote.Text):
		theirs.text = ""
	}
	d.add(theirs)
	d.parked, d.saved = nil, nil
	d.dirty = remote.Version < d.version || !sameDraft(remote, Draft{Text: d.text, Attachments: attachmentsOf(d.files)})
	b.saveDraft(t)
	b.touch(t)
}

func composerOf(d Draft) composer {
	c := composer{text: d.Text}
	for _, attachment := range d.Attachments {
		c.files = append(c.files, &upload{Attachment: attachment})
	}
	return c
}

func sameDraft(a, b Draft) bool {
	return a.Text == b.Text &&
		slices.EqualFunc(a.Attachments, b.Attachments, func(x, y Attachment) bool { return x.Ref == y.Ref })
}
