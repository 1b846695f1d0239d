package ui

import (
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/editor"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// A dialog is a box over the screen with any of three parts: text to read, a field to
// type in, and a list to choose from. Every menu, picker and question is one.
type dialog struct {
	title string
	wide  bool
	body  func(width int) []paint.Line

	field       *editor.Editor
	placeholder string
	multiline   bool
	// submit takes the field's text if there is no list.
	submit func(text string)

	// choices lists what is on offer for the field's text. It is asked on every draw.
	choices func(typed string) []choice
	// complete, if set, returns what Tab makes of the field for a choice.
	complete func(choice) string
	// cancel, if set, runs when Esc has closed the dialog.
	cancel func()

	at, top, bodyTop int
	box              image.Rectangle
}

// menu opens a fixed list, whose keys work as they are.
func (m *Model) menu(title string, choices []choice) {
	m.dialog = &dialog{title: title, choices: func(string) []choice { return choices }}
	m.dialog.at = max(slices.IndexFunc(choices, func(c choice) bool { return c.current }), 0)
}

// ask opens a field that starts as text.
func (m *Model) ask(title, placeholder, text string, submit func(text string)) *dialog {
	m.dialog = &dialog{title: title, field: new(editor.Editor), placeholder: placeholder, submit: submit}
	m.dialog.field.Reset(text)
	return m.dialog
}

// pick opens a list that is narrowed by typing.
func (m *Model) pick(title, placeholder string, choices func(typed string) []choice) *dialog {
	m.dialog = &dialog{title: title, field: new(editor.Editor), placeholder: placeholder, choices: choices}
	m.dialog.at = max(slices.IndexFunc(choices(""), func(c choice) bool { return c.current }), 0)
	return m.dialog
}

func matching(choices []choice, typed string) []choice {
	return contract.Narrow(choices, typed, func(c choice) (label, detail string) { return c.label, c.detail })
}

func (d *dialog) typed() string {
	if d.field == nil {
		return ""
	}
	return d.field.Text()
}

func (d *dialog) list() []choice {
	if d.choices == nil {
		return nil
	}
	choices := d.choices(d.typed())
	d.at = max(min(d.at, len(choices)-1), 0)
	return choices
}

func (d *dialog) paste(text string) {
	if d.field != nil {
		d.field.Insert(either(d.multiline, text, strings.Join(strings.FieldsFunc(text, isLineEnd), " ")))
		d.at = 0
	}
}

func isLineEnd(r rune) bool { return r == '\r' || r == '\n' }

// closeDialog cancels the dialog, and any that it would go back to.
func (m *Model) closeDialog() {
	for m.dialog != nil {
		m.cancelDialog()
	}
}

func (m *Model) cancelDialog() {
	d := m.dialog
	m.dialog = nil
	if d.cancel != nil {
		d.cancel()
	}
}

// closing returns do, preceded by the end of the dialog.
func (m *Model) closing(do func()) func() {
	return func() {
		m.dialog = nil
		do()
	}
}

func (m *Model) dialogKey(name string, key tea.KeyPressMsg) {
	d := m.dialog
	choices, before := d.list(), d.typed()
	n, page := len(choices), max(d.box.Dy()-6, 1)
	bound := slices.IndexFunc(choices, func(c choice) bool { return c.key == name && d.field == nil })
	switch {
	case name == "esc", d.choices == nil && d.field == nil && slices.Contains([]string{"enter", "q", "?", "f1"}, name):
		m.cancelDialog()
	case bound >= 0:
		m.closing(choices[bound].do)()
	case name == "enter" && n > 0:
		m.closing(choices[d.at].do)()
	case name == "enter" && d.submit != nil:
		m.closing(func() { d.submit(before) })()
	case name == "tab" && n > 0 && d.complete != nil:
		d.field.Reset(d.complete(choices[d.at]))
	case n > 0 && (name == "up" || name == "shift+tab"):
		d.at = (d.at + n - 1) % n
	case n > 0 && (name == "down" || name == "tab"):
		d.at = (d.at + 1) % n
	case name == "pgup", name == "pgdown":
		d.scroll(either(name == "pgup", -page, page))
	case d.field == nil && (name == "up" || name == "down"):
		d.scroll(either(name == "up", -1, 1))
	case d.multiline && (name == "shift+enter" || name == "alt+enter" || name == "ctrl+j"):
		d.field.Insert("\n")
	case d.field != nil:
		d.field.Key(key)
	}
	if d.typed() != before {
		d.at = 0
	}
}

// scroll moves the text to read, or in a dialog that is all list, the list's cursor.
func (d *dialog) scroll(lines int) {
	if d.body != nil && d.field == nil {
		d.bodyTop += lines
	} else {
		d.at += lines
	}
}

func (m *Model) drawDialog() {
	t, d := m.theme, m.dialog
	width := max(min(m.size.X-2, either(d.wide || d.multiline, 96, 76)), min(m.size.X, 24))
	top := either(m.size.Y < 30 || d.wide, min(m.size.Y/12, 2), m.size.Y/6)
	room := m.size.Y - top - min(top, 2) - 2

	var field, list, body []paint.Line
	var cursor image.Point
	if d.field != nil {
		field, cursor = d.field.View(t.Plain, width-6, either(d.multiline, room-2, 1))
		if d.typed() == "" {
			field[0] = t.Muted.Line(d.placeholder)
		}
		field = paint.Hang(t.Accent.Text("❯ "), paint.Gap(2), field)
	}
	if d.body != nil {
		body = d.body(width - 4)
	}
	if d.choices != nil {
		list = m.drawDialogList(width-4, min(max(room-len(field)-min(len(body), 4)-2, 1), 14))
		if field != nil {
			field = append(field, t.Rule.Line(strings.Repeat("─", max(width-4, 0))))
		}
	}
	corner := t.Muted.Line("Esc").OnClick(m.cancelDialog)
	if len(body) > 0 {
		controls := min(len(field)+len(list), 1)
		height := min(len(body), max(room-len(field)-len(list)-controls, 0))
		if d.bodyTop = max(min(d.bodyTop, len(body)-height), 0); d.bodyTop+height < len(body) {
			corner = paint.Join(t.Warn.Line("PgDn for more  "), corner)
		}
		body = fill(body[d.bodyTop:d.bodyTop+height], height+controls)
	}

	box := paint.Box(t.Accent, t.Bold.Line(d.title), corner, slices.Concat(body, field, list), width)
	d.box = image.Rect(0, 0, width, len(box)).Add(image.Pt((m.size.X-width)/2, top))
	for y := range m.screen {
		m.screen[y] = m.screen[y].Only(t.Rule)
		if y >= top && y < d.box.Max.Y {
			m.screen[y] = m.screen[y].Overlay(d.box.Min.X, box[y-top])
		}
	}
	m.cursor = nil
	if d.field != nil {
		m.placeCursor(d.box.Min.Add(cursor).Add(image.Pt(4, 1+len(body))))
	}
}

func (m *Model) drawDialogList(width, height int) []paint.Line {
	d := m.dialog
	choices := slices.Clone(d.list())
	if len(choices) == 0 {
		return []paint.Line{m.theme.Muted.Line(either(d.typed() == "", " Nothing here", " Nothing matches"))}
	}
	for i := range choices {
		choices[i].do = m.closing(choices[i].do)
	}
	d.top = scrolled(d.top, d.at, len(choices), height)
	return m.drawChoices(choices, d.at, d.top, width, height)
}

// drawChoices draws the part of a list from top, with the choice at an index highlighted.
func (m *Model) drawChoices(choices []choice, at, top, width, height int) (lines []paint.Line) {
	t, column := m.theme, 0
	shown := choices[min(top, len(choices)):min(top+height, len(choices))]
	for _, c := range choices {
		if c.detail != "" {
			column = min(max(column, t.Plain.Line(c.label).Width()), width/2)
		}
	}
	for i, c := range shown {
		text := t.Plain.Line(c.label)
		if c.detail != "" {
			text = append(text.Fit(column), t.Muted.Text("  "+c.detail))
		}
		end := t.Accent.Line(keyName(c.key) + " ")
		if c.current {
			end = t.Good.Line("✓ ")
		}
		if i == len(shown)-1 && top+height < len(choices) {
			end = append(end, t.Muted.Text("↓"))
		}
		line := paint.Spread(text.Indent(1), end, width).OnClick(c.do)
		if top+i == at {
			line = line.On(t.Selected)
		}
		lines = append(lines, line)
	}
	return lines
}
