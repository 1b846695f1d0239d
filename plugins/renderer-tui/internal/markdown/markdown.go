// Package markdown draws Markdown as terminal lines, whole or while it streams in.
package markdown

import (
	"fmt"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/berth/berth/plugins/internal/dialect"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// narrowest is the width under which nested blocks are indented no further.
const narrowest = 12

// A Renderer draws Markdown in one theme. It is not safe for concurrent use.
type Renderer struct {
	theme    *paint.Theme
	copyCode func(code string)
	parser   parser.Parser
	lexers   map[string]chroma.Lexer
}

// New returns a renderer whose code blocks have a button that calls copyCode.
func New(theme *paint.Theme, copyCode func(code string)) *Renderer {
	return &Renderer{theme: theme, copyCode: copyCode, parser: dialect.NewParser(), lexers: map[string]chroma.Lexer{}}
}

// Render draws a whole text, with base as the style of its prose.
func (r *Renderer) Render(source string, base paint.Style, width int) []paint.Line {
	d := r.parse(source, base)
	return d.children(d.root, width)
}

// A document is a parsed text.
type document struct {
	*Renderer
	source []byte
	root   ast.Node
	base   paint.Style
	// partial marks a piece of a text, whose code is not worth copying yet.
	partial bool
}

func (r *Renderer) parse(source string, base paint.Style) *document {
	d := &document{Renderer: r, source: []byte(source), base: base}
	d.root = r.parser.Parse(text.NewReader(d.source))
	return d
}

func (d *document) children(parent ast.Node, width int) (lines []paint.Line) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		block := d.block(n, width)
		if len(lines) > 0 && len(block) > 0 && spaced(n) {
			lines = append(lines, nil)
		}
		lines = append(lines, block...)
	}
	return lines
}

// spaced says whether a blank line parts a block from the one before. In a list, the author decides.
func spaced(n ast.Node) bool {
	return n.HasBlankPreviousLines() || n.Kind() != ast.KindListItem && n.Parent().Kind() != ast.KindListItem
}

func (d *document) block(n ast.Node, width int) []paint.Line {
	t := d.theme
	switch n := n.(type) {
	case *ast.Heading:
		if n.Level > 2 {
			return d.prose(n, d.base.With(t.Bold), width)
		}
		return d.prose(n, t.Accent.With(t.Bold), width)
	case *ast.Paragraph, *ast.TextBlock:
		return d.prose(n, d.base, width)
	case *ast.FencedCodeBlock:
		return d.code(string(n.Language(d.source)), string(n.Lines().Value(d.source)), width)
	case *ast.CodeBlock:
		return d.code("", string(n.Lines().Value(d.source)), width)
	case *dialect.MathBlock:
		return d.base.With(t.Code).Break(n.Source, width)
	case *ast.HTMLBlock:
		html := string(n.Lines().Value(d.source))
		if n.HasClosure() {
			html += string(n.ClosureLine.Value(d.source))
		}
		return d.base.Wrap(strings.TrimRight(html, "\r\n"), width)
	case *ast.ThematicBreak:
		return []paint.Line{t.Rule.Line(strings.Repeat("─", max(width, 1)))}
	case *ast.Blockquote:
		return d.nested(n, t.Muted.Text("▎ "), t.Muted.Text("▎ "), width)
	case *ast.ListItem:
		marker := t.Muted.Text("• ")
		if list := n.Parent().(*ast.List); list.IsOrdered() {
			marker = t.Muted.Text(fmt.Sprintf("%d. ", list.Start))
			list.Start++ // items are drawn once each, in order
		}
		return d.nested(n, marker, paint.Gap(paint.Line{marker}.Width()), width)
	case *gfm.Table:
		return d.table(n, width)
	}
	return d.children(n, width)
}

func (d *document) nested(n ast.Node, first, rest paint.Span, width int) []paint.Line {
	if width < narrowest {
		return d.children(n, width)
	}
	lines := d.children(n, width-paint.Line{rest}.Width())
	if len(lines) == 0 {
		lines = []paint.Line{nil}
	}
	return paint.Hang(first, rest, lines)
}
