package dialect

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

var (
	breakTag  = regexp.MustCompile(`^(?i)</?br ?/?>`)
	maskedKey = parser.NewContextKey()
)

// cellBreakParser reads <br> in a table's cell, which has no other way to begin a line.
type cellBreakParser struct{}

func (cellBreakParser) Trigger() []byte { return []byte("<") }

func (cellBreakParser) Parse(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if parent.Kind() != gfm.KindTableCell || !breakTag.Match(line) {
		return nil
	}
	block.Advance(len(breakTag.Find(line)))
	n := ast.NewTextSegment(segment.WithStop(segment.Start))
	n.SetHardLineBreak(true)
	return n
}

// tableTransformer finds tables. goldmark splits a row at every bar and drops the cells that
// are too many, so in such a row the bars of formulas and of code are hidden from it, and then
// any that are still too many.
type tableTransformer struct{}

func (tableTransformer) Transform(n *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source, lines := reader.Source(), n.Lines().Sliced(0, n.Lines().Len())
	for i := 1; i < len(lines); i++ {
		rule := lines[i].Value(source)
		if len(bytes.Trim(rule, "|:- \t\r\n")) > 0 {
			continue
		}
		masked, columns := pc.ComputeIfAbsent(maskedKey, func() any { return bytes.Clone(source) }).([]byte), innerBars(rule)
		for _, line := range lines[i-1:] {
			if row := masked[line.Start:line.Stop]; innerBars(row) > columns {
				maskBars(row)
				if line != lines[i-1] { // a heading with too many cells makes no table
					maskLastBars(row, innerBars(row)-columns)
				}
			}
		}
		extension.NewTableParagraphTransformer().Transform(n, text.NewReader(masked), pc)
		return
	}
}

// innerBars counts the bars that part a row's cells.
func innerBars(row []byte) int {
	row = bytes.Trim(bytes.TrimSpace(row), "|")
	return bytes.Count(row, []byte("|")) - bytes.Count(row, []byte(`\|`))
}

// maskBars overwrites the bars in a row's formulas and code.
func maskBars(row []byte) {
	for at, before := 0, ' '; at < len(row); before = rune(row[at-1]) {
		size := 1
		if f, ok := scanFormula(row[at:], before); ok && f.TeX != "" {
			size = len(f.Source)
		} else if row[at] == '`' {
			size = bytes.IndexByte(row[at+1:], '`') + 2
		}
		for i := at + 1; i < at+size; i++ {
			if row[i] == '|' && row[i-1] != '\\' {
				row[i] = ' '
			}
		}
		at += size
	}
}

// maskLastBars overwrites the last n of the bars that part a row's cells.
func maskLastBars(row []byte, n int) {
	row = bytes.Trim(bytes.TrimSpace(row), "|")
	for i := len(row) - 1; i > 0 && n > 0; i-- {
		if row[i] == '|' && row[i-1] != '\\' {
			row[i], n = '.', n-1 // no space, which would be trimmed off an end of the cell
		}
	}
}
