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
// type in, and a list to choose from. A form stands in place of the last two.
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

	// shared is the frame's dialog, if that is what this draws, and form has its fields.
	shared *contract.OpenDialog
	form   *form
	// opener is the frame's dialog that was shown before this one, if any.
	opener *dialog
	// retyped says that the list is about to change because the field's text has.
	retyped bool

	// button counts the buttons of the row at the cursor from 1. At 0 the row itself is chosen.
	button           int
	at, top, bodyTop int
	bodyCut          bool // the text to read does not fit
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

func (d *dialog) current() choice {
	if choices := d.list(); len(choices) > 0 {
		return choices[d.at]
	}
	return choice{}
}

// holdsText reports whether closing the dialog could lose something typed.
func (d *dialog) holdsText() bool { return d.form != nil || d.typed() != "" }

func (d *dialog) paste(text string) {
	if d.form != nil {
		d.form.paste(text)
	} else if d.field != nil {
		d.field.Insert(either(d.multiline, text, joinLines(text)))
		d.at, d.retyped = 0, true
	}
}

func joinLines(text string) string { return strings.Join(strings.FieldsFunc(text, isLineEnd), " ") }

func isNewLineKey(name string) bool {
	return name == "shift+enter" || name == "alt+enter" || name == "ctrl+j"
}

func isLineEnd(r rune) bool { return r == '\r' || r == '\n' }

// closeDialog cancels the dialog, and any that it would go back to.
func (m *Model) closeDialog() {
	for m.dialog != nil {
		m.cancelDialog()
	}
	m.win.CloseDialogs()
}

func (m *Model) cancelDialog() {
	d := m.dialog
	m.dialog = d.opener // the next frame says whether it is still open
	if d.cancel != nil {
		d.cancel()
	}
}

// closing returns do, preceded by the end of the dialog. The frame's dialog ends when the frame says so.
func (m *Model) closing(do func()) func() {
	return func() {
		if m.dialog.button = 0; m.dialog.shared == nil {
			m.dialog = nil
		}
		do()
	}
}

func (m *Model) dialogKey(name string, key tea.KeyPressMsg) {
	d := m.dialog
	if d.form != nil {
		m.formKey(name, key)
		return
	}
	choices, before, at, row := d.list(), d.typed(), d.at, d.current()
	n, page := len(choices), max(d.box.Dy()-6, 1)
	keyed := slices.Concat(row.buttons, choices)
	bound := slices.IndexFunc(keyed, func(c choice) bool { return c.key == name && d.field == nil })
	switch stops := len(row.buttons) + 1; {
	case name == "esc", d.choices == nil && d.field == nil && slices.Contains([]string{"enter", "q", "?", "f1"}, name):
		m.cancelDialog()
	case bound >= 0:
		m.closing(keyed[bound].do)()
	case stops > 1 && (name == "tab" || name == "right" && d.field == nil):
		d.button = (d.button + 1) % stops
	case stops > 1 && (name == "shift+tab" || name == "left" && d.field == nil):
		d.button = (d.button + stops - 1) % stops
	case name == "enter" && d.button > 0 && d.button < stops:
		m.closing(row.buttons[d.button-1].do)()
	case name == "enter" && n > 0:
		m.closing(row.do)()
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
	case d.multiline && isNewLineKey(name):
		d.field.Insert("\n")
	case d.field != nil:
		d.field.Key(key)
	}
	if d.typed() != before {
		d.at, d.retyped = 0, true
	}
	if d.at != at {
		d.button = 0
	}
}

// scroll moves the text to read if it does not fit, or else the cursor.
func (d *dialog) scroll(lines int) {
	switch {
	case d.form != nil:
		d.form.at = max(min(d.form.at+max(min(lines, 1), -1), len(d.form.inputs)-1), 0)
	case d.bodyCut && d.field == nil:
		d.bodyTop += lines
	default:
		d.at, d.button = d.at+lines, 0
	}
}

func (m *Model) drawDialog() {
	t, d := m.theme, m.dialog
	width := max(min(m.size.X-2, either(d.wide || d.multiline, 96, 76)), min(m.size.X, 24))
	if d.shared != nil && d.shared.Kind == contract.DialogDiffs {
		width = max(width, min(m.size.X-4, 140))
	}
	top := either(m.size.Y < 30 || d.wide, min(m.size.Y/12, 2), m.size.Y/6)
	room := m.size.Y - top - min(top, 2) - 2

	var field, list, body, trouble []paint.Line
	cursor := image.Pt(0, -1)
	corner := t.Muted.Line("Esc").OnClick(m.cancelDialog)
	if d.shared != nil && d.shared.Busy {
		corner = paint.Join(t.Warn.Line("Working…  "), corner)
	}
	if d.shared != nil && d.shared.Error != "" {
		trouble = append([]paint.Line{nil}, t.Bad.Wrap(d.shared.Error, width-4)...)
		trouble = trouble[:min(len(trouble), max(room/2, 0))]
		room -= len(trouble)
	}
	if d.body != nil {
		body = d.body(width - 4)
	}
	if d.form != nil {
		field, cursor = m.drawForm(width-4, room-min(len(body), 4)-min(len(body), 1))
	} else if d.field != nil {
		field, cursor = d.field.View(t.Plain, width-6, either(d.multiline, room-2, 1))
		if d.typed() == "" {
			field[0] = t.Muted.Line(d.placeholder)
		}
		field, cursor.X = paint.Hang(t.Accent.Text("❯ "), paint.Gap(2), field), cursor.X+2
	}
	if d.form == nil && (d.choices != nil || d.shared != nil && d.field != nil) {
		height := max(room-len(field)-min(len(body), 4)-2, 1)
		list = m.drawDialogList(width-4, either(d.shared != nil && d.wide, height, min(height, 14)))
		if field != nil {
			field = append(field, t.Rule.Line(strings.Repeat("─", max(width-4, 0))))
		}
	}
	if len(body) > 0 {
		controls := min(len(field)+len(list), 1)
		height := min(len(body), max(room-len(field)-len(list)-controls, 0))
		if d.bodyTop = max(min(d.bodyTop, len(body)-height), 0); d.bodyTop+height < len(body) {
			corner = paint.Join(t.Warn.Line("PgDn for more  "), corner)
		}
		d.bodyCut = height < len(body)
		body = fill(body[d.bodyTop:d.bodyTop+height], height+controls)
	}

	box := paint.Box(t.Accent, t.Bold.Line(d.title), corner, slices.Concat(body, field, list, trouble), width)
	d.box = image.Rect(0, 0, width, len(box)).Add(image.Pt((m.size.X-width)/2, top))
	for y := range m.screen {
		m.screen[y] = m.screen[y].Only(t.Rule)
		if y >= top && y < d.box.Max.Y {
			m.screen[y] = m.screen[y].Overlay(d.box.Min.X, box[y-top])
		}
	}
	m.cursor = nil
	if cursor.Y >= 0 {
		m.placeCursor(d.box.Min.Add(cursor).Add(image.Pt(2, 1+len(body))))
	}
}

// drawDialogList draws the rows around the cursor, and under them the buttons of the one at it.
func (m *Model) drawDialogList(width, height int) (lines []paint.Line) {
	t, d := m.theme, m.dialog
	choices := d.list()
	if len(choices) == 0 {
		return []paint.Line{t.Muted.Line(either(d.typed() == "", " Nothing here", " Nothing matches"))}
	}
	var foot []paint.Line
	if slices.ContainsFunc(choices, func(c choice) bool { return len(c.buttons) > 0 }) {
		buttons := slices.Clone(choices[d.at].buttons)
		if d.shared != nil && d.shared.Kind == contract.DialogDiffs { // its own buttons are at the end of a long list
			buttons = append(buttons, m.buttons(d.shared.Buttons, contract.DialogAnswer{})...)
		}
		for i := range buttons {
			buttons[i].do = m.closing(buttons[i].do)
		}
		foot = []paint.Line{nil, paint.Spread(m.drawButtons(buttons, d.button-1, d.field == nil), t.Muted.Line(either(len(buttons) > 0, "Tab", "")), width)}
		height = max(height-len(foot), 1)
	}
	column := m.labelColumn(choices, width)
	rowLines := func(i int) (lines []paint.Line) {
		c := choices[i]
		if c.section != "" {
			lines = append(lines, t.Muted.With(t.Bold).Line(" "+excerpt(c.section)))
		}
		do := m.closing(c.do)
		c.do = func() {
			d.at = i
			do()
		}
		return append(lines, m.drawChoice(c, column, width, i == d.at)...)
	}
	// The top row is the nearest to the last one that leaves the cursor's row in sight.
	highest := d.at
	for used := len(rowLines(d.at)); highest > max(min(d.top, len(choices)-height), 0); highest-- {
		if used += len(rowLines(highest - 1)); used > height {
			break
		}
	}
	next := highest
	for d.top = highest; next < len(choices) && len(lines) < height; next++ {
		lines = append(lines, rowLines(next)...)
	}
	if last := height - 1; next < len(choices) || len(lines) > height {
		lines = append(lines[:last], lines[last].Overlay(width-1, t.Muted.Line("↓")))
	}
	return append(lines, foot...)
}

// drawButtons draws buttons side by side, with the one at an index highlighted.
func (m *Model) drawButtons(buttons []choice, at int, withKeys bool) (line paint.Line) {
	t := m.theme
	for i, b := range buttons {
		text := either(b.danger, t.Bad, t.Plain).Line("[ " + b.label + " ]")
		if withKeys && b.key != "" {
			text = append(text, t.Accent.Text(" "+b.key))
		}
		if i == at {
			text = text.With(t.Bold).On(t.Selected)
		}
		line = paint.Join(line, paint.Line{paint.Gap(1)}, text.OnClick(b.do), paint.Line{paint.Gap(1)})
	}
	return line
}

// drawChoices draws the part of a list from top, with the choice at an index highlighted.
func (m *Model) drawChoices(choices []choice, at, top, width, height int) (lines []paint.Line) {
	column := m.labelColumn(choices, width)
	for i := top; i < min(top+height, len(choices)); i++ {
		lines = append(lines, m.drawChoice(choices[i], column, width, i == at)...)
	}
	if last := len(lines) - 1; last >= 0 && top+height < len(choices) {
		lines[last] = lines[last].Overlay(width-1, m.theme.Muted.Line("↓"))
	}
	return lines
}

// labelColumn returns the width at which the details of choices line up.
func (m *Model) labelColumn(choices []choice, width int) (column int) {
	for _, c := range choices {
		if c.detail != "" {
			column = min(max(column, m.theme.Plain.Line(c.label).Width()), width*2/5)
		}
	}
	return column
}

func (m *Model) drawChoice(c choice, column, width int, selected bool) (lines []paint.Line) {
	t := m.theme
	if c.draw != nil { // its lines have backgrounds of their own, so a mark shows the cursor
		lines = paint.Hang(t.Accent.Text(either(selected, "❯", " ")), paint.Gap(1), c.draw(width-1))
		lines[0] = lines[0].Fit(width).OnClick(c.do)
		return lines
	}
	text := either(c.danger, t.Bad, t.Plain).Line(c.label)
	if c.detail != "" {
		text = append(text.Fit(column), t.Muted.Text("  "+c.detail))
	}
	end := t.Accent.Line(keyName(c.key) + " ")
	if c.current {
		end = t.Good.Line("✓ ")
	}
	if c.state != nil {
		end = paint.Join(c.state().Clip(width/2), end)
	}
	line := paint.Spread(text.Indent(1), end, width).OnClick(c.do)
	return []paint.Line{either(selected, line.On(t.Selected), line)}
}
