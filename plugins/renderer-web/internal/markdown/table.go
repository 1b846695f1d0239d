package markdown

import (
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// shortCell is the size in bytes of a few words, or of six CJK characters.
const shortCell = 18

// tableFitter prepares tables for a narrow window: the keyboard can scroll one, and the style
// sheet can keep a cell that has much to say from being squeezed.
type tableFitter struct{}

func (tableFitter) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the walker has no errors
		switch {
		case !entering:
		case n.Kind() == gfm.KindTable:
			n.SetAttributeString("tabindex", "0")
		case n.Kind() == gfm.KindTableCell && len(n.Lines().Value(reader.Source())) > shortCell:
			n.SetAttributeString("class", "long")
		}
		return ast.WalkContinue, nil
	})
}
