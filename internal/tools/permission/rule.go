package permission

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxRule is the length in bytes of the longest command that can become a rule.
const maxRule = 1000

// Rule returns the one spelling of a bash command that is a single program with fixed
// arguments. It returns "" for any other: a command that is chained, piped, redirected,
// put in the background, prefixed with assignments, or has anything for the shell to expand.
//
// Two commands with the same rule run the same program with the same arguments.
func Rule(command string) string {
	command = strings.Trim(command, " \t\n")
	hidden := func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }
	if len(command) > maxRule || strings.ContainsFunc(command, hidden) {
		return ""
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return ""
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return ""
	}
	// Only blanks may lie around the words. That excludes every operator, assignment and
	// comment at once, those that this code has never heard of too.
	var words []string
	var end uint
	for _, word := range call.Args {
		text, ok := literal(word)
		if !ok || strings.Trim(command[end:word.Pos().Offset()], " \t") != "" {
			return ""
		}
		words, end = append(words, quote(text, len(words) == 0)), word.End().Offset()
	}
	if int(end) != len(command) {
		return ""
	}
	return strings.Join(words, " ")
}

// literal returns the text of a word that the shell would only remove quotes from.
func literal(word *syntax.Word) (string, bool) {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			tilde := strings.HasPrefix(part.Value, "~") || strings.Contains(part.Value, "=~") || strings.Contains(part.Value, ":~")
			if tilde || strings.ContainsAny(part.Value, `*?[{\$`) {
				return "", false
			}
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			if part.Dollar {
				return "", false
			}
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok || strings.Contains(lit.Value, `\`) {
					return "", false
				}
				text.WriteString(lit.Value)
			}
		default:
			return "", false
		}
	}
	return text.String(), true
}

// quote spells a word as a person would. A first word must not read as an assignment or a keyword.
func quote(word string, first bool) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./,:+@%=", r)
	}
	if word == "" || strings.ContainsFunc(word, special) || first && (strings.Contains(word, "=") || syntax.IsKeyword(word)) {
		return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
	}
	return word
}
