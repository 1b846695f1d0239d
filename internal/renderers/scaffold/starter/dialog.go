package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	listHelp = "↑↓ move · Enter chooses · PgUp PgDn scroll · Esc cancels"
	formHelp = "↑↓ move · Space changes an option · Ctrl+S sends · Esc cancels"
)

// A dialog draws the frame's dialog as rows with a cursor. That is all that any command needs,
// the host's too, so none is named here.
type dialog struct {
	serial, at, top int
	// follow says that the cursor has moved, and is to be brought into sight.
	follow bool
	// typed has the fields that the user has edited.
	typed map[string]string
}

// A row is text to read, a field, or an answer.
type row struct {
	text   string
	field  *contract.Field
	answer *contract.DialogAnswer
	key    string
	// current and danger decide where the cursor starts.
	current, danger bool
}

func (r row) takesCursor() bool { return r.field != nil || r.answer != nil }

// sync returns the rows of the open dialog, and starts afresh if it is a new one.
func (d *dialog) sync(open *contract.OpenDialog) []row {
	if open.Serial != d.serial {
		*d = dialog{serial: open.Serial, at: -1, typed: map[string]string{}}
	}
	rows := d.rows(open)
	if d.at < 0 || d.at >= len(rows) || !rows[d.at].takesCursor() {
		if d.at = slices.IndexFunc(rows, func(r row) bool { return r.current }); d.at < 0 {
			d.at = slices.IndexFunc(rows, func(r row) bool { return r.takesCursor() && !r.danger })
		}
		d.follow = d.at >= 0 && rows[d.at].current
	}
	return rows
}

func (d *dialog) rows(open *contract.OpenDialog) (rows []row) {
	say := func(text string) {
		if text != "" {
			rows = append(rows, row{text: text})
		}
	}
	offer := func(indent string, buttons []contract.Button, at contract.DialogAnswer) {
		for _, b := range buttons {
			at.Button = b.ID
			rows = append(rows, row{text: indent + "[" + b.Label + "] " + b.Key, answer: new(at), key: b.Key, danger: b.Danger})
		}
	}
	say(open.Quote)
	say(open.Text)
	for _, item := range open.Items {
		say(item.Section)
		r := row{text: itemText(item), key: item.Key, current: item.Current}
		if item.ID != "" {
			r.answer = &contract.DialogAnswer{Item: item.ID}
		}
		rows = append(rows, r)
		offer("  ", item.Buttons, contract.DialogAnswer{Item: item.ID})
		for h, hunk := range cmp.Or(item.Diff, &contract.Diff{}).Hunks {
			say(hunk.Header)
			offer("  ", open.HunkButtons, contract.DialogAnswer{Item: item.ID, Hunk: h + 1})
			for l, line := range hunk.Lines {
				r := row{text: line.PlainText()}
				if b := open.LineButton; b != nil {
					r.answer = &contract.DialogAnswer{Item: item.ID, Hunk: h + 1, Line: l + 1, Button: b.ID}
				}
				rows = append(rows, r)
				say(strings.Join(item.CommentsOn(h+1, l+1), "\n"))
			}
		}
	}
	if len(open.Items) == 0 {
		say(open.Empty)
	}
	for _, f := range open.Fields {
		say(f.Section)
		r := row{text: d.fieldText(f)}
		if !f.ReadOnly {
			r.field = &f
		}
		rows = append(rows, r)
	}
	offer("", open.Buttons, contract.DialogAnswer{})
	return rows
}

func itemText(item contract.Item) string {
	parts := []string{item.Key, item.Label, item.Detail, item.DescribeState(time.Now())}
	if diff := item.Diff; diff != nil {
		parts = append(parts, fmt.Sprintf("+%d -%d", diff.Additions, diff.Deletions))
	}
	if item.Current {
		parts = append(parts, "✓")
	}
	return join(parts, "  ")
}

func (d *dialog) value(f contract.Field) string {
	if text, edited := d.typed[f.Name]; edited {
		return text
	}
	return f.Value
}

func (d *dialog) fieldText(f contract.Field) string {
	value := d.value(f)
	if f.Type == contract.FieldSecret {
		value = strings.Repeat("•", len(value))
	}
	if i := slices.IndexFunc(f.Options, func(o contract.Option) bool { return o.Value == value }); i >= 0 {
		value = cmp.Or(f.Options[i].Label, value)
	}
	if f.Type == contract.FieldToggle {
		value = cmp.Or(value, "false")
	}
	if value == "" && f.Placeholder != "" {
		value = "(" + f.Placeholder + ")"
	}
	return join([]string{join([]string{f.Label + ":", value, f.Source}, "  "), f.Help, f.Error}, "\n  ")
}

func join(parts []string, between string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), between)
}

// view returns the lines of the screen while a dialog is open.
func (d *dialog) view(open *contract.OpenDialog, width, height int) []string {
	keys := listHelp
	if open.Kind == contract.DialogForm {
		keys = formHelp
	}
	head := wrap(join([]string{open.Title, keys, open.Error}, "\n"), width)
	if open.Search != "" {
		head = append(head, wrap(open.Search+": "+open.Query, width)...)
	}
	head = append(head, strings.Repeat("─", width))
	room := max(1, height-len(head))
	var lines []string
	for i, r := range d.sync(open) {
		mark, first := "  ", len(lines)
		if i == d.at {
			mark = "❯ "
		}
		for _, line := range wrap(r.text, width-2) {
			lines, mark = append(lines, mark+line), "  "
		}
		if i == d.at && d.follow {
			d.top, d.follow = min(max(d.top, len(lines)-room), first), false
		}
	}
	d.top = max(0, min(d.top, len(lines)-room))
	return append(head, lines[d.top:min(d.top+room, len(lines))]...)
}

// press carries out one key in the open dialog.
func (d *dialog) press(win *contract.Window, open *contract.OpenDialog, key string) contract.Action {
	rows, at := d.sync(open), row{}
	if d.at >= 0 {
		at = rows[d.at]
	}
	if i := slices.IndexFunc(rows, func(r row) bool { return r.key == key }); i >= 0 && open.Search == "" && at.field == nil {
		at, key = rows[i], enter
	}
	switch {
	case key == escape, key == ctrlC, key == enter && !at.takesCursor():
		win.CancelDialog(open.Serial)
	case key == enter && at.answer != nil:
		at.answer.Values = maps.Clone(d.typed)
		return win.AnswerDialog(open.Serial, *at.answer)
	case key == ctrlS && open.Kind == contract.DialogForm && len(open.Buttons) > 0:
		return win.AnswerDialog(open.Serial, contract.DialogAnswer{Button: open.Buttons[0].ID, Values: maps.Clone(d.typed)})
	case key == down, key == tab, key == enter:
		d.move(rows, 1)
	case key == up:
		d.move(rows, -1)
	case key == pageDown:
		d.top += 10
	case key == pageUp:
		d.top -= 10
	case at.field != nil:
		d.typed[at.field.Name] = change(*at.field, d.value(*at.field), key)
	case open.Search != "":
		win.SearchDialog(edited(open.Query, key))
		d.at, d.top = -1, 0
	}
	return ""
}

func (d *dialog) move(rows []row, step int) {
	for i := d.at + step; i >= 0 && i < len(rows); i += step {
		if rows[i].takesCursor() {
			d.at, d.follow = i, true
			return
		}
	}
	d.top += step
}

// change returns a field's value after a key.
func change(f contract.Field, value, key string) string {
	switch {
	case key == " " && f.Type == contract.FieldToggle:
		return strconv.FormatBool(value != "true")
	case key == " " && len(f.Options) > 0:
		i := slices.IndexFunc(f.Options, func(o contract.Option) bool { return o.Value == value })
		return f.Options[(i+1)%len(f.Options)].Value
	case f.Type == contract.FieldToggle, f.Type == contract.FieldChoice:
		return value
	}
	return edited(value, key)
}
