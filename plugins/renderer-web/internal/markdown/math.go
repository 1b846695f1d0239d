package markdown

import (
	"html/template"

	"github.com/yuin/goldmark/ast"

	"github.com/berth/berth/plugins/internal/dialect"
	"github.com/berth/berth/plugins/renderer-web/internal/tex"
)

func drawMath(_ []byte, n ast.Node) string { return drawFormula(n.(*dialect.Math).Formula) }

func drawMathBlock(_ []byte, n ast.Node) string {
	return "<p>" + drawFormula(n.(*dialect.MathBlock).Formula) + "</p>\n"
}

// drawFormula typesets a formula, with its source beside it for a selection to copy. One that
// cannot be typeset is shown as it was written.
func drawFormula(f dialect.Formula) string {
	source := template.HTMLEscapeString(f.Source)
	math, ok := tex.MathML(f.TeX, f.Display)
	if !ok {
		return `<span class="tex">` + source + "</span>"
	}
	start := `<span class="formula">`
	if f.Display {
		start = `<span class="formula" tabindex="0">` // so that the keyboard can scroll a wide one
	}
	return start + `<span class="unseen" aria-hidden="true">` + source + "</span>" + math + "</span>"
}
