package markdown

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark/ast"
)

// maxHighlighted is the size of the largest block that is worth the time to colour.
const maxHighlighted = 32 << 10

func drawCode(source []byte, n ast.Node) string {
	var language string
	if fenced, ok := n.(*ast.FencedCodeBlock); ok {
		language = string(fenced.Language(source))
	}
	code := string(n.Lines().Value(source))
	// The parser ends the last line itself. Text that streams on must continue that line.
	if lines := n.Lines(); lines.Len() > 0 && source[lines.At(lines.Len()-1).Stop-1] != '\n' {
		code = strings.TrimSuffix(code, "\n")
	}
	return `<figure class="code"><figcaption><span>` + template.HTMLEscapeString(cmp.Or(language, "text")) +
		`</span><button type="button" data-page="copy-code" aria-label="Copy code">Copy</button></figcaption><pre tabindex="0"><code>` +
		highlight(language, code) + "</code></pre></figure>\n"
}

func highlight(language, code string) string {
	if language == "" || len(code) > maxHighlighted {
		return template.HTMLEscapeString(code)
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return template.HTMLEscapeString(code)
	}
	tokens, err := chroma.Coalesce(lexer).Tokenise(nil, code)
	if err != nil {
		return template.HTMLEscapeString(code)
	}
	var out strings.Builder
	left := len(code) // a lexer may add a line feed of its own
	for _, token := range tokens.Tokens() {
		text := token.Value[:min(left, len(token.Value))]
		left -= len(text)
		if class := classOf(token.Type); class != "" {
			out.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(text) + "</span>")
		} else {
			out.WriteString(template.HTMLEscapeString(text))
		}
	}
	return out.String()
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
