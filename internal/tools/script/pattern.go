package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// MaxPattern is the length in bytes of the longest pattern.
const MaxPattern = 1000

// A Pattern describes simple commands. It is written as one, so spacing and quoting do not
// matter. A * alone stands for any arguments or none, and a * in a word for any part of that word.
type Pattern struct{ settings, terms []term }

// A term is a word of a pattern.
type term struct {
	word
	// shape matches the text of the words that the term stands for.
	shape *regexp.Regexp
}

// ParsePattern reads a pattern such as "go test *".
func ParsePattern(text string) (Pattern, error) {
	text = strings.TrimSpace(text)
	if len(text) > MaxPattern {
		return Pattern{}, fmt.Errorf("a rule can have at most %d bytes", MaxPattern)
	}
	expr, ok := onlyCall(text)
	if !ok {
		return Pattern{}, errors.New(`a rule names one command, such as "go test *", with its quotes closed and no ; && | > or #`)
	}
	var p Pattern
	c := callOf(text, expr)
	for i, w := range slices.Concat(c.settings, c.words) {
		if w.kind == unknown && i >= len(c.settings) {
			w = dotted(w, expr.Args[i-len(c.settings)])
		}
		if w.kind == unknown {
			return Pattern{}, fmt.Errorf("a rule cannot have %.100s, which the shell would expand: write * in its place, or put it in single quotes", w.text)
		}
		shape := regexp.QuoteMeta(w.text)
		if w.kind == wild {
			shape = strings.ReplaceAll(shape, `\*`, ".*")
		}
		p.terms = append(p.terms, term{w, regexp.MustCompile("(?s)^" + shape + "$")})
	}
	p.settings, p.terms = p.terms[:len(c.settings)], p.terms[len(c.settings):]
	return p, nil
}

// dotted makes a word like .env* wild. In a command it is unknown, because it might match "..".
func dotted(w word, source *syntax.Word) word {
	if text := source.Lit(); text != "" && !expands.MatchString(text) && !strings.Contains(text, `\`) {
		return word{text, wild}
	}
	return w
}

// Exact returns the one spelling of a command that is a single program with fixed arguments,
// which is also the pattern that matches only that command. It returns "" for any other.
func Exact(command string) string {
	command = strings.Trim(command, " \t\n")
	expr, ok := onlyCall(command)
	if !ok || len(expr.Assigns) > 0 {
		return ""
	}
	return spell(callOf(command, expr))
}

// spell writes a call as a pattern. It returns "" if a word is not fixed, or would not fit on a line.
func spell(c call) string {
	var texts []string
	for i, w := range slices.Concat(c.settings, c.words) {
		switch name, value, _ := strings.Cut(w.text, "="); {
		case w.kind != fixed || strings.ContainsFunc(w.text, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }):
			return ""
		case i < len(c.settings):
			texts = append(texts, name+"="+quote(value, false))
		default:
			texts = append(texts, quote(w.text, i == len(c.settings)))
		}
	}
	if text := strings.Join(texts, " "); len(text) <= MaxPattern {
		return text
	}
	return ""
}

func (t term) isAny() bool { return t.word == word{"*", wild} }

// covers reports whether t stands for all that w can become. A * in a word never stands for a
// step up, so "rm build/*" does not cover build/../src.
func (t term) covers(w word) bool {
	switch {
	case t.word == w:
		return true
	case t.kind == fixed || w.kind == unknown || strings.HasPrefix(t.text, "~") != strings.HasPrefix(w.text, "~"):
		return false
	}
	return t.shape.MatchString(w.text) && stepsUp(w.text) <= stepsUp(t.text)
}

func stepsUp(path string) int {
	return len(slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name != ".." }))
}

// allows reports whether the pattern certainly describes a call, settings included.
func (p Pattern) allows(c call) bool {
	if !slices.EqualFunc(p.settings, c.settings, term.covers) {
		return false
	}
	reached := begin(p.terms)
	for _, w := range c.words {
		reached = reached.after(p.terms, func(t term) bool { return t.covers(w) })
	}
	return reached[len(p.terms)]
}

// progress says, for each n, whether the words so far can be those of the first n terms.
type progress []bool

func begin(terms []term) progress {
	reached := make(progress, len(terms)+1)
	reached[0] = true
	return reached.skipAny(terms)
}

// after returns the progress after one more word, which is one for the terms that matches accepts.
func (reached progress) after(terms []term, matches func(term) bool) progress {
	next := make(progress, len(reached))
	for i, t := range terms {
		switch {
		case !reached[i]:
		case t.isAny():
			next[i] = true
		case matches(t):
			next[i+1] = true
		}
	}
	return next.skipAny(terms)
}

// skipAny lets each lone * stand for no more words.
func (reached progress) skipAny(terms []term) progress {
	for i, t := range terms {
		reached[i+1] = reached[i+1] || reached[i] && t.isAny()
	}
	return reached
}

func (reached progress) add(other progress) {
	for i := range other {
		reached[i] = reached[i] || other[i]
	}
}
