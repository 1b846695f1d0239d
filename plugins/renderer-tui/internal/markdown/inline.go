package markdown

import (
	"bufio"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	markup "github.com/yuin/goldmark/renderer/html"

	"github.com/berth/berth/plugins/internal/dialect"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// prose draws a block of inline text. It keeps the author's line breaks, as a chat does.
func (d *document) prose(n ast.Node, style paint.Style, width int) (lines []paint.Line) {
	for _, line := range d.inlines([]paint.Line{nil}, n, style) {
		lines = append(lines, line.Wrap(width)...)
	}
	return lines
}

// inlines adds the children of a node to the last of lines.
func (d *document) inlines(lines []paint.Line, parent ast.Node, style paint.Style) []paint.Line {
	t := d.theme
	add := func(style paint.Style, text string) {
		lines[len(lines)-1] = append(lines[len(lines)-1], style.Text(text))
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			if n.IsRaw() {
				add(style, string(n.Value(d.source)))
			} else {
				add(style, unescape(n.Value(d.source)))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				lines = append(lines, nil)
			}
		case *ast.CodeSpan:
			tick := ""
			if t.NoColor {
				tick = "`"
			}
			add(style, tick)
			lines = d.inlines(lines, n, style.With(t.Code))
			add(style, tick)
		case *dialect.Math:
			for i, line := range strings.Split(n.Source, "\n") {
				if i > 0 {
					lines = append(lines, nil)
				}
				add(style.With(t.Code), strings.TrimSuffix(line, "\r"))
			}
		case *ast.Emphasis:
			lines = d.inlines(lines, n, style.With([]paint.Style{t.Italic, t.Bold}[n.Level-1]))
		case *gfm.Strikethrough:
			lines = d.inlines(lines, n, style.With(t.Strike))
		case *ast.Link: // the address is shown, so that a label cannot pass for another one
			y, x := len(lines)-1, len(lines[len(lines)-1])
			lines = d.inlines(lines, n, style.With(t.Accent).With(t.Underline))
			if address := unescape(n.Destination); y < len(lines)-1 || lines[y][x:].String() != address {
				add(t.Muted, " ("+address+")")
			}
		case *ast.Image:
			lines = d.inlines(lines, n, style.With(t.Italic))
			add(t.Muted, " (image: "+unescape(n.Destination)+")")
		case *ast.AutoLink:
			add(style.With(t.Accent).With(t.Underline), string(n.Label(d.source)))
		case *ast.RawHTML:
			add(style, string(n.Segments.Value(d.source)))
		case *gfm.TaskCheckBox:
			if n.IsChecked {
				add(t.Good, "[x] ")
			} else {
				add(t.Muted, "[ ] ")
			}
		}
	}
	return lines
}

// unescape resolves backslashes and entities, which goldmark does only on the way to HTML.
func unescape(source []byte) string {
	if text := string(source); !strings.ContainsAny(text, `\&`) {
		return text
	}
	var out strings.Builder
	w := bufio.NewWriterSize(&out, len(source))
	markup.DefaultWriter.Write(w, source)
	_ = w.Flush() // a strings.Builder does not fail
	return html.UnescapeString(out.String())
}
