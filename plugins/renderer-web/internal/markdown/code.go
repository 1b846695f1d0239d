package markdown

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark/ast"

	"github.com/berth/berth/plugins/internal/dialect"
)

// maxHighlighted is the size of the largest block that is worth the time to colour.
const maxHighlighted = 32 << 10

func drawCode(source []byte, n ast.Node) string {
	var language string
	if fenced, ok := n.(*ast.FencedCodeBlock); ok {
		language = string(fenced.Language(source))
	}
	code := string(n.Lines().Value(source))
	if language == "math" {
		return "<p>" + drawFormula(dialect.Formula{Source: code, TeX: code, Display: true}) + "</p>\n"
	}
	// The parser ends the last line itself. Text that streams on must continue that line.
	if lines := n.Lines(); lines.Len() > 0 && source[lines.At(lines.Len()-1).Stop-1] != '\n' {
		code = strings.TrimSuffix(code, "\n")
	}
	return `<figure class="code"><figcaption><span>` + template.HTMLEscapeString(cmp.Or(language, "text")) +
		`</span><button type="button" data-page="copy-code" aria-label="Copy code">Copy</button></figcaption><pre tabindex="0"><code>` +
		highlight(language, code) + "</code></pre></figure>\n"
}

func highlight(language, code string) string {
	var out strings.Builder
	for _, token := range tokenise(language, code) {
		if token.Class != "" {
			out.WriteString(`<span class="` + token.Class + `">` + template.HTMLEscapeString(token.Text) + "</span>")
		} else {
			out.WriteString(template.HTMLEscapeString(token.Text))
		}
	}
	return out.String()
}

// A Token is code in one colour. Its class is "" if it has none.
type Token struct{ Class, Text string }

func tokenise(language, code string) (tokens []Token) {
	var lexer chroma.Lexer
	if language != "" && len(code) <= maxHighlighted {
		lexer = lexers.Get(language)
	}
	if lexer == nil {
		return []Token{{Text: code}}
	}
	// Without EnsureLF, the tokens have the bytes of the code.
	lexed, err := chroma.Tokenise(chroma.Coalesce(lexer), &chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return []Token{{Text: code}}
	}
	left := len(code) // a lexer may add a line feed of its own
	for _, token := range lexed {
		text := token.Value[:min(left, len(token.Value))]
		left -= len(text)
		tokens = append(tokens, Token{classOf(token.Type), text})
	}
	return tokens
}

// HighlightLines returns the tokens of each of some lines that follow each other. The language is a name or an extension.
func HighlightLines(language string, lines []string) [][]Token {
	byLine, y, left := make([][]Token, len(lines)), -1, 0
	for _, token := range tokenise(language, "\n"+strings.Join(lines, "\n")) {
		for text := token.Text; text != "" && y < len(lines); {
			if left > 0 {
				size := min(left, len(text))
				byLine[y] = append(byLine[y], Token{token.Class, text[:size]})
				text, left = text[size:], left-size
			} else if text, y = text[1:], y+1; y < len(lines) { // the line feed before a line
				left = len(lines[y])
			}
		}
	}
	return byLine
}

// classOf sorts chroma's token types into the few colours of the style sheet.
func classOf(t chroma.TokenType) string {
	switch {
	case t == chroma.KeywordType, t == chroma.NameClass, t == chroma.NameBuiltin, t.InSubCategory(chroma.LiteralNumber):
		return "n"
	case t.InCategory(chroma.Keyword), t == chroma.GenericDeleted:
		return "k"
	case t.InCategory(chroma.Literal), t == chroma.GenericInserted:
		return "s"
	case t.InCategory(chroma.Comment):
		return "c"
	case t == chroma.NameFunction, t == chroma.NameTag, t == chroma.NameAttribute, t == chroma.NameDecorator:
		return "f"
	}
	return ""
}
