// Package dialect parses Markdown as models write it, for both bundled renderers.
//
// It is GitHub's Markdown with maths, and without the rules that take characters out of
// ordinary prose or leave markup in Chinese, Japanese and Korean text.
package dialect

import (
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// NewParser returns a parser whose trees have goldmark's nodes, those of its extensions for
// tables, task lists and strikethrough, and [Math] and [MathBlock].
func NewParser() parser.Parser {
	// A lower number is asked first. goldmark's own parsers begin at 100.
	return parser.NewParser(
		parser.WithBlockParsers(append(parser.DefaultBlockParsers(), util.Prioritized(mathBlockParser{}, 50))...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(),
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(mathParser{}, 50),
			util.Prioritized(emphasisParser{}, 50),
			util.Prioritized(specialNameParser{}, 50),
			util.Prioritized(cellBreakParser{}, 50),
		)...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(), util.Prioritized(tableTransformer{}, 200))...),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
}
