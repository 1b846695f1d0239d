package markdown

import (
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// longestHighlighted bounds the time that one block can hold the screen up.
const longestHighlighted = 48 << 10

// code draws a heading line, then the code.
func (d *document) code(language, code string, width int) []paint.Line {
	t := d.theme
	var button paint.Line
	if !d.partial {
		copyCode := d.copyCode // not d, which would keep its syntax tree alive
		button = t.Muted.Line("copy ").OnClick(func() { copyCode(code) })
	}
	edge := paint.Gap(1)
	if t.NoColor {
		edge = t.Rule.Text("│")
	}
	lines := []paint.Line{paint.Spread(paint.Line{edge, t.Muted.Text(language)}, button, width).On(t.Surface)}
	for _, line := range d.Highlight(language, strings.TrimSuffix(code, "\n")) {
		for _, row := range line.Break(width - 2) {
			lines = append(lines, paint.Join(paint.Line{edge}, row).Fit(width).On(t.Surface))
		}
	}
	return lines
}

// Highlight returns one line for each line of code. The language is a name or an extension.
func (r *Renderer) Highlight(language, code string) []paint.Line {
	code = strings.ReplaceAll(code+"\n", "\r\n", "\n")
	tokens := []chroma.Token{{Type: chroma.Text, Value: code}}
	if lexer := r.lexer(language); lexer != nil && len(code) <= longestHighlighted {
		// Without EnsureLF, a lone carriage return stays, and is shown.
		if lexed, err := chroma.Tokenise(lexer, &chroma.TokeniseOptions{State: "root"}, code); err == nil {
			tokens = lexed
		}
	}
	lines, y := make([]paint.Line, strings.Count(code, "\n")), 0
	for _, token := range tokens {
		for part := range strings.Lines(token.Value) {
			part, ends := strings.CutSuffix(part, "\n")
			if y < len(lines) && part != "" {
				lines[y] = append(lines[y], r.styleOf(token.Type).Text(part))
			}
			if ends {
				y++
			}
		}
	}
	return lines
}

// lexer remembers its answers, because chroma takes milliseconds over a name it does not know.
func (r *Renderer) lexer(language string) chroma.Lexer {
	lexer, known := r.lexers[language]
	if !known && language != "" {
		if lexer = lexers.Get(language); lexer != nil {
			lexer = chroma.Coalesce(lexer)
		}
		r.lexers[language] = lexer
	}
	return lexer
}

func (r *Renderer) styleOf(token chroma.TokenType) paint.Style {
	t := r.theme
	switch token {
	case chroma.KeywordType, chroma.NameClass, chroma.NameBuiltin, chroma.NameAttribute:
		return t.Type
	case chroma.NameFunction, chroma.NameTag, chroma.NameDecorator, chroma.GenericHeading, chroma.GenericSubheading:
		return t.Function
	case chroma.KeywordConstant, chroma.NameConstant:
		return t.Number
	case chroma.GenericInserted:
		return t.Good
	case chroma.GenericDeleted:
		return t.Bad
	}
	switch {
	case token.InCategory(chroma.Keyword):
		return t.Keyword
	case token.InCategory(chroma.Comment):
		return t.Muted
	case token.InSubCategory(chroma.LiteralString):
		return t.String
	case token.InCategory(chroma.Literal) && token != chroma.Literal:
		return t.Number
	}
	return t.Plain
}
