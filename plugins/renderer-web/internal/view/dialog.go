package view

import (
	"encoding/json"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// A Dialog is what the page shows above all else: a menu, a question or a form. It is made
// from the frame's dialog by [DialogOf], or is one of the page's own.
type Dialog struct {
	// Serial differs for each dialog that a tab opens.
	Serial int
	// Menu asks for a small list beside the control that opened it.
	Menu, Wide         bool
	Title, Quote, Text string
	// Search is the label of a field that narrows the items, if there is one.
	Search, Query string
	Items         []Item
	// Empty is shown in place of no items.
	Empty string
	// Prompt is the text of a prompt being edited, which goes with the Submit button.
	Prompt *string
	Fields []Field
	// Buttons stand at the foot, before Submit.
	Buttons []Item
	Submit  *Item
	// Waits marks a question that goes on waiting if its dialog is closed.
	Waits bool
	Error string
	Busy  bool
}

// An Item is a control that sends the intent Do, with an ID, a Value and an Index. With no
// Do, it is only read.
type Item struct {
	Icon, Label, Detail string
	Do, ID, Value       string
	Index               int
	// Heading starts a new section of the list.
	Heading         string
	Checked, Danger bool

	State   string
	Since   contract.Time
	Tone    contract.Tone
	Buttons []Item
	Diff    *contract.Diff
	Hunks   []Hunk
}

// A Field is an input of a form.
type Field struct {
	contract.Field
	Focus bool
}

// Offered reports whether the field's value is one of its options.
func (f Field) Offered() bool {
	return slices.ContainsFunc(f.Options, func(o contract.Option) bool { return o.Value == f.Value })
}

// DialogOf returns the view of a frame's dialog. Only a list can be a menu, which has its buttons among its items.
func DialogOf(open *contract.OpenDialog, menu bool) *Dialog {
	menu = menu && open.Kind == contract.DialogList
	d := &Dialog{
		Menu: menu, Title: open.Title, Quote: open.Quote, Text: open.Text, Search: open.Search, Query: open.Query,
		Empty: open.Empty, Error: open.Error, Busy: open.Busy, Buttons: buttonsOf(open, open.Buttons, contract.DialogAnswer{}),
		Wide: open.Kind == contract.DialogDiffs, Waits: open.Command == "answer",
	}
	for _, item := range open.Items {
		d.Items = append(d.Items, itemOf(open, item))
	}
	switch {
	case menu:
		d.Items, d.Buttons = append(d.Items, d.Buttons...), nil
	case len(d.Buttons) > 0 && (open.Kind == contract.DialogForm || open.Kind == contract.DialogConfirm):
		d.Submit, d.Buttons = &d.Buttons[0], d.Buttons[1:]
	}
	focus := slices.IndexFunc(open.Fields, func(f contract.Field) bool {
		return f.Value == "" && !f.ReadOnly && f.Source == "" && (f.Required || f.Type == contract.FieldSecret)
	})
	if focus < 0 {
		focus = slices.IndexFunc(open.Fields, func(f contract.Field) bool { return !f.ReadOnly })
	}
	for i, field := range open.Fields {
		d.Fields = append(d.Fields, Field{field, i == focus})
	}
	return d
}

// answering returns a control that sends an answer to the dialog.
func answering(open *contract.OpenDialog, id string, answer contract.DialogAnswer) Item {
	value, _ := json.Marshal(answer) // it holds only text and numbers
	return Item{Do: "respond", ID: id, Value: string(value), Index: open.Serial}
}

func buttonsOf(open *contract.OpenDialog, buttons []contract.Button, at contract.DialogAnswer) (items []Item) {
	for _, b := range buttons {
		at.Button = b.ID
		item := answering(open, b.ID, at)
		item.Label, item.Danger = b.Label, b.Danger
		items = append(items, item)
	}
	return items
}

func itemOf(open *contract.OpenDialog, item contract.Item) (v Item) {
	at := contract.DialogAnswer{Item: item.ID}
	if item.ID != "" {
		v = answering(open, item.ID, at)
		v.Buttons = buttonsOf(open, item.Buttons, at)
	}
	v.Heading, v.Icon, v.Label, v.Detail, v.Checked = item.Section, item.Icon, item.Label, item.Detail, item.Current
	v.State, v.Since, v.Tone, v.Diff = item.State, item.Since, item.Tone, item.Diff
	if item.Diff != nil {
		v.Hunks = hunksOf(open, item)
	}
	return v
}
