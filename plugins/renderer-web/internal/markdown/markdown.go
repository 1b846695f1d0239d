// Package markdown turns a model's Markdown into HTML that is safe to put in the page,
// whole or as it streams in.
//
// HTML in the source stays text, an image becomes a link to it, and only web and mail
// addresses become links.
package markdown

import (
	"bytes"
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/internal/dialect"
)

var engine = goldmark.New(
	goldmark.WithParser(dialect.NewParser()),
	goldmark.WithParserOptions(parser.WithASTTransformers(util.Prioritized(tableFitter{}, 100))),
	goldmark.WithExtensions(extension.Linkify),
	goldmark.WithRendererOptions(renderer.WithNodeRenderers(
		util.Prioritized(guarded{}, 0),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 0),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 0),
	)),
)

// Render returns the HTML of a whole text.
func Render(source string) template.HTML { return render([]byte(contract.Printable(source))) }

func render(source []byte) template.HTML {
	var out bytes.Buffer
	_ = engine.Convert(source, &out) // it fails only if the writer does
	return template.HTML(out.String())
}

// guarded draws the nodes that could make the page run or fetch something, code, maths and check boxes.
type guarded struct{}

func (guarded) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, drawLink)
	r.Register(ast.KindImage, drawLink)
	r.Register(ast.KindAutoLink, drawAutoLink)
	r.Register(ast.KindRawHTML, leaf(drawInlineHTML))
	r.Register(ast.KindHTMLBlock, leaf(drawBlockHTML))
	r.Register(ast.KindCodeBlock, leaf(drawCode))
	r.Register(ast.KindFencedCodeBlock, leaf(drawCode))
	r.Register(gfm.KindTaskCheckBox, leaf(drawCheckBox))
	r.Register(dialect.KindMath, leaf(drawMath))
	r.Register(dialect.KindMathBlock, leaf(drawMathBlock))
}

// leaf adapts a function that draws a node with no children.
func leaf(draw func(source []byte, n ast.Node) string) renderer.NodeRendererFunc {
	return func(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if entering {
			_, err = w.WriteString(draw(source, n))
		}
		return ast.WalkSkipChildren, err
	}
}

func drawLink(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	var destination []byte
	switch n := n.(type) {
	case *ast.Link:
		destination = n.Destination
	case *ast.Image:
		destination = n.Destination
	}
	start, end := anchor(string(util.URLEscape(destination, true)))
	switch {
	case !entering:
		start = end
	case n.Kind() == ast.KindImage:
		start += "Image: "
	}
	_, err := w.WriteString(start)
	return ast.WalkContinue, err
}

func drawAutoLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	n := node.(*ast.AutoLink)
	address := string(n.URL(source))
	if n.AutoLinkType == ast.AutoLinkEmail && !strings.HasPrefix(strings.ToLower(address), "mailto:") {
		address = "mailto:" + address
	}
	start, end := anchor(address)
	_, _ = w.WriteString(start) // a buffered writer repeats its error
	html.DefaultWriter.RawWrite(w, n.Label(source))
	_, err := w.WriteString(end)
	return ast.WalkContinue, err
}

// anchor returns the tags to put around a link's text.
func anchor(address string) (start, end string) {
	escaped := template.HTMLEscapeString(address)
	if u, err := url.Parse(address); err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")) {
		return `<a href="` + escaped + `" title="` + escaped + `" target="_blank" rel="noopener noreferrer">`, "</a>"
	}
	return `<span class="unlinked" title="` + escaped + `">`, "</span>"
}

func drawInlineHTML(source []byte, n ast.Node) string {
	return template.HTMLEscapeString(string(n.(*ast.RawHTML).Segments.Value(source)))
}

func drawBlockHTML(source []byte, node ast.Node) string {
	n := node.(*ast.HTMLBlock)
	text := string(n.Lines().Value(source))
	if n.HasClosure() {
		text += string(n.ClosureLine.Value(source))
	}
	return `<p class="verbatim">` + template.HTMLEscapeString(strings.TrimRight(text, "\n")) + "</p>\n"
}
