package server

import (
	"slices"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// A dialog is the state of the one that a tab has open: one of the page's own, or the window's.
type dialog struct {
	serial int
	// shared is the window's dialog as it was last drawn, and drawn is its view.
	shared *contract.OpenDialog
	drawn  *view.Dialog

	// name is empty unless it is the page's own. id names what that is about: a task, a group or a message.
	name, id string
	query    string
	// text is the prompt that id had when the dialog opened.
	text    string
	folders folderListing
	err     error
}

func (t *tab) closeDialog() {
	t.dialog = dialog{serial: t.dialog.serial}
	t.win.CloseDialogs()
}

// openDialog opens a dialog of the page's own, or else that of the command with this name.
func (t *tab) openDialog(name, id string) {
	t.closeDialog()
	d, f := dialog{serial: t.dialog.serial + 1, name: name, id: id}, t.win.Frame()
	switch name {
	case "task", "project", "context", "settings":
	case "open":
		d.query = contract.StartingFolder(f.Group)
	case "relink":
		d.query = contract.StartingFolder(contract.Group(id))
	case "edit":
		if m := messageOf(f, id); m != nil {
			d.text = m.Content
		}
	case "queued":
		if i := slices.IndexFunc(f.Transcript.Queue, func(m contract.Message) bool { return m.ID == id }); i >= 0 {
			d.text = f.Transcript.Queue[i].Content
		}
	case "rename", "delete":
		t.win.OpenTaskDialog(id, name)
		return
	default:
		t.win.Run(name, "")
		return
	}
	t.dialog = d
}

// useDialog does the intents that open, close or answer a dialog.
func (t *tab) useDialog(in intent) bool {
	switch d := &t.dialog; in.Do {
	case "dialog":
		t.openDialog(in.Value, in.ID)
	case "respond":
		t.answerDialog(in)
	case "close":
		if in.Index != d.serial {
			break // another has opened since
		}
		if d.shared != nil {
			t.win.CancelDialog(d.shared.Serial)
		}
		*d = dialog{serial: d.serial}
	default:
		return false
	}
	return true
}

// drawDialog returns the dialog to show with a frame, or nil.
func (t *tab) drawDialog(f contract.Frame) *view.Dialog {
	d := &t.dialog
	if d.name == "" {
		return d.follow(f.Dialog)
	}
	v := d.own(f)
	if v == nil {
		d.name = ""
		return nil
	}
	v.Serial, v.Query = d.serial, d.query
	if d.err != nil {
		v.Error = d.err.Error()
	}
	return v
}

// follow returns the view of the window's dialog, which is made again only when that changes.
func (d *dialog) follow(open *contract.OpenDialog) *view.Dialog {
	if open == nil {
		d.shared, d.drawn = nil, nil
	} else if open != d.shared {
		if d.shared == nil || d.shared.Serial != open.Serial {
			d.serial++
		}
		d.shared, d.drawn = open, view.DialogOf(open, isToolbarMenu(open.Command))
		d.drawn.Serial = d.serial
	}
	return d.drawn
}

// own returns a dialog of the page's own.
func (d *dialog) own(f contract.Frame) *view.Dialog {
	edit := func(title, text, label, do string) *view.Dialog {
		return &view.Dialog{Title: title, Text: text, Prompt: new(d.text), Submit: &view.Item{Label: label, Do: do, ID: d.id}}
	}
	switch d.name {
	case "edit":
		return edit("Edit and resend", "What followed this prompt is kept as a version.", "Resend", "resend")
	case "queued":
		return edit("Edit queued prompt", "", "Save", "requeue")
	case "open", "relink":
		return d.folderPicker(f)
	case "context":
		return contextMenu(f.Toolbar)
	case "task":
		return taskMenu(rowOf(f, d.id))
	case "project":
		return projectMenu(f, d.id)
	}
	return settingsMenu(f)
}

// rowOf finds a task that the frame shows.
func rowOf(f contract.Frame, id string) contract.Row {
	if f.Task != nil && f.Task.ID == id {
		return *f.Task
	}
	for _, g := range f.Sidebar.Groups {
		if i := slices.IndexFunc(g.Rows, func(r contract.Row) bool { return r.ID == id }); i >= 0 {
			return g.Rows[i]
		}
	}
	return contract.Row{}
}
