// Package paint builds a screen out of styled text.
//
// Text becomes a [Span] only through [Style.Text], which makes it printable, and a screen
// is made of spans alone. So nothing that a user, a model or a file wrote can reach the
// terminal as a control sequence.
package paint

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/pkg/contract"
)

// A Style is a look for text, and the terminal's way of measuring it.
type Style struct {
	sgr    string
	method ansi.Method
}

// With returns s with the look of over on top.
func (s Style) With(over Style) Style { return Style{s.sgr + over.sgr, s.method} }

// Text returns text in this style, on one line.
func (s Style) Text(text string) Span {
	text = strings.ReplaceAll(strings.ReplaceAll(contract.Printable(text), "\n", " "), "\t", "    ")
	return Span{text: text, width: s.method.StringWidth(text), style: s}
}

// Line returns a line of nothing but text.
func (s Style) Line(text string) Line { return Line{s.Text(text)} }

// A Span is a run of printable text in one style.
type Span struct {
	text  string
	width int
	style Style
	click func()
}

// Gap returns a span of blank cells.
func Gap(width int) Span {
	width = max(width, 0)
	return Span{text: strings.Repeat(" ", width), width: width}
}

// OnClick returns s as a button.
func (s Span) OnClick(click func()) Span {
	s.click = click
	return s
}

// A Line is one row of a screen, or a part of one. Its methods leave it as it is.
type Line []Span

// Join puts lines side by side.
func Join(lines ...Line) Line { return slices.Concat(lines...) }

// Width counts the cells that l takes.
func (l Line) Width() (width int) {
	for _, s := range l {
		width += s.width
	}
	return width
}

// String returns the text of l, with no styles.
func (l Line) String() string {
	var text strings.Builder
	for _, s := range l {
		text.WriteString(s.text)
	}
	return text.String()
}

// Indent returns l after some blank cells.
func (l Line) Indent(width int) Line { return Join(Line{Gap(width)}, l) }

// Clip shortens l to width, with an ellipsis if it has to.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width < 1 {
		return nil
	}
	l = l.Slice(0, width-1)
	ellipsis := Span{text: "…", width: 1}
	if len(l) > 0 {
		ellipsis.style, ellipsis.click = l[len(l)-1].style, l[len(l)-1].click
	}
	return append(l, ellipsis)
}

// Fit clips or pads l to exactly width.
func (l Line) Fit(width int) Line {
	l = l.Clip(width)
	return append(slices.Clip(l), Gap(width-l.Width()))
}

// Spread fills width with left and right at its two ends. Left gives way first.
func Spread(left, right Line, width int) Line {
	if right = right.Clip(width); right.Width() == 0 {
		return left.Fit(width)
	}
	room := width - right.Width()
	return Join(left.Clip(room-1).Fit(room), right)
}

// Slice returns the cells from one column up to another. Half a wide character is a blank.
func (l Line) Slice(from, to int) (part Line) {
	x := 0
	for _, s := range l {
		lo, hi := max(from-x, 0), min(to-x, s.width)
		x += s.width
		if lo < hi {
			part = append(part, s.slice(lo, hi))
		}
	}
	return part
}

func (s Span) slice(from, to int) Span {
	if from == 0 && to == s.width {
		return s
	}
	var text strings.Builder
	for x, rest := 0, s.text; x < to && rest != ""; {
		cluster, width := s.style.Next(rest)
		if x >= from && x+width <= to {
			text.WriteString(cluster)
		} else {
			text.WriteString(Gap(min(x+width, to) - max(x, from)).text)
		}
		x, rest = x+width, rest[len(cluster):]
	}
	s.text, s.width = text.String(), to-from
	return s
}

// Next returns the first character of text as a reader sees it, and its width on screen.
func (s Style) Next(text string) (cluster string, width int) {
	if c := text[0]; c >= ' ' && c <= '~' && (len(text) == 1 || text[1] <= '~') {
		return text[:1], 1
	}
	cluster, _ = ansi.FirstGraphemeCluster(text, s.method)
	return cluster, s.Text(cluster).width
}

// On returns l on a background.
func (l Line) On(under Style) Line {
	return l.each(func(s *Span) { s.style.sgr = under.sgr + s.style.sgr })
}

// With returns l with a style on top of its own.
func (l Line) With(over Style) Line {
	return l.each(func(s *Span) { s.style = s.style.With(over) })
}

// Only returns l in one style, and with no buttons.
func (l Line) Only(style Style) Line {
	return l.each(func(s *Span) { s.style.sgr, s.click = style.sgr, nil })
}

// OnClick makes a button of every part of l that is not one already.
func (l Line) OnClick(click func()) Line {
	return l.each(func(s *Span) {
		if s.click == nil {
			s.click = click
		}
	})
}

// WithoutButtons returns l with blanks in the place of its buttons.
func (l Line) WithoutButtons() Line {
	return l.each(func(s *Span) {
		if s.click != nil {
			*s = Gap(s.width)
		}
	})
}

func (l Line) each(change func(*Span)) Line {
	l = slices.Clone(l)
	for i := range l {
		change(&l[i])
	}
	return l
}

// Button returns what a click in column x does, or nil.
func (l Line) Button(x int) func() {
	for _, s := range l {
		if x -= s.width; x < 0 {
			return s.click
		}
	}
	return nil
}

// Mark puts a style on the places where l reads text, ignoring case.
func (l Line) Mark(text string, style Style) Line {
	if text = strings.ToLower(text); text == "" || len(l) == 0 {
		return l
	}
	measure, x := l[len(l)-1].style.method, 0
	parts := strings.Split(strings.ToLower(l.String()), text)
	for _, before := range parts[:len(parts)-1] {
		from := x + measure.StringWidth(before)
		x = from + measure.StringWidth(text)
		l = l.Overlay(from, l.Slice(from, x).With(style))
	}
	return l
}

// Overlay returns l with over in place of the cells from column x.
func (l Line) Overlay(x int, over Line) Line {
	return Join(l.Slice(0, x).Fit(x), over, l.Slice(x+over.Width(), l.Width()))
}

// Render returns lines as a terminal takes them.
func Render(lines []Line) string {
	var out strings.Builder
	out.Grow(len(lines) * 256)
	for y, line := range lines {
		if y > 0 {
			out.WriteByte('\n')
		}
		for _, s := range line {
			out.WriteString(s.style.sgr)
			out.WriteString(s.text)
			if s.style.sgr != "" {
				out.WriteString(ansi.ResetStyle)
			}
		}
	}
	return out.String()
}
