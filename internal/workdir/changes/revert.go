package changes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

func (t task) askToRevert(at place, f *file) *contract.Dialog {
	d := &contract.Dialog{
		Kind: contract.DialogConfirm, ID: at.id(), Title: "Revert " + f.path + "?", Text: "All the changes shown for it are taken back.",
		Buttons: []contract.Button{{ID: doRevert, Label: "Revert", Key: "y", Danger: true}},
	}
	switch {
	case at.Hunk > 0:
		lines := f.hunks[at.Hunk-1].lines
		d.Title, d.Text = "Revert this hunk of "+f.path+"?", ""
		d.Quote = fmt.Sprintf("%.2000s", strings.ReplaceAll(strings.Join(lines[:min(len(lines), 20)], ""), "\r\n", "\n"))
		if len(lines) > 20 {
			d.Text = fmt.Sprintf("It has %d more lines.", len(lines)-20)
		}
	case !f.before.Exists():
		d.Text = "The file is new, so it is deleted."
	case f.from != f.path:
		d.Text += " It is named " + f.from + " again."
	}
	if checkpoint.MovedIn(t.history)[f.path] {
		d.Text = strings.TrimSpace(d.Text + " It was moved or unpacked here, so this may be your only copy.")
	}
	if f.inherited() {
		d.Text = strings.TrimSpace(d.Text + " No turn of this task made these changes, so they may be your own.")
	} else if f.shared {
		d.Text = strings.TrimSpace(d.Text + " Someone else has changed this file too, and their work may be among what goes.")
	}
	return d
}

// revert takes back a file or one of its hunks, and has the agent told.
func (t task) revert(at place) error {
	f, err := t.find(at.view, at.Item, at.Hunk)
	if err != nil {
		return err
	}
	reversals := []checkpoint.Reversal{{Path: f.path, Seen: f.after.Version, Put: f.before, Turn: f.last.Turn}}
	undone := f.path
	if at.Hunk > 0 && f.before.Exists() && f.after.Exists() { // the one hunk of a new or deleted file is all of it
		h := f.hunks[at.Hunk-1]
		reversals[0].Put, undone = f.after.WithData(f.without(h)), fmt.Sprintf("%s (only the hunk %s)", f.path, h.header)
	} else if f.from != f.path { // the old name comes back first, so that a failure loses nothing
		reversals = []checkpoint.Reversal{{Path: f.from, Put: f.before, Turn: f.last.Turn}, {Path: f.path, Seen: f.after.Version, Turn: f.last.Turn}}
	}
	defer t.Review.Lock()()
	err = t.Checkpoints.Revert(t.ID, t.WorkingFolder(), reversals...)
	if errors.Is(err, checkpoint.ErrStale) && at.Turn != "" {
		return errors.New("the file has changed since that turn: revert it among the changes of the whole task")
	} else if err != nil {
		return err
	}
	// With no call to name, the note goes with the last message: a fork's model believes in the work that it inherited.
	last, _, err := t.Sessions.LastMessage(t.ID)
	return errors.Join(err, t.Review.NoteUndone(t.ID, cmp.Or(f.last.MessageID, last.ID), undone))
}
