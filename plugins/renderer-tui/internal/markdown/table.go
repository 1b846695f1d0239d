package markdown

import (
	"slices"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// A cell is the lines of a table's cell, before they are wrapped.
type cell []paint.Line

func (d *document) table(n *gfm.Table, width int) (lines []paint.Line) {
	const narrowestColumn = 6
	t := d.theme
	var rows [][]cell
	widths := make([]int, len(n.Alignments))
	style := d.base.With(t.Bold)
	for row := n.FirstChild(); row != nil; row, style = row.NextSibling(), d.base {
		cells := make([]cell, len(widths))
		for i, node := 0, row.FirstChild(); node != nil && i < len(cells); i, node = i+1, node.NextSibling() {
			cells[i] = d.inlines([]paint.Line{nil}, node, style)
			for _, line := range cells[i] {
				widths[i] = min(max(widths[i], line.Width(), 1), width)
			}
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

func (d *document) tableRow(cells []cell, widths []int, alignments []gfm.Alignment) []paint.Line {
	wrapped, height := make([][]paint.Line, len(cells)), 0
	for i, cell := range cells {
		for _, line := range cell {
			wrapped[i] = append(wrapped[i], line.Wrap(widths[i])...)
		}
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
func records(rows [][]cell, width int) (lines []paint.Line) {
	if len(rows) == 1 {
		rows = append(rows, slices.Repeat([]cell{{nil}}, len(rows[0])))
	}
	for _, cells := range rows[1:] {
		for i, cell := range cells {
			var heading paint.Line
			for _, line := range rows[0][i] {
				heading = paint.Join(heading, line, paint.Line{paint.Gap(1)})
			}
			for _, line := range cell {
				lines, heading = append(lines, paint.Join(heading, line.Indent(1)).Wrap(width)...), paint.Line{paint.Gap(1)}
			}
		}
		lines = append(lines, nil)
	}
	return lines[:len(lines)-1]
}
