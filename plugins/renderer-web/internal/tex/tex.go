// Package tex typesets the mathematics of LaTeX as MathML Core, which browsers draw with no
// script and no font from the page.
//
// It has no macros, so its time and its output are linear in its input. All text is escaped, and
// nothing of the input but a checked length or colour reaches an attribute.
package tex

import (
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on one formula.
const (
	maxSize  = 16 << 10
	maxDepth = 60
)

// MathML returns a formula's math element. It reports false for TeX that is malformed, too large, or
// has a command that is not known: a formula is typeset whole or not at all.
func MathML(source string, display bool) (string, bool) {
	if len(source) > maxSize || strings.TrimSpace(source) == "" {
		return "", false
	}
	p := &parser{rest: source}
	rows := p.rows()
	p.expect("")
	var body string
	switch {
	case len(rows) == 1 && len(rows[0].cells) == 1:
		body = rows[0].cells[0]
	case strings.Contains(source, "&"):
		body = environments["aligned"].draw(rows)
	default:
		body = environments["gathered"].draw(rows)
	}
	if display {
		return tag(`math display="block"`, body), !p.failed
	}
	return tag("math", body), !p.failed
}

// A parser reads TeX and returns MathML. Once it has failed it is at the end of its input.
type parser struct {
	rest   string
	font   font
	depth  int
	until  string // a token that ends a row here, and is a symbol elsewhere
	failed bool
}

// An atom is one element, with what its neighbours and its scripts need to know of it.
type atom struct {
	xml   string
	class class
	// limits sets scripts under and over it.
	limits bool
}

// A class decides the space around an atom.
type class int

const (
	ordinary class = iota
	operator
	opening
	function
)

func (p *parser) fail() { p.rest, p.failed = "", true }

// peek returns the next command or character after any spaces, or "" at the end.
func (p *parser) peek() string {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	name, isCommand := strings.CutPrefix(p.rest, `\`)
	_, size := utf8.DecodeRuneInString(name)
	if !isCommand {
		return name[:size]
	}
	letters := len(name) - len(strings.TrimLeftFunc(name, isLatin))
	return p.rest[:1+max(letters, size)]
}

func (p *parser) next() string {
	token := p.peek()
	p.rest = p.rest[len(token):]
	return token
}

func (p *parser) accept(token string) bool {
	found := p.peek() == token
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail()
	}
}

func (p *parser) atRowEnd() bool {
	switch token := p.peek(); token {
	case "", "}", "&", `\\`, `\end`, `\right`, p.until:
		return true
	}
	return false
}

// row reads up to the end of a group, a cell or a line.
func (p *parser) row() string {
	var out strings.Builder
	previous := opening
	for !p.atRowEnd() {
		if shape, ok := infixFractions[p.peek()]; ok {
			p.next()
			return p.nested(func() atom { return atom{xml: shape.draw(tag("mrow", out.String()), p.row())} }).xml
		}
		sign, isSign := signs[p.peek()]
		a := p.scripted()
		if isSign && previous != ordinary && a.xml == tag("mo", sign) {
			a.xml = tag(`mo form="prefix"`, sign)
		}
		if a.class == function && previous == ordinary || previous == function && (a.class == ordinary || a.class == function) {
			out.WriteString(space("0.17em"))
		}
		out.WriteString(a.xml)
		previous = a.class
	}
	return tag("mrow", out.String())
}

// rowUntil reads a row and the token that ends it.
func (p *parser) rowUntil(end string) string {
	defer func(outer string) { p.until = outer }(p.until)
	p.until = end
	row := p.row()
	p.expect(end)
	return row
}

// nested runs read one level deeper. Every recursion passes through it.
func (p *parser) nested(read func() atom) atom {
	if p.depth++; p.depth > maxDepth {
		p.fail()
		return atom{}
	}
	defer func() { p.depth-- }()
	return read()
}

// scripted reads an atom with its primes and scripts.
func (p *parser) scripted() atom {
	a := atom{xml: "<mrow></mrow>"}
	if token := p.peek(); token != "" && isDigit(rune(token[0])) {
		a.xml = tag("mn", p.font.apply(p.number()))
	} else if token != "^" && token != "_" && token != "'" {
		a = p.nested(p.atom)
	}
	var below, above, primes string
	for {
		switch {
		case p.accept(`\limits`):
			a.limits, a.xml = true, strings.Replace(a.xml, `movablelimits="true"`, `movablelimits="false"`, 1)
		case p.accept(`\nolimits`):
			a.limits = false
		case p.accept("'"):
			primes += "′"
		case p.peek() == "_" && below != "", p.peek() == "^" && above != "":
			p.fail()
		case p.accept("_"):
			below = p.argument()
		case p.accept("^"):
			above = p.argument()
		default:
			if primes != "" { // a prime is high already, and as a script Chromium would raise it again
				a.xml = tag("mrow", a.xml, tag(tight, primes))
			}
			a.xml = a.withScripts(below, above)
			return a
		}
	}
}

func (a atom) withScripts(below, above string) string {
	names := [3]string{"msub", "msup", "msubsup"}
	if a.limits {
		names = [3]string{"munder", "mover", "munderover"}
	}
	switch {
	case below == "" && above == "":
		return a.xml
	case above == "":
		return tag(names[0], a.xml, below)
	case below == "":
		return tag(names[1], a.xml, above)
	}
	return tag(names[2], a.xml, below, above)
}

var number = regexp.MustCompile(`^\d+((\.|\{,\})\d+)*`)

func (p *parser) number() string {
	digits := number.FindString(p.rest)
	p.rest = p.rest[len(digits):]
	return strings.ReplaceAll(digits, "{,}", ",")
}

// argument reads a group or a single token, as one element.
func (p *parser) argument() string { return p.nested(p.atom).xml }

func (p *parser) atom() atom {
	if p.atRowEnd() {
		p.fail()
		return atom{}
	}
	token := p.next()
	if a, ok := symbol(token, p.font); ok {
		return a
	}
	switch r, _ := utf8.DecodeRuneInString(token); {
	case token == "{":
		return atom{xml: p.rowUntil("}")}
	case r == '\\':
		return p.command(token[1:])
	case isDigit(r):
		return atom{xml: tag("mn", p.font.apply(token))}
	case unicode.IsLetter(r):
		return atom{xml: p.font.identifier(token)}
	case strings.ContainsRune("^_$", r):
		p.fail()
	}
	return atom{xml: tag("mo", html.EscapeString(token)), class: operator}
}

// raw reads a group as it is written: a name, a length or a colour.
func (p *parser) raw(opener, closer string) string {
	p.expect(opener)
	text, rest, found := strings.Cut(p.rest, closer)
	if p.rest = rest; !found {
		p.fail()
	}
	return strings.TrimSpace(text)
}

// tag returns an element. Its start is its name and any attributes.
func tag(start string, children ...string) string {
	name, _, _ := strings.Cut(start, " ")
	return "<" + start + ">" + strings.Join(children, "") + "</" + name + ">"
}

func space(width string) string { return tag(`mspace width="` + width + `"`) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLatin(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
