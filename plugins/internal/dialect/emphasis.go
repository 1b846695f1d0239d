package dialect

import (
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// emphasisParser reads runs of asterisks and of tildes.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*~") }

func (emphasisParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before, after := block.PrecendingCharacter(), ' '
	mark := &emphasisMark{char: line[0]}
	run := parser.ScanDelimiter(line, before, 1, mark)
	run.Segment = segment.WithStop(segment.Start + run.Length)
	block.Advance(run.Length)
	if run.Length < len(line) {
		after = util.ToRune(line, run.Length)
	}
	if mark.char == '~' && run.Length != 2 { // one tilde means "about", a range or a home folder
		return ast.NewTextSegment(run.Segment)
	}
	// CommonMark wants a space beside punctuation, as in "**Note:** this". These scripts have no spaces.
	if isCJK(before) || isCJK(after) {
		run.CanOpen, run.CanClose = !util.IsSpaceRune(after), !util.IsSpaceRune(before)
	}
	if isAlphanumeric(before) || before == ')' || before == ']' {
		mark.operator = isDigit(after) || run.Length == 1 && (isAlphanumeric(after) || after == '(')
	}
	pc.PushDelimiter(run)
	return run
}

// An emphasisMark says what a run of one character can pair with, and what the pair makes.
type emphasisMark struct {
	char byte
	// operator marks a run between operands, as in a*b or x**2. It opens nothing.
	operator bool
}

func (m *emphasisMark) IsDelimiter(b byte) bool { return b == m.char }

func (m *emphasisMark) CanOpenCloser(_, closer *parser.Delimiter) bool {
	return closer.Char == m.char && !m.operator
}

func (m *emphasisMark) OnMatch(length int) ast.Node {
	if m.char == '~' {
		return gfm.NewStrikethrough()
	}
	return ast.NewEmphasis(length)
}

func isCJK(r rune) bool {
	return util.IsEastAsianWideRune(r) || '\uff00' <= r && r <= '\uffef' // full-width punctuation
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isAlphanumeric(r rune) bool { return r < 0x80 && util.IsAlphaNumeric(byte(r)) }
