package tex

import "strings"

// A font is an alphabet of Unicode's mathematical letters, which MathML Core has in place of font
// attributes. The zero value is the default: letters in italics, which the browser applies.
type font struct {
	// The code points of A, of 0 and of capital alpha, or 0 if the font has none.
	latin, digits, greek rune
	// older pairs letters with forms that Unicode had before, and left out of the alphabet.
	older   string
	upright bool
}

var (
	upright    = font{upright: true}
	bold       = font{latin: 0x1d400, digits: 0x1d7ce, greek: 0x1d6a8}
	italic     = font{latin: 0x1d434, older: "hℎ"}
	boldItalic = font{latin: 0x1d468, digits: 0x1d7ce, greek: 0x1d71c}
	script     = font{latin: 0x1d49c, older: "BℬEℰFℱHℋIℐLℒMℳRℛeℯgℊoℴ"}
	fraktur    = font{latin: 0x1d504, older: "CℭHℌIℑRℜZℨ"}
	blackboard = font{latin: 0x1d538, digits: 0x1d7d8, older: "CℂHℍNℕPℙQℚRℝZℤ"}
	sans       = font{latin: 0x1d5a0, digits: 0x1d7e2}
	monospace  = font{latin: 0x1d670, digits: 0x1d7f6}

	mathFonts = map[string]font{
		"mathrm": upright, "mathbf": bold, "mathit": italic, "boldsymbol": boldItalic, "bm": boldItalic, "mathcal": script, "mathscr": script,
		"mathfrak": fraktur, "mathbb": blackboard, "mathbbm": blackboard, "mathsf": sans, "mathtt": monospace,
	}
	textFonts = map[string]font{
		"text": upright, "textrm": upright, "textnormal": upright, "mbox": upright, "textbf": bold, "textit": italic, "emph": italic, "textsf": sans, "texttt": monospace,
	}
	fontSwitches = map[string]font{"rm": upright, "bf": bold, "it": italic, "cal": script}
)

func (f font) apply(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case isLatin(r) && strings.ContainsRune(f.older, r):
			return []rune(f.older[strings.IndexRune(f.older, r):])[1]
		case f.latin != 0 && 'A' <= r && r <= 'Z':
			return f.latin + r - 'A'
		case f.latin != 0 && 'a' <= r && r <= 'z':
			return f.latin + 26 + r - 'a'
		case f.digits != 0 && isDigit(r):
			return f.digits + r - '0'
		case f.greek != 0 && 'Α' <= r && r <= 'Ω':
			return f.greek + r - 'Α'
		case f.greek != 0 && 'α' <= r && r <= 'ω':
			return f.greek + 26 + r - 'α'
		}
		return r
	}, text)
}

// identifier returns the element of a letter. As in TeX, Greek capitals are upright.
func (f font) identifier(letter string) string {
	if f.upright || f == (font{}) && "Α" <= letter && letter <= "Ω" {
		return tag(`mi mathvariant="normal"`, letter)
	}
	return tag("mi", f.apply(letter))
}
