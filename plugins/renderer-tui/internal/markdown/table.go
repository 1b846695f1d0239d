package markdown

import (
	"slices"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

func (d *document) table(n *gfm.Table, width int) (lines []paint.Line) {
	const narrowestColumn = 6
	t := d.theme
	var rows [][]paint.Line
	widths := make([]int, len(n.Alignments))
	style := d.base.With(t.Bold)
	for row := n.FirstChild(); row != nil; row, style = row.NextSibling(), d.base {
		cells := make([]paint.Line, len(widths))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(cells); i, cell = i+1, cell.NextSibling() {
			cells[i] = paint.Join(d.inlines([]paint.Line{nil}, cell, style)...)
			widths[i] = min(max(widths[i], cells[i].Width(), 1), width)
		}
		rows = append(rows, cells)
	}

	excess := 3*(len(widths)-1) - width
	for _, w := range widths {
		excess += w
	}
	for ; excess > 0; excess-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < narrowestColumn {
			return records(rows, width)
		}
	}

	var rules []string
	for _, w := range widths {
		rules = append(rules, strings.Repeat("─", w))
	}
	for i, cells := range rows {
		lines = append(lines, d.tableRow(cells, widths, n.Alignments)...)
		if i == 0 {
			lines = append(lines, t.Rule.Line(strings.Join(rules, "─┼─")))
		}
	}
	return lines
}

func (d *document) tableRow(cells []paint.Line, widths []int, alignments []gfm.Alignment) []paint.Line {
	wrapped, height := make([][]paint.Line, len(cells)), 0
	for i, cell := range cells {
		wrapped[i] = cell.Wrap(widths[i])
		height = max(height, len(wrapped[i]))
	}
	lines := make([]paint.Line, height)
	for y := range lines {
		for i, column := range wrapped {
			var part paint.Line
			if y < len(column) {
				part = column[y]
			}
			switch spare := widths[i] - part.Width(); alignments[i] {
			case gfm.AlignRight:
				part = part.Indent(spare)
			case gfm.AlignCenter:
				part = part.Indent(spare / 2)
			}
			if i > 0 {
				lines[y] = append(lines[y], d.theme.Rule.Text(" │ "))
			}
			lines[y] = append(lines[y], part.Fit(widths[i])...)
		}
	}
	return lines
}

// records draws a table that is too wide for columns, with each cell after its heading.
func records(rows [][]paint.Line, width int) (lines []paint.Line) {
	if len(rows) == 1 {
		rows = append(rows, make([]paint.Line, len(rows[0])))
	}
	for _, cells := range rows[1:] {
		for i, cell := range cells {
			lines = append(lines, paint.Join(rows[0][i], cell.Indent(2)).Wrap(width)...)
		}
		lines = append(lines, nil)
	}
	return lines[:len(lines)-1]
}
