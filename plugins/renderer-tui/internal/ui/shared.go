package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/editor"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// This file draws the frame's dialog, whichever command it comes from.

// command returns a function that runs a command with no argument.
func (m *Model) command(name string) func() {
	return func() { m.perform(m.win.Run(name, "")) }
}

// syncDialog keeps the box in step with the frame's dialog. One of the renderer's own goes first.
func (m *Model) syncDialog() {
	open, d := m.frame.Dialog, m.dialog
	for below := d; below != nil && below.shared != nil && open != nil; below = below.opener {
		if below.shared.Serial == open.Serial { // going back finds the cursor where it was
			d, m.dialog = below, below
			break
		}
	}
	switch {
	case d != nil && (d.shared == nil || d.shared == open):
	case open == nil:
		m.dialog = nil
	case d != nil && d.shared.Serial == open.Serial && d.shared.Kind == open.Kind:
		id := d.current().id
		m.fillDialog(d, open)
		if i := slices.IndexFunc(d.list(), func(c choice) bool { return c.id == id }); i >= 0 && id != "" && !d.retyped {
			d.at = i // the cursor stays on its row, wherever that has moved to
		}
	default:
		d = &dialog{cancel: func() { m.win.CancelDialog(open.Serial) }, opener: d}
		if open.Search != "" {
			d.field, d.placeholder = new(editor.Editor), open.Search
			d.field.Reset(open.Query)
		}
		m.fillDialog(d, open)
		d.at = max(slices.IndexFunc(d.list(), func(c choice) bool { return c.current }), 0)
		m.dialog = d
	}
	if d != nil {
		d.retyped = false
	}
}

func (m *Model) fillDialog(d *dialog, open *contract.OpenDialog) {
	d.shared, d.title, d.wide = open, oneLine(open.Title), open.Kind == contract.DialogDiffs
	var rows []choice
	var facts []contract.Item
	switch {
	case open.Kind == contract.DialogForm:
		d.form, facts = newForm(d.form, open.Fields), open.Items
	case open.Kind == contract.DialogConfirm:
		rows, facts = m.buttons(open.Buttons, contract.DialogAnswer{}), open.Items
	case open.Kind != contract.DialogDiffs && open.Search == "" && !slices.ContainsFunc(open.Items, func(i contract.Item) bool { return i.ID != "" }):
		rows, facts, d.wide = m.buttons(open.Buttons, contract.DialogAnswer{}), open.Items, len(open.Items) > 12
	default:
		for _, item := range open.Items {
			rows = append(append(rows, m.itemRow(item)), m.diffRows(item, open.Dialog)...)
		}
		rows = append(rows, m.buttons(open.Buttons, contract.DialogAnswer{})...)
	}
	if cancel := (choice{key: "n", label: "Cancel", do: d.cancel}); len(rows) > 0 && rows[0].danger {
		rows = slices.Insert(rows, 0, cancel) // so that a bare Enter does no harm
	} else if open.Kind == contract.DialogConfirm {
		rows = append(rows, cancel)
	}
	d.choices = nil
	if len(rows) > 0 {
		d.choices = func(string) []choice { return rows }
	}
	d.body = func(width int) []paint.Line { return m.drawDialogBody(open.Dialog, facts, width) }
}

// answer returns a function that answers the dialog that is open now.
func (m *Model) answer(a contract.DialogAnswer) func() {
	open := m.frame.Dialog
	return func() {
		if open.Kind == contract.DialogList {
			m.focus = inComposer
		}
		if m.dialog != nil && m.dialog.form != nil {
			a.Values = m.dialog.form.values()
		}
		m.perform(m.win.AnswerDialog(open.Serial, a))
	}
}

// buttons returns a choice for each button, which is pressed at a place in the dialog.
func (m *Model) buttons(buttons []contract.Button, at contract.DialogAnswer) (choices []choice) {
	for _, b := range buttons {
		at.Button = b.ID
		choices = append(choices, choice{id: "button " + b.ID, key: b.Key, label: oneLine(b.Label), danger: b.Danger, do: m.answer(at)})
	}
	return choices
}

func (m *Model) itemRow(item contract.Item) choice {
	at := contract.DialogAnswer{Item: item.ID}
	row := choice{
		id: item.ID, key: item.Key, section: item.Section, label: excerpt(item.Label), detail: excerpt(item.Detail), current: item.Current,
		state: func() paint.Line { return m.drawState(item) }, do: func() {},
	}
	if item.ID != "" {
		row.do, row.buttons = m.answer(at), m.buttons(item.Buttons, at)
	}
	return row
}

func (m *Model) drawState(item contract.Item) (state paint.Line) {
	t, style := m.theme, m.theme.Muted
	switch item.Tone {
	case contract.ToneGood:
		style = t.Good
	case contract.ToneWarning:
		style = t.Warn
	case contract.ToneBad:
		style = t.Bad
	case contract.ToneUnread:
		state = t.Accent.Line("● ")
	}
	if status := item.DescribeState(time.Now()); status != "" {
		state = append(state, style.Text(excerpt(status)+" "))
	}
	if diff := item.Diff; diff != nil && !diff.Binary {
		state = append(state, t.Good.Text(fmt.Sprintf("+%d ", diff.Additions)), t.Bad.Text(fmt.Sprintf("−%d ", diff.Deletions)))
	}
	return state
}

// drawDialogBody draws what there is to read: facts are the items that cannot be chosen.
func (m *Model) drawDialogBody(d contract.Dialog, facts []contract.Item, width int) (lines []paint.Line) {
	t := m.theme
	add := func(part []paint.Line) {
		if len(lines) > 0 && len(part) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, part...)
	}
	if d.Quote != "" {
		add(paint.Hang(t.Accent.Text("┃ "), t.Accent.Text("┃ "), t.Plain.Wrap(strings.TrimRight(d.Quote, "\r\n"), width-2)))
	}
	if d.Text != "" {
		add(t.Plain.Wrap(d.Text, width))
	}
	add(m.drawFacts(facts, width))
	if len(d.Items) == 0 && d.Kind != contract.DialogForm && (d.Empty != "" || len(lines) == 0 && len(d.Buttons) == 0) && d.Search == "" {
		add(t.Muted.Wrap(cmp.Or(d.Empty, "Nothing here."), width))
	}
	return lines
}

// drawFacts draws items as a table, and cuts nothing off.
func (m *Model) drawFacts(items []contract.Item, width int) (lines []paint.Line) {
	t, column := m.theme, 0
	for _, item := range items {
		if item.Detail != "" {
			column = min(max(column, t.Plain.Line(item.Label).Width()+2), width/2)
		}
	}
	for i, item := range items {
		if item.Section != "" && i > 0 {
			lines = append(lines, nil)
		}
		if item.Section != "" {
			lines = append(lines, t.Bold.Wrap(item.Section, width)...)
		}
		row := t.Accent.Wrap(item.Label, width)
		if item.Detail != "" {
			detail := t.Plain.Wrap(item.Detail, width-column)
			if len(row) == 1 && row[0].Width() < column {
				row[0], detail = paint.Join(row[0].Fit(column), detail[0]), detail[1:]
			}
			row = append(row, indent(detail, column)...)
		}
		if state, last := m.drawState(item), len(row)-1; row[last].Width()+state.Width() < width {
			row[last] = paint.Spread(row[last], state, width)
		} else {
			row = append(row, indent(state.Wrap(width-2), 2)...)
		}
		if lines = append(lines, row...); item.Diff != nil {
			lines = append(lines, m.drawDiff(item.Label, item.Diff, width, everything)...)
		}
	}
	return lines
}

// countsTime reports whether the frame's dialog shows a time that goes up.
func (m *Model) countsTime() bool {
	open := m.frame.Dialog
	return open != nil && slices.ContainsFunc(open.Items, func(item contract.Item) bool { return item.Since != 0 })
}
