package server

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// A dialog is the state of the one that a tab has open.
type dialog struct {
	serial int
	// name is empty for none. id names what it is about: a task, a group, a message or a provider.
	name, id string
	query    string
	// text is the title or the prompt that id had when the dialog opened.
	text     string
	folders  folderListing
	provider view.ProviderForm
	busy     bool
	err      error
}

func (t *tab) closeDialog() { t.dialog = dialog{serial: t.dialog.serial} }

func (t *tab) openDialog(name, id string) {
	t.dialog = dialog{serial: t.dialog.serial + 1, name: name, id: id}
	d, f := &t.dialog, t.win.Frame()
	switch name {
	case "model":
		if f.Toolbar.NeedsProvider {
			d.name = "providers"
		}
		t.win.RefreshModels()
	case "permissions":
		t.win.RefreshAllowances()
	case "open":
		d.query = contract.StartingFolder(f.Group)
	case "relink":
		d.query = contract.StartingFolder(contract.Group(id))
	case "rename", "delete":
		d.text = rowOf(f, id).Title
	case "edit":
		if m := messageOf(f, id); m != nil {
			d.text = m.Content
		}
	case "queued":
		if i := slices.IndexFunc(f.Transcript.Queue, func(m contract.Message) bool { return m.ID == id }); i >= 0 {
			d.text = f.Transcript.Queue[i].Content
		}
	case "provider":
		if i := slices.IndexFunc(f.Providers, func(p contract.Provider) bool { return p.ID == id }); i >= 0 {
			d.provider.ProviderForm = f.Providers[i].Form()
		}
	case "preset":
		presets := contract.ProviderPresets()
		if i := slices.IndexFunc(presets, func(p contract.ProviderForm) bool { return p.Name == id }); i >= 0 {
			d.name, d.provider.ProviderForm = "provider", presets[i]
		}
	}
}

// useDialog does the intents that open, close or work within a dialog.
func (t *tab) useDialog(in intent) bool {
	form := in.Form.ProviderForm
	form.ID, form.Protocol = t.dialog.provider.ID, t.dialog.provider.Protocol
	switch in.Do {
	case "dialog":
		t.openDialog(in.Value, in.ID)
	case "close":
		if in.Index != t.dialog.serial {
			break // another has opened since
		}
		if t.dialog.name == "rewind" {
			t.win.Dismiss()
		}
		t.closeDialog()
	case "list-models":
		t.listModels(form)
	case "save-provider":
		if strings.TrimSpace(form.Model) == "" && t.dialog.provider.Models == nil {
			t.listModels(form)
			break
		}
		t.waitInDialog(func(ctx context.Context) error { return t.win.SaveProvider(ctx, form) }, t.closeDialog)
	default:
		return false
	}
	return true
}

func (t *tab) listModels(form contract.ProviderForm) {
	var models []string
	t.waitInDialog(func(ctx context.Context) (err error) {
		models, err = t.server.config.Bench.ListModels(ctx, form)
		return err
	}, func() { t.dialog.provider.Models = append([]string{}, models...) })
}

// waitInDialog shows the dialog as busy during work, and then its error, or calls succeeded.
func (t *tab) waitInDialog(work func(context.Context) error, succeeded func()) {
	if t.dialog.busy {
		return
	}
	serial := t.dialog.serial
	t.dialog.busy, t.dialog.err = true, nil
	t.inBackground(work, func(err error) {
		if t.dialog.serial != serial {
			return
		}
		t.dialog.busy, t.dialog.err = false, err
		if err == nil {
			succeeded()
		}
	})
}

// followFrame opens and closes the dialogs that a frame calls for.
func (t *tab) followFrame(f contract.Frame) {
	if f.Note != t.note {
		t.note = f.Note
		if f.Note != nil && f.Note.Code == contract.CodeNoProvider && t.dialog.name == "" {
			t.openDialog("providers", "")
		}
	}
	if f.Rewind != nil && t.dialog.name == "" {
		t.openDialog("rewind", "")
	} else if f.Rewind == nil && t.dialog.name == "rewind" {
		t.closeDialog()
	}
}

// drawDialog returns the dialog to show with a frame, or nil.
func (t *tab) drawDialog(f contract.Frame) *view.Dialog {
	t.followFrame(f)
	d := &t.dialog
	v := d.question(f)
	if v == nil {
		v = d.menu(f)
	}
	if v == nil {
		return nil
	}
	v.Serial, v.Query, v.Busy = d.serial, d.query, d.busy
	if d.err != nil {
		v.Error = d.err.Error()
	}
	return v
}

// question returns the dialog if it is one that has a form or a text.
func (d *dialog) question(f contract.Frame) *view.Dialog {
	ask := func(title, label, do string, field view.Field) *view.Dialog {
		field.Value = d.text
		return &view.Dialog{Title: title, Field: &field, Submit: &view.Item{Label: label, Do: do, ID: d.id}}
	}
	switch d.name {
	case "rename":
		return ask("Rename task", "Rename", "rename", view.Field{Label: "Title"})
	case "edit":
		v := ask("Edit and resend", "Resend", "resend", view.Field{Label: "Prompt", Multiline: true})
		v.Text = "What followed this prompt is kept as a version."
		return v
	case "queued":
		return ask("Edit queued prompt", "Save", "requeue", view.Field{Label: "Prompt", Multiline: true})
	case "attach":
		v := ask("Attach a file", "Attach", "run", view.Field{Label: "Path"})
		v.Text, v.Submit.ID = "Give the path of a file where Berth runs. You can also paste or drop files.", "attach"
		return v
	case "delete":
		return &view.Dialog{
			Title: "Delete this task?", Text: "“" + contract.PrintableLine(d.text) + "” and its messages will be gone for good.",
			Submit: &view.Item{Label: "Delete", Do: "delete", ID: d.id, Danger: true},
		}
	case "rewind":
		return &view.Dialog{Title: "Rewind to before this prompt?", Rewind: f.Rewind, Submit: &view.Item{Label: "Rewind", Do: "confirm-rewind", Danger: true}}
	case "provider":
		v := &view.Dialog{Title: d.provider.Name, Provider: new(d.provider), Submit: &view.Item{Label: "Save", Do: "save-provider"}}
		if d.provider.ID != "" {
			v.Buttons = []view.Item{{Label: "Remove", Do: "dialog", Value: "remove-provider", ID: d.provider.ID, Danger: true}}
		}
		return v
	case "remove-provider":
		return &view.Dialog{
			Title: "Remove this provider?", Text: "Its key is removed with it. Its tasks stay.",
			Submit: &view.Item{Label: "Remove", Do: "remove-provider", ID: d.id, Danger: true},
		}
	case "open", "relink":
		return d.folderPicker(f)
	case "help":
		return &view.Dialog{Title: "Keys and commands", Help: true}
	}
	return nil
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
