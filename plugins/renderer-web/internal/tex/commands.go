package tex

import (
	"html"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	length = regexp.MustCompile(`^\d?(\.\d+)?(em|ex|mm|cm)$|^\d\d?(\.\d+)?pt$`)
	colour = regexp.MustCompile(`^(red|green|blue|orange|purple|magenta|cyan|teal|brown|gr[ae]y|violet)$`)
)

// command reads the arguments of a command that is not a symbol.
func (p *parser) command(name string) atom {
	if shape, ok := fractions[name]; ok {
		return atom{xml: shape.draw(p.argument(), p.argument())}
	}
	if mark, ok := accents[name]; ok {
		return mark.draw(p.argument())
	}
	if start, ok := wrappers[name]; ok {
		return atom{xml: tag(start, p.argument())}
	}
	if start, ok := styles[name]; ok {
		return atom{xml: tag(start, p.row())}
	}
	if f, ok := mathFonts[name]; ok {
		return atom{xml: p.inFont(f, p.argument)}
	}
	if f, ok := fontSwitches[name]; ok {
		return atom{xml: p.inFont(f, p.row)}
	}
	if f, ok := textFonts[name]; ok {
		return atom{xml: p.text(f)}
	}
	if size, ok := delimiterSizes[strings.TrimRight(name, "lrm")]; ok {
		return atom{xml: p.delimiter(`mo stretchy="true" symmetric="true" lspace="0" rspace="0" minsize="` + size + `" maxsize="` + size + `"`)}
	}
	return p.construct(name)
}

// construct reads a command that has a form of its own.
func (p *parser) construct(name string) (a atom) {
	switch name {
	case "begin":
		a.xml = p.environment()
	case "left":
		left, body := p.delimiter(fence), p.rowUntil(`\right`)
		a.xml = tag("mrow", left, body, p.delimiter(fence))
	case "middle":
		a.xml = p.delimiter(`mo stretchy="true" symmetric="true" lspace="0.17em" rspace="0.17em"`)
	case "sqrt":
		if p.accept("[") {
			index := p.rowUntil("]")
			return atom{xml: tag("mroot", p.argument(), index)}
		}
		a.xml = tag("msqrt", p.argument())
	case "operatorname", "mathop":
		a.class, a.limits = function, p.accept("*") || name == "mathop"
		a.xml = p.inFont(upright, p.argument)
	case "overset", "stackrel":
		above := p.argument()
		a.xml = tag("mover", p.argument(), above)
	case "underset":
		below := p.argument()
		a.xml = tag("munder", p.argument(), below)
	case "xrightarrow", "xleftarrow":
		var below string
		if p.accept("[") {
			below = p.rowUntil("]")
		}
		arrow := atom{xml: tag(`mo stretchy="true"`, operators[`\`+name[1:]]), limits: true}
		return atom{xml: arrow.withScripts(below, tag("mrow", space("0.5em"), p.argument(), space("0.5em"))), class: operator}
	case "substack":
		p.expect("{")
		a.xml = environments["smallmatrix"].draw(p.rows())
		p.expect("}")
	case "not":
		relation, found := strings.CutSuffix(p.argument(), "</mo>")
		if !found {
			p.fail()
		}
		return atom{xml: relation + "\u0338</mo>", class: operator}
	case "pmod":
		a.xml = tag("mrow", space("0.5em"), tag(tight, "("), tag("mi", "mod"), space("0.33em"), p.argument(), tag(tight, ")"))
	case "tag":
		a.xml = tag("mrow", space("2em"), tag("mtext", "("), p.text(upright), tag("mtext", ")"))
	case "hspace":
		a.xml = space(p.checked(length))
	case "color":
		a.xml = tag(`mstyle mathcolor="`+p.checked(colour)+`"`, p.row())
	case "textcolor":
		a.xml = tag(`mstyle mathcolor="`+p.checked(colour)+`"`, p.argument())
	case "label":
		p.raw("{", "}")
		fallthrough
	case "nonumber", "notag":
		a.xml = tag("mrow")
	default:
		p.fail()
	}
	return a
}

// checked reads a group that is to be an attribute's value.
func (p *parser) checked(form *regexp.Regexp) string {
	value := p.raw("{", "}")
	if !form.MatchString(value) {
		p.fail()
	}
	return value
}

func (p *parser) inFont(f font, read func() string) string {
	defer func(outer font) { p.font = outer }(p.font)
	p.font = f
	return read()
}

// delimiter reads the bracket after \left or the like.
func (p *parser) delimiter(start string) string {
	token := p.next()
	for _, table := range []map[string]string{openers, closers, bars, {"<": "⟨", ">": "⟩"}} {
		if char, ok := table[token]; ok {
			return tag(start, char)
		}
	}
	if token != "." {
		p.fail()
	}
	return tag("mrow")
}

// text reads a group of words, in which $ goes back to maths.
func (p *parser) text(f font) string {
	p.expect("{")
	var out, words strings.Builder
	flush := func() {
		out.WriteString(tag("mtext", html.EscapeString(f.apply(words.String()))))
		words.Reset()
	}
	for open := 1; open > 0 && !p.failed; {
		r, size := utf8.DecodeRuneInString(p.rest)
		p.rest = p.rest[size:]
		switch {
		case size == 0:
			p.fail()
		case r == '{':
			open++
		case r == '}':
			open--
		case r == '$':
			flush()
			out.WriteString(p.rowUntil("$"))
		case r == ' ' || r == '~' || r == '\n':
			words.WriteRune('\u00a0') // a browser drops spaces at the ends of an element
		case r != '\\':
			words.WriteRune(r)
		case p.rest != "" && strings.ContainsAny(p.rest[:1], "$%&#_{}"):
			words.WriteString(p.next())
		default:
			flush()
			p.rest = `\` + p.rest
			out.WriteString(p.argument())
		}
	}
	flush()
	return tag("mrow", out.String())
}

// A fraction is a way to set one row over another.
type fraction struct{ start, left, right string }

var (
	binomial  = fraction{`mfrac linethickness="0"`, "(", ")"}
	fractions = map[string]fraction{
		"frac": {start: "mfrac"}, "dfrac": {start: `mfrac displaystyle="true"`}, "cfrac": {start: `mfrac displaystyle="true"`},
		"tfrac": {start: `mfrac displaystyle="false"`}, "binom": binomial, "dbinom": binomial, "tbinom": binomial,
	}
	infixFractions = map[string]fraction{`\over`: {start: "mfrac"}, `\atop`: {start: binomial.start}, `\choose`: binomial}
)

func (f fraction) draw(above, below string) string {
	return fenced(f.left, tag(f.start, above, below), f.right)
}

// fenced sets brackets that grow around a body. Either may be empty.
func fenced(left, body, right string) string {
	if left != "" {
		body = tag(fence, left) + body
	}
	if right != "" {
		body += tag(fence, right)
	}
	return tag("mrow", body)
}

// An accent is a mark over or under its argument.
type accent struct {
	char        string
	wide, under bool
}

var accents = map[string]accent{
	"hat": {char: "ˆ"}, "tilde": {char: "˜"}, "bar": {char: "¯"}, "vec": {char: "→"}, "dot": {char: "˙"}, "ddot": {char: "¨"},
	"check": {char: "ˇ"}, "breve": {char: "˘"}, "acute": {char: "´"}, "grave": {char: "`"}, "mathring": {char: "˚"},
	"widehat": {char: "ˆ", wide: true}, "widetilde": {char: "˜", wide: true},
	"overrightarrow": {char: "→", wide: true}, "overleftarrow": {char: "←", wide: true}, "overleftrightarrow": {char: "↔", wide: true},
	"overbrace": {char: "⏞", wide: true}, "underbrace": {char: "⏟", wide: true, under: true},
}

func (a accent) draw(base string) atom {
	start, mark := `mover accent="true"`, `mo stretchy="false"`
	if a.under {
		start = `munder accentunder="true"`
	}
	if a.wide {
		mark = `mo stretchy="true"`
	} else if a.char == "→" {
		mark += ` mathsize="70%"`
	}
	return atom{xml: tag(start, base, tag(mark, a.char)), limits: a.char == "⏞" || a.char == "⏟"}
}

// wrappers are the elements that go around a command's argument. The style sheet draws their classes.
var wrappers = map[string]string{
	"boxed": `mrow class="boxed"`, "overline": `mrow class="overline"`, "underline": `mrow class="underline"`, "cancel": `mrow class="cancel"`,
	"phantom": "mphantom", "vphantom": `mphantom class="strut"`, "mathrel": `mrow class="spaced"`, "mathbin": `mrow class="spaced"`, "mathord": "mrow",
}

// styles are the elements that go around the rest of a row.
var styles = map[string]string{
	"displaystyle": `mstyle displaystyle="true" scriptlevel="0"`, "textstyle": `mstyle displaystyle="false" scriptlevel="0"`,
	"scriptstyle": `mstyle displaystyle="false" scriptlevel="1"`,
}

var delimiterSizes = map[string]string{"big": "1.2em", "Big": "1.8em", "bigg": "2.4em", "Bigg": "3em"}
