package editor

import (
	"image"
	"slices"
	"strings"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// A row is the part of the text between two offsets that takes one line of the screen.
type row struct{ from, to int }

// View returns at most height rows of the text, around the cursor, and the cursor's place in them.
// A single row is not wrapped: it scrolls sideways.
func (e *Editor) View(style paint.Style, width, height int) (lines []paint.Line, cursor image.Point) {
	e.style, e.width, height = style, width, max(height, 1)
	if e.Secret {
		dots := min(len(e.text), max(width-1, 0))
		return []paint.Line{style.Line(strings.Repeat("•", dots))}, image.Pt(min(e.cursor, dots), 0)
	}
	if height == 1 {
		e.width = 0
	}
	rows, at := e.around(height)
	top, _ := slices.BinarySearchFunc(rows, e.top, func(r row, offset int) int { return r.from - offset })
	top = max(0, at-height+1, min(top, at, len(rows)-height))
	e.top = rows[top].from
	for _, r := range rows[top:min(top+height, len(rows))] {
		lines = append(lines, style.Line(e.text[r.from:r.to]))
	}
	x := e.column(rows[at])
	if height > 1 {
		e.shift = 0
		return lines, image.Pt(x, at-top)
	}
	e.shift = max(0, x-width+1, min(e.shift, x-1, lines[0].Width()-width+1))
	if lines[0] = lines[0].Slice(e.shift, e.shift+width); e.shift > 0 {
		lines[0] = lines[0].Overlay(0, style.Line("…"))
	}
	return lines, image.Pt(x-e.shift, 0)
}

// Click moves the cursor to a place in the last view.
func (e *Editor) Click(p image.Point) {
	for e.cursor = min(e.top, len(e.text)); p.Y > 0; p.Y-- {
		e.cursor = e.vertical(1)
	}
	rows, at := e.around(0)
	e.cursor, e.typing = e.offset(rows[at], e.shift+p.X), false
}

// around returns the cursor's row, at an index, among at least n on each side where there are so many.
func (e *Editor) around(n int) (rows []row, at int) {
	rows = e.rows(e.lineStart(e.cursor))
	for at+1 < len(rows) && rows[at+1].from <= e.cursor {
		at++
	}
	for at < n && rows[0].from > 0 {
		before := e.rows(e.lineStart(rows[0].from - 1))
		rows, at = append(before, rows...), at+len(before)
	}
	for len(rows)-at <= n && rows[len(rows)-1].to < len(e.text) {
		rows = append(rows, e.rows(rows[len(rows)-1].to+1)...)
	}
	return rows, at
}

// rows breaks the line that starts at an offset between words. One cell stays free for the cursor.
func (e *Editor) rows(from int) (rows []row) {
	end := e.lineEnd(from)
	x, word, wordX := 0, from, 0
	for at := from; at < end; {
		cluster, width := e.style.Next(e.text[at:end])
		for x > 0 && x+width >= e.width && e.width > 0 {
			if word == from {
				word, wordX = at, x
			}
			rows, from, x = append(rows, row{from, word}), word, x-wordX
		}
		at, x = at+len(cluster), x+width
		if cluster == " " || width > 1 {
			word, wordX = at, x
		}
	}
	return append(rows, row{from, end})
}

func (e *Editor) column(r row) int { return e.style.Line(e.text[r.from:e.cursor]).Width() }

// offset returns the place in a row that is nearest to column x.
func (e *Editor) offset(r row, x int) int {
	wrapped := r.to < e.lineEnd(r.from) // its end is then the start of the next row
	at := r.from
	for at < r.to {
		cluster, width := e.style.Next(e.text[at:r.to])
		if x -= width; x < 0 || wrapped && at+len(cluster) == r.to {
			break
		}
		at += len(cluster)
	}
	return at
}

func (e *Editor) vertical(step int) int {
	switch rows, at := e.around(1); {
	case at+step < 0:
		return 0
	case at+step >= len(rows):
		return len(e.text)
	default:
		return e.offset(rows[at+step], e.column(rows[at]))
	}
}
