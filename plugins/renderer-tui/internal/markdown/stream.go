package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/berth/berth/plugins/internal/dialect"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

const (
	// longTail is the size from which an unsettled tail is no longer parsed on every change.
	longTail = 4 << 10
	// openCode is how many lines of an open code block stay unsettled.
	openCode = 24
)

// A Stream draws a text that grows at its end, in time linear in its length.
//
// Blocks, list items and lines of code that nothing can change any more are settled: drawn
// once and never parsed again. Only the tail after them is. A tail that will not settle,
// such as one endless paragraph, is parsed each time it has grown by an eighth, and what
// arrives in between is added as plain text.
type Stream struct {
	r     *Renderer
	base  paint.Style
	width int

	source  string
	lines   []paint.Line
	parsed  int  // the length of source when the tail was last parsed
	newline bool // the lines lack a line break that source ends with
	tail
}

// A tail is where the unsettled part begins, with what it needs to know of the rest.
type tail struct {
	offset, line int
	item         bool   // it begins inside a list,
	spaced       bool   // after a blank line,
	number       int    // at this number
	fence        string // or inside a code block that this line opened
}

// Stream returns an empty stream, with base as the style of its prose.
func (r *Renderer) Stream(base paint.Style, width int) *Stream {
	return &Stream{r: r, base: base, width: width}
}

// Lines draws the text so far. The result is valid until the next call.
func (s *Stream) Lines(source string) []paint.Line {
	added, grew := strings.CutPrefix(source, s.source)
	if !grew {
		*s, added = *s.r.Stream(s.base, s.width), source
	}
	s.source = source
	switch unsettled := s.parsed - s.offset; {
	case added == "":
	case unsettled > longTail && len(source)-s.parsed < unsettled/8 && len(s.lines) > s.line:
		s.addPlain(added)
	default:
		s.parse()
	}
	return s.lines
}

func (s *Stream) addPlain(text string) {
	for part := range strings.Lines(text) {
		if s.newline {
			s.lines = append(s.lines, nil)
		}
		last := len(s.lines) - 1
		grown := paint.Join(s.lines[last], s.base.Line(strings.TrimRight(part, "\r\n")))
		s.lines, s.newline = append(s.lines[:last], grown.Wrap(s.width)...), strings.HasSuffix(part, "\n")
	}
}

func (s *Stream) parse() {
	from := s.tail
	d := s.r.parse(from.fence+s.source[from.offset:], s.base)
	d.partial = true
	origin := from.offset - len(from.fence)
	s.lines, s.parsed, s.newline = s.lines[:from.line], len(s.source), strings.HasSuffix(s.source, "\n")
	if list, ok := d.root.FirstChild().(*ast.List); ok && from.item {
		list.Start = from.number
	}

	pieces := pieces(d.root)
	for i, n := range pieces {
		here := tail{line: len(s.lines), spaced: true}
		if list, ok := n.Parent().(*ast.List); ok {
			here.item, here.number, here.spaced = true, list.Start, n.PreviousSibling() == nil || spaced(n)
		}
		if i == 0 {
			here.spaced = from.spaced
		} else if start, ok := d.settledStart(n); ok {
			here.offset = origin + start
			s.tail = here
		}
		lines := d.block(n, s.width)
		if i == 0 && from.fence != "" {
			lines = lines[1:] // the heading is settled
		} else if here.spaced && len(s.lines) > 0 && len(lines) > 0 {
			s.lines = append(s.lines, nil)
		}
		s.lines = append(s.lines, lines...)
		if code, ok := n.(*ast.FencedCodeBlock); ok && i == len(pieces)-1 {
			s.settleCode(d, code, origin)
		}
	}
	// Markdown drops a trailing space, which plain text that follows it needs.
	if strings.HasSuffix(s.source, " ") && s.parsed-s.offset > longTail && len(s.lines) > s.line {
		s.addPlain(" ")
	}
}

// settleCode settles all but the end of the code block that the lines end with.
func (s *Stream) settleCode(d *document, n *ast.FencedCodeBlock, origin int) {
	code := n.Lines()
	if code.Len() <= openCode {
		return
	}
	start := d.lineStart(n.Pos())
	fence := string(d.source[start:d.lineStart(code.At(0).Start)])
	var rest []byte
	kept := code.Sliced(code.Len()-openCode/4, code.Len())
	for _, line := range kept {
		rest = append(rest, line.Value(d.source)...)
	}
	rows := len(d.code("", string(rest), s.width)) - 1
	s.tail = tail{offset: origin + d.lineStart(kept[0].Start), line: len(s.lines) - rows, fence: fence}
}

// pieces lists the blocks of a document, with the items of a list in its place.
func pieces(root ast.Node) (nodes []ast.Node) {
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() != ast.KindList {
			nodes = append(nodes, n)
			continue
		}
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			nodes = append(nodes, item)
		}
	}
	return nodes
}

// settledStart returns where a block's first line starts, if that line is whole. Until
// then it could still turn out to continue the block before.
func (d *document) settledStart(n ast.Node) (start int, ok bool) {
	// A table is cut out of a paragraph, and it and what is left of that share a position.
	cut := func(n ast.Node) bool { return n != nil && n.Kind() == gfm.KindTable }
	if n.Pos() < 0 || dialect.SharesLine(n) || cut(n) || cut(n.PreviousSibling()) && n.Pos() <= n.PreviousSibling().LastChild().Pos() {
		return 0, false
	}
	start = d.lineStart(n.Pos())
	return start, bytes.IndexByte(d.source[start:], '\n') >= 0
}

func (d *document) lineStart(at int) int {
	return bytes.LastIndexByte(d.source[:min(at, len(d.source))], '\n') + 1
}
