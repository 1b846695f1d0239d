// Package script judges bash commands before they run.
//
// It answers two questions, and errs on the safe side of each. A [Judge] says whether every part
// of a command only reads inside the project or is allowed by a [Pattern]: whatever it does not
// understand needs asking. [Pattern.Find] looks for a forbidden command anywhere in a script, and
// says so if it cannot tell.
//
// Both trust the user's own PATH, shell profile and configuration. Neither trusts the project.
package script

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxScript is the length in bytes of the longest command that is judged.
const maxScript = 256 << 10

// A word is an argument as it is written.
type word struct {
	// text has no quotes left, unless the word is unknown. Then it is the word's source.
	text string
	kind wordKind
}

type wordKind int

const (
	// fixed is a word that the shell only removes quotes from.
	fixed wordKind = iota
	// wild has * or ? for the shell to match with file names, or starts with ~.
	wild
	// unknown can become any words at all, such as $X or {a,b}.
	unknown
)

var (
	// expands finds, in unquoted text, braces, brackets, and the ~ of a word like a=~/b.
	expands = regexp.MustCompile(`\{.*(,|\.\.).*\}|\[.*\]|[=:]~`)
	// climbs finds a name that starts with a dot and has a wildcard, which old shells match with "..".
	climbs = regexp.MustCompile(`(^|/)\.[^/]*[*?]`)
	// splitWord finds a line that is continued in the middle of a word or an operator.
	splitWord = regexp.MustCompile(`[^ \t]\\\n`)
)

// parse parses a bash script. It refuses the few spellings that the parser and bash may read differently.
func parse(source string) (*syntax.File, error) {
	hidden := func(r rune) bool { return r != '\t' && r != '\n' && !unicode.IsGraphic(r) }
	switch {
	case len(source) > maxScript:
		return nil, errors.New("it is too long")
	case strings.ContainsFunc(source, hidden) || splitWord.MatchString(source):
		return nil, errors.New("it has a control character, or a line break inside a word")
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		if comment, ok := node.(*syntax.Comment); ok {
			at := comment.Pos().Offset()
			if strings.Contains(comment.Text, `\`) || at > 0 && !strings.ContainsRune(" \t\n", rune(source[at-1])) {
				return nil, errors.New("it is unclear where a comment begins or ends")
			}
		}
	}
	return file, nil
}

// A piece is a run of a word's text that is all quoted, or all not.
type piece struct {
	text   string
	quoted bool
}

// piecesOf removes a word's quotes and backslashes. It fails if the word has a variable or a substitution.
func piecesOf(parts []syntax.WordPart, quoted bool) (pieces []piece, ok bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = append(pieces, unescape(part.Value, quoted)...)
		case *syntax.SglQuoted:
			if part.Dollar {
				return nil, false
			}
			pieces = append(pieces, piece{part.Value, true})
		case *syntax.DblQuoted:
			inner, ok := piecesOf(part.Parts, true)
			if !ok || part.Dollar {
				return nil, false
			}
			pieces = append(pieces, inner...)
		default:
			return nil, false
		}
	}
	return pieces, true
}

func unescape(text string, quoted bool) (pieces []piece) {
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return append(pieces, piece{text, quoted})
		}
		escaped := after[:1]
		if escaped == "\n" {
			escaped = ""
		} else if quoted && !strings.Contains("$`\"\\", escaped) {
			escaped = `\` + escaped
		}
		pieces, text = append(pieces, piece{before, quoted}, piece{escaped, true}), after[1:]
	}
}

// wordOf reads a word of source.
func wordOf(source string, w *syntax.Word) word {
	pieces, ok := piecesOf(w.Parts, false)
	var text, bare, quoted strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
		if p.quoted {
			quoted.WriteString(p.text)
			bare.WriteByte('_')
		} else {
			bare.WriteString(p.text)
		}
	}
	matches := strings.ContainsAny(bare.String(), "*?") || strings.HasPrefix(bare.String(), "~")
	switch {
	case !ok || expands.MatchString(bare.String()),
		matches && (strings.ContainsAny(quoted.String(), `*?[~\`) || climbs.MatchString(text.String())):
		return word{source[w.Pos().Offset():min(int(w.End().Offset()), len(source))], unknown}
	case matches:
		return word{text.String(), wild}
	}
	return word{text.String(), fixed}
}

// A call is a simple command: NAME=value settings, and then a program with its arguments.
type call struct{ settings, words []word }

func callOf(source string, expr *syntax.CallExpr) (c call) {
	for _, assign := range expr.Assigns {
		var value word
		if assign.Value != nil {
			value = wordOf(source, assign.Value)
		}
		if assign.Append || assign.Index != nil || assign.Array != nil {
			value.kind = unknown
		}
		c.settings = append(c.settings, word{assign.Name.Value + "=" + value.text, value.kind})
	}
	for _, arg := range expr.Args {
		c.words = append(c.words, wordOf(source, arg))
	}
	return c
}

// onlyCall returns the call of a script that has nothing else: no operator, redirection or comment.
func onlyCall(source string) (*syntax.CallExpr, bool) {
	file, err := parse(source)
	if err != nil || len(file.Stmts) != 1 {
		return nil, false
	}
	expr, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	return expr, ok && len(expr.Args) > 0 && len(file.Stmts[0].Redirs) == 0 && expr.Pos().Offset() == 0 && int(expr.End().Offset()) == len(source)
}

// quote spells a fixed word as a person would. A first word must not read as a setting or a keyword.
func quote(text string, first bool) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./,:+@%=", r)
	}
	if text == "" || strings.ContainsFunc(text, special) || first && (strings.Contains(text, "=") || syntax.IsKeyword(text)) {
		return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
	}
	return text
}
