package ui

import (
	"cmp"
	"image"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/editor"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// shownSuggestions is how many of a field's suggestions are in sight at once.
const shownSuggestions = 6

// A form is what has been typed into the fields of the frame's dialog.
type form struct {
	inputs []*input
	// at counts the inputs, and then the buttons.
	at, top int
	// suggestion is the index of the one that Enter takes, or -1.
	suggestion int
}

// An input keeps a field's value, of whatever type, in an editor.
type input struct {
	contract.Field
	editor.Editor
}

// newForm returns the form for fields, with what the user has edited in the form before it.
// The cursor goes to what needs attention: an error, new suggestions, or at first a gap.
func newForm(old *form, fields []contract.Field) *form {
	f, attention := &form{suggestion: -1}, -1
	for i, field := range fields {
		in := old.find(field.Name)
		if in == nil {
			in = new(input)
		}
		if in.Text() == in.Value && in.Value != field.Value {
			in.Reset(field.Value)
		}
		suggests := old != nil && field.Type != contract.FieldChoice && len(in.Options) == 0 && len(field.Options) > 0
		isGap := old == nil && field.Value == "" && !field.ReadOnly && field.Source == "" && (field.Required || field.Type == contract.FieldSecret)
		if attention < 0 && (field.Error != "" && field.Error != in.Error || suggests || isGap) {
			attention, f.suggestion = i, either(suggests && in.Text() == "", 0, -1)
		}
		in.Field, in.Secret = field, field.Type == contract.FieldSecret
		f.inputs = append(f.inputs, in)
	}
	if old != nil {
		f.at, f.top = old.at, old.top
	}
	if attention >= 0 {
		f.at = attention
	} else if old != nil {
		f.suggestion = old.suggestion
	}
	return f
}

func (f *form) find(name string) *input {
	if f != nil {
		if i := slices.IndexFunc(f.inputs, func(in *input) bool { return in.Name == name }); i >= 0 {
			return f.inputs[i]
		}
	}
	return nil
}

func (f *form) values() map[string]string {
	values := map[string]string{}
	for _, in := range f.inputs {
		values[in.Name] = in.Text()
	}
	return values
}

// focused returns the input that has the cursor, or an inert one while a button has it.
func (f *form) focused() *input {
	if f.at < len(f.inputs) {
		return f.inputs[f.at]
	}
	return &input{Field: contract.Field{ReadOnly: true}}
}

func (in *input) takesText() bool {
	return !in.ReadOnly && in.Type != contract.FieldToggle && in.Type != contract.FieldChoice
}

func (in *input) suggestions() []contract.Option {
	if !in.takesText() {
		return nil
	}
	return contract.Narrow(in.Options, either(in.Text() == in.Value, "", in.Text()), func(o contract.Option) (string, string) { return o.Value, o.Label })
}

// step moves a toggle or a choice to a neighbouring value.
func (in *input) step(by int) {
	if n := len(in.Options); in.Type == contract.FieldToggle {
		in.Reset(strconv.FormatBool(in.Text() != "true"))
	} else if n > 0 {
		at := slices.IndexFunc(in.Options, func(o contract.Option) bool { return o.Value == in.Text() })
		in.Reset(in.Options[(at+by+n)%n].Value)
	}
}

func (f *form) paste(text string) {
	if in := f.focused(); in.takesText() {
		in.Insert(either(in.Type == contract.FieldLines, text, joinLines(text)))
		f.suggestion = -1
	}
}

func (m *Model) formKey(name string, key tea.KeyPressMsg) {
	f, buttons := m.dialog.form, m.buttons(m.dialog.shared.Buttons, contract.DialogAnswer{})
	in, stops := f.focused(), max(len(f.inputs)+len(buttons), 1)
	suggestions, onButton := in.suggestions(), f.at >= len(f.inputs)
	move := func(by int) { f.at, f.suggestion = (f.at+by+stops)%stops, -1 }
	isLines := in.Type == contract.FieldLines && in.takesText()
	switch {
	case name == "esc":
		m.cancelDialog()
	case isLines && isNewLineKey(name):
		in.Insert("\n")
	case isLines && (name == "up" || name == "down") && strings.Contains(in.Text(), "\n"):
		in.Key(key)
	case name == "down" && f.suggestion < len(suggestions)-1:
		f.suggestion++
	case name == "up" && f.suggestion >= 0:
		f.suggestion--
	case name == "tab", name == "down", name == "right" && onButton:
		move(1)
	case name == "shift+tab", name == "up", name == "left" && onButton:
		move(-1)
	case name == "enter" && onButton && f.at < len(f.inputs)+len(buttons):
		buttons[f.at-len(f.inputs)].do()
	case name == "enter", name == "ctrl+s":
		if f.suggestion >= 0 && f.suggestion < len(suggestions) {
			in.Reset(suggestions[f.suggestion].Value)
		}
		if len(buttons) > 0 && (name == "ctrl+s" || f.at == len(f.inputs)-1 && !buttons[0].danger) {
			buttons[0].do()
		} else {
			move(1)
		}
	case in.takesText():
		in.Key(key)
		f.suggestion = -1
	case in.ReadOnly:
	case name == "left", name == "right":
		in.step(either(name == "left", -1, 1))
	case key.Text == " ", key.Text != "" && in.Type == contract.FieldChoice:
		m.changeInput(in, strings.TrimSpace(key.Text))
	}
}

// changeInput flips a toggle, or lists a choice's options, narrowed by what was typed.
func (m *Model) changeInput(in *input, typed string) {
	if in.Type == contract.FieldToggle {
		in.step(1)
		return
	}
	form := m.dialog
	var choices []choice
	for _, o := range in.Options {
		choices = append(choices, choice{label: excerpt(cmp.Or(o.Label, o.Value)), current: o.Value == in.Text(), do: func() {
			in.Reset(o.Value)
			m.dialog = form
		}})
	}
	d := m.pick(oneLine(in.Label), "Type to narrow", func(typed string) []choice { return matching(choices, typed) })
	d.cancel = func() { m.dialog = form }
	if typed != "" {
		d.paste(typed)
	}
}

// drawForm draws the fields that fit in a height, and the buttons. The cursor is at -1 if no text is being typed.
func (m *Model) drawForm(width, height int) (lines []paint.Line, cursor image.Point) {
	t, f, column := m.theme, m.dialog.form, 0
	buttons := m.buttons(m.dialog.shared.Buttons, contract.DialogAnswer{})
	f.at = max(min(f.at, len(f.inputs)+len(buttons)-1), 0)
	for _, in := range f.inputs {
		column = min(max(column, t.Plain.Line(in.Label).Width()+4), width/2)
	}
	var first, last int // the lines of the focused field
	for i, in := range f.inputs {
		start := len(lines)
		if in.Section != "" {
			lines = append(append(lines, make([]paint.Line, min(i, 1))...), t.Bold.Line(excerpt(in.Section)))
		}
		drawn, at := m.drawInput(i, column, width)
		if i == f.at {
			first, last, cursor = start, len(lines)+len(drawn)-1, at.Add(image.Pt(0, len(lines)))
		}
		lines = append(lines, drawn...)
	}
	hint := either(len(f.inputs) > 1 && len(buttons) > 0, "Tab next · Ctrl+S ", "")
	foot := m.drawButtons(buttons, f.at-len(f.inputs), false)
	if hint != "" {
		hint += strings.ToLower(buttons[0].label)
	}
	if foot.Width()+len(hint) < width {
		foot = paint.Spread(foot, t.Muted.Line(hint), width)
	}
	feet := foot.Wrap(width)
	height = min(max(height-len(feet)-1, 1), len(lines))
	if f.at < len(f.inputs) {
		f.top = scrolled(scrolled(f.top, last, len(lines), height), first, len(lines), height)
	}
	f.top = min(f.top, len(lines)-height)
	more := t.Muted.Line(either(f.top+height < len(lines), "  ↓ more", ""))
	if cursor.Y -= f.top; !f.focused().takesText() || cursor.Y >= height {
		cursor.Y = -1
	}
	return slices.Concat(lines[f.top:f.top+height], []paint.Line{more}, feet), cursor
}

func (m *Model) drawInput(i, column, width int) (lines []paint.Line, cursor image.Point) {
	t, f := m.theme, m.dialog.form
	in, focused := f.inputs[i], i == f.at
	source := t.Muted.Line(excerpt(in.Source)).Clip(width / 3)
	room, style := max(width-column-source.Width()-1, 1), either(in.ReadOnly, t.Muted, t.Plain)
	switch in.Type {
	case contract.FieldToggle:
		lines = []paint.Line{style.Line(either(in.Text() == "true", "[x] on", "[ ] off"))}
	case contract.FieldChoice:
		label := cmp.Or(in.Text(), in.Placeholder)
		if o := slices.IndexFunc(in.Options, func(o contract.Option) bool { return o.Value == in.Text() }); o >= 0 {
			label = cmp.Or(in.Options[o].Label, label)
		}
		lines = []paint.Line{append(style.Line(excerpt(label)).Clip(room-2), t.Muted.Text(either(in.ReadOnly, "", " ▾")))}
	default:
		if lines, cursor = in.View(style, room, either(in.Type == contract.FieldLines, 8, 1)); in.Text() == "" {
			lines[0] = t.Muted.Line(excerpt(in.Placeholder)).Clip(room)
		}
	}
	label := paint.Join(t.Accent.Line(either(focused, "❯ ", "  ")), either(focused, t.Bold, t.Plain).Line(excerpt(in.Label)).Clip(column-4)).Fit(column)
	lines = append([]paint.Line{paint.Spread(paint.Join(label, lines[0]), source, width)}, indent(lines[1:], column)...)
	lines[0] = lines[0].OnClick(func() {
		if f.at, f.suggestion = i, -1; !in.ReadOnly && !in.takesText() {
			m.changeInput(in, "")
		}
	})
	if in.Error != "" {
		lines = append(lines, indent(t.Bad.Wrap(in.Error, width-column), column)...)
	}
	if !focused {
		return lines, cursor
	}
	help := in.Help
	if !in.ReadOnly && !in.takesText() {
		help = strings.TrimSpace(help + " Space changes it.")
	}
	if help != "" {
		lines = append(lines, indent(t.Muted.Wrap(help, width-column), column)...)
	}
	var suggestions []choice
	for _, o := range in.suggestions() {
		suggestions = append(suggestions, choice{label: excerpt(o.Value), detail: excerpt(o.Label), do: func() { in.Reset(o.Value) }})
	}
	top := scrolled(0, f.suggestion, len(suggestions), shownSuggestions)
	return append(lines, indent(m.drawChoices(suggestions, f.suggestion, top, width-column+1, shownSuggestions), column-1)...), cursor.Add(image.Pt(column, 0))
}
