package paint

import (
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// A Terminal is what is known of the user's terminal.
type Terminal struct {
	Light bool
	// Background is nil until the terminal has said what it is.
	Background color.Color
	NoColor    bool
	// Method is how the terminal measures text.
	Method ansi.Method
}

// A Theme has the styles for one terminal.
type Theme struct {
	Terminal
	Plain, Bold, Italic, Underline, Strike, Reverse Style
	// Muted is for secondary text, and Rule for lines and frames.
	Muted, Rule                   Style
	Accent, Good, Warn, Bad, Code Style
	// These are backgrounds.
	Surface, Selected, Added, Removed, Match Style
	// AddedWord and RemovedWord mark what differs within a changed line.
	AddedWord, RemovedWord Style
	// These highlight code.
	Keyword, String, Number, Function, Type Style
}

// NewTheme returns the theme that suits a terminal. Without colour, whatever a colour
// would tell apart differs in weight instead.
func NewTheme(term Terminal) *Theme {
	style := func(s ansi.Style) Style { return Style{s.String(), term.Method} }
	var none ansi.Style
	plain := Style{method: term.Method}
	t := &Theme{
		Terminal: term, Plain: plain, Bold: style(none.Bold()), Italic: style(none.Italic(true)),
		Underline: style(none.Underline(true)), Strike: style(none.Strikethrough(true)), Reverse: style(none.Reverse(true)),
	}
	if term.NoColor {
		t.Muted, t.Rule = style(none.Faint()), style(none.Faint())
		t.Accent, t.Warn, t.Bad, t.Keyword, t.Selected, t.Match = t.Bold, t.Bold, t.Bold, t.Bold, t.Reverse, t.Underline
		t.Good, t.Code, t.Surface, t.Added, t.Removed = plain, plain, plain, plain, plain
		t.String, t.Number, t.Function, t.Type = plain, plain, plain, plain
		t.AddedWord, t.RemovedWord = t.Underline, t.Underline
		return t
	}
	pick := func(dark, light ansi.RGBColor) ansi.RGBColor {
		if term.Light {
			return light
		}
		return dark
	}
	fg := func(dark, light uint32) Style { return style(none.ForegroundColor(pick(rgb(dark), rgb(light)))) }
	// A background brings its own text colour, to be legible if the guess at light or dark is wrong.
	ink, paper := pick(rgb(0xdfe3ea), rgb(0x20242b)), color.Color(pick(rgb(0x16181d), rgb(0xffffff)))
	if term.Background != nil {
		paper = term.Background
	}
	bg := func(c color.Color) Style { return style(none.BackgroundColor(c).ForegroundColor(ink)) }

	// Each colour keeps its hue in a terminal of 256 colours.
	t.Muted, t.Rule = fg(0x90949a, 0x6c6d70), style(none.ForegroundColor(mix(paper, ink, 24)))
	t.Accent, t.Code = fg(0x5fc4d4, 0x00708a), fg(0xe5b981, 0x9a4f00)
	t.Good, t.Warn, t.Bad = fg(0x7fcf8f, 0x1a7a37), fg(0xecc266, 0x946200), fg(0xf2828a, 0xc4262e)
	t.Surface, t.Selected = bg(mix(paper, ink, 6)), bg(mix(paper, ink, 14))
	t.Added, t.Removed = bg(pick(rgb(0x17361f), rgb(0xd7f8dd))), bg(pick(rgb(0x4a1a1e), rgb(0xffdfdd)))
	t.AddedWord, t.RemovedWord = bg(pick(rgb(0x256b36), rgb(0x9ceaad))), bg(pick(rgb(0x8c2a31), rgb(0xffb0ab)))
	t.Match = bg(pick(rgb(0x6b5410), rgb(0xffe98a)))
	t.Keyword, t.String, t.Number = fg(0xc79bf0, 0x8236c4), fg(0x9fd38a, 0x22702d), fg(0xf0a875, 0xa84a00)
	t.Function, t.Type = fg(0x82b4f7, 0x1a58c2), fg(0x6fd0c8, 0x00726e)
	return t
}

func rgb(hex uint32) ansi.RGBColor {
	return ansi.RGBColor{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex)}
}

// mix returns base with some percent of tint.
func mix(base, tint color.Color, percent uint32) color.Color {
	blend := func(a, b uint32) uint8 { return uint8((a*(100-percent) + b*percent) / 100 >> 8) }
	r1, g1, b1, _ := base.RGBA()
	r2, g2, b2, _ := tint.RGBA()
	return ansi.RGBColor{R: blend(r1, r2), G: blend(g1, g2), B: blend(b1, b2)}
}
