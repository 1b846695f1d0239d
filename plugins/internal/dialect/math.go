package dialect

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A Formula is a piece of TeX.
type Formula struct {
	// Source is all that was written, with its delimiters.
	Source string
	// TeX is what stands between them. It is empty if the closing one is missing.
	TeX string
	// Display says that the formula has a line of its own.
	Display bool
}

// Math is a formula in a line of text.
type Math struct {
	ast.BaseInline
	Formula
}

// KindMath is the kind of [Math].
var KindMath = ast.NewNodeKind("Math")

// Kind implements [ast.Node].
func (*Math) Kind() ast.NodeKind { return KindMath }

// Dump implements [ast.Node].
func (n *Math) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

// maxWrapped is over how many lines of a paragraph a formula is looked for.
const maxWrapped = 8

type mathParser struct{}

func (mathParser) Trigger() []byte { return []byte(`$\`) }

func (mathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	rest, _ := block.PeekLine()
	f, ok := scanFormula(rest, before)
	if row, position := block.Position(); ok && f.TeX == "" { // it may close on a later line
		rest = bytes.Clone(rest)
		for range maxWrapped {
			block.AdvanceLine()
			line, _ := block.PeekLine()
			rest = append(rest, line[:min(len(line), 1<<10)]...)
		}
		block.SetPosition(row, position)
		f, ok = scanFormula(rest, before)
	}
	if !ok {
		return nil
	}
	block.Advance(len(f.Source))
	return &Math{Formula: f}
}

// scanFormula reads the formula that rest begins with, if it does. One that plainly is maths and
// does not close, as while it streams in, takes the rest of its line, so that no character is lost.
func scanFormula(rest []byte, before rune) (f Formula, ok bool) {
	opener, closer := delimiters(rest)
	if opener == "" || before == '$' && opener[0] == '$' {
		return f, false
	}
	f.Display = opener == "$$" || opener == `\[`
	body := rest[len(opener):]
	end := indexUnescaped(body, opener, closer)
	if end < 0 {
		line, _, _ := bytes.Cut(body, []byte("\n"))
		f.Source = opener + string(bytes.TrimRight(line, "\r"))
		return f, opener == `\(` || f.Display && looksLikeTeX(string(line)) || opener == "$" && texCommand.Match(line)
	}
	if !bytes.HasPrefix(body[end:], []byte(closer)) {
		return f, false
	}
	f.TeX = string(body[:end])
	f.Source = opener + f.TeX + closer
	after := body[end+len(closer):]
	switch {
	case strings.TrimSpace(f.TeX) == "" || strings.Contains(f.TeX, "`"):
		return f, false
	case opener == "$":
		return f, isDollarMath(before, f.TeX, after)
	case opener == "$$":
		return f, !isProse(f.TeX) && f.TeX[0] != '$' && !bytes.HasPrefix(after, []byte("$")) && !endsOpen(f.TeX)
	case opener == `\[`: // \[1\] is Markdown for [1]
		return f, looksLikeTeX(f.TeX) || isPadded(f.TeX) && !isProse(f.TeX)
	}
	return f, true
}

// delimiters returns those of the formula that text could begin with.
func delimiters(text []byte) (opener, closer string) {
	for _, pair := range [][2]string{{"$$", "$$"}, {"$", "$"}, {`\(`, `\)`}, {`\[`, `\]`}} {
		if bytes.HasPrefix(text, []byte(pair[0])) {
			return pair[0], pair[1]
		}
	}
	return "", ""
}

// indexUnescaped returns where the first of two delimiters is, or -1. To stop at the next opener
// keeps the time linear.
func indexUnescaped(text []byte, opener, closer string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == closer[0] && (bytes.HasPrefix(text[i:], []byte(closer)) || bytes.HasPrefix(text[i:], []byte(opener))) {
			return i
		}
		if text[i] == '\\' {
			i++
		}
	}
	return -1
}

var (
	texCommand = regexp.MustCompile(`^\\[a-zA-Z]{2}`)
	proseWord  = regexp.MustCompile(`(^|\s)(and|or|the|to|is|for|in|of|per|vs|[a-z]{4,})[,.:]?\s+[^\s*+/<>=-]`)
	ordinal    = regexp.MustCompile(`^(th|st|nd|rd|s)\b`)
)

// isDollarMath tells a formula from the text between two prices or two shell variables.
func isDollarMath(before rune, tex string, after []byte) bool {
	switch {
	case strings.ContainsAny(tex, "\"\n") || isProse(tex) || endsOpen(tex) || strings.ContainsAny(tex[:1], "),;"):
		return false
	case isPadded(tex):
		return looksLikeTeX(tex) || len(tex) == 3 && isAlphanumeric(rune(tex[1])) && !isDigit(rune(tex[1]))
	case strings.TrimSpace(tex) != tex:
		return false
	case strings.ContainsAny(tex[:1], `\^_`): // a part of a word, as in 5$\mu$m or H$_2$O
		return true
	case isAlphanumeric(before), tex[0] == '(' && bytes.HasPrefix(after, []byte("(")): // US$5, or $(a)-$(b)
		return false
	}
	return len(after) == 0 || ordinal.Match(after) || !isAlphanumeric(rune(after[0])) && !bytes.ContainsAny(after[:1], "${")
}

// endsOpen reports whether text ends as only the text before a variable or a currency sign does.
func endsOpen(text string) bool {
	return len(text) > 1 && strings.ContainsAny(text[len(text)-1:], "(/:") && text[len(text)-2] != '\\'
}

func isPadded(text string) bool { return text[0] == ' ' && text[len(text)-1] == ' ' }

func isProse(text string) bool {
	return !strings.ContainsAny(text, `\^=`) && (proseWord.MatchString(text) || !strings.Contains(text, "_") && strings.ContainsFunc(text, isCJK))
}

func looksLikeTeX(text string) bool {
	return strings.ContainsAny(text, `\^_=+*<>`) && !isProse(text)
}
