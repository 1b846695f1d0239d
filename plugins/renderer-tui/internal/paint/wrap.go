package paint

import (
	"slices"
	"strings"
)

// Wrap breaks l between words into lines of at most width.
func (l Line) Wrap(width int) []Line { return l.wrap(width, true) }

// Break is Wrap for code and output, in which spaces count: every one is kept.
func (l Line) Break(width int) []Line { return l.wrap(width, false) }

// Wrap returns text of any number of lines, broken between words.
func (s Style) Wrap(text string, width int) []Line { return s.wrap(text, width, true) }

// Break returns text of any number of lines, broken between words with every space kept.
func (s Style) Break(text string, width int) []Line { return s.wrap(text, width, false) }

func (s Style) wrap(text string, width int, dropSpace bool) (lines []Line) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		lines = append(lines, s.Line(line).wrap(width, dropSpace)...)
	}
	return lines
}

// A place is a point in a line: a span, and the bytes and cells of it that come before.
type place struct{ span, bytes, cells int }

func (l Line) wrap(width int, dropSpace bool) (lines []Line) {
	l = slices.Clone(l)
	for {
		end, next, found := l.breakAt(width, dropSpace)
		if !found {
			return append(lines, l)
		}
		head := slices.Clone(l[:end.span+1])
		head[end.span].text, head[end.span].width = l[end.span].text[:end.bytes], end.cells
		lines, l = append(lines, head), l[next.span:]
		l[0].text, l[0].width = l[0].text[next.bytes:], l[0].width-next.cells
	}
}

// breakAt finds where the first row of l ends and where the next begins, if l is too wide.
// A row has at least one character, however narrow.
func (l Line) breakAt(width int, dropSpace bool) (end, next place, found bool) {
	x, inText := 0, false
	for i, s := range l {
		for at := (place{span: i}); at.bytes < len(s.text); {
			cluster, cells := s.style.Next(s.text[at.bytes:])
			after := place{i, at.bytes + len(cluster), at.cells + cells}
			switch {
			case dropSpace && inText && cluster == " ":
				end, next, found = at, after, true
			case inText && cluster == " " && x+cells <= width:
				end, next, found = after, after, true
			case inText && cells > 1 && !strings.Contains("，。、；：？！）」』", cluster):
				end, next, found = at, at, true
			}
			if x > 0 && x+cells > width {
				if !found {
					end, next = at, at
				}
				return end, next, true
			}
			x, at, inText = x+cells, after, inText || cluster != " "
		}
	}
	return end, next, false
}

// Hang puts first before the first line, and rest before each of the others.
func Hang(first, rest Span, lines []Line) []Line {
	hung := make([]Line, len(lines))
	for i, line := range lines {
		hung[i] = Join(Line{first}, line)
		first = rest
	}
	return hung
}

// Box draws a frame of the given width around lines, with labels in its top edge.
// The lines get four cells less than width.
func Box(edge Style, title, corner Line, lines []Line, width int) []Line {
	rule := func(n int) Span { return edge.Text(strings.Repeat("─", max(n, 0))) }
	pad := func(label Line, room int) Line {
		if label.Width() == 0 || room < 4 {
			return nil
		}
		return Join(Line{Gap(1)}, label.Clip(room-2), Line{Gap(1)})
	}
	title = pad(title, width-4)
	corner = pad(corner, width-4-title.Width())
	box := []Line{Join(edge.Line("╭─"), title, Line{rule(width - 4 - title.Width() - corner.Width())}, corner, edge.Line("─╮"))}
	left, right := edge.Line("│ "), edge.Line(" │")
	for _, line := range lines {
		box = append(box, Join(left, line.Fit(width-4), right))
	}
	return append(box, Line{edge.Text("╰"), rule(width - 2), edge.Text("╯")})
}
