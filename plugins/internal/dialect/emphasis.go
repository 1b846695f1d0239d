package dialect

import (
	"bytes"
	"regexp"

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
	rest := line[run.Length:]
	// One tilde means "about", a range or a home folder.
	if mark.char == '~' && run.Length != 2 || mark.char == '*' && isWildcard(before, run.Length, rest) {
		return ast.NewTextSegment(run.Segment)
	}
	// CommonMark wants a space beside punctuation, as in "**Note:** this". These scripts have no spaces.
	if isCJK(before) || isCJK(after) {
		run.CanOpen, run.CanClose = !util.IsSpaceRune(after), !util.IsSpaceRune(before)
	}
	if isAlphanumeric(before) || before == ')' || before == ']' {
		mark.infix = isAlphanumeric(after) || after == '('
		mark.operator = isDigit(after) || run.Length == 1 && mark.infix
		end := bytes.IndexAny(rest, " *~")
		mark.inWord = end >= 0 && rest[end] == mark.char
	}
	pc.PushDelimiter(run)
	return run
}

// isWildcard reports whether a run of asterisks is that of count(*), src/**/a, a/*.go or *.go.
func isWildcard(before rune, length int, rest []byte) bool {
	if len(rest) == 0 {
		return false
	}
	ending := !isAlphanumeric(before) && len(rest) > 1 && rest[0] == '.' && isAlphanumeric(rune(rest[1]))
	return before == '(' && rest[0] == ')' || before == '/' && rest[0] == '/' || length == 1 && ending
}

var specialName = regexp.MustCompile(`^__[a-z][a-z0-9]*(_[a-z0-9]+)*__`)

// specialNameParser keeps a name such as __init__ from being read as bold.
type specialNameParser struct{}

func (specialNameParser) Trigger() []byte { return []byte("_") }

func (specialNameParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	name := specialName.Find(line)
	if name == nil {
		return nil
	}
	block.Advance(len(name))
	return ast.NewTextSegment(segment.WithStop(segment.Start + len(name)))
}

// An emphasisMark says what a run of one character can pair with, and what the pair makes.
type emphasisMark struct {
	char byte
	// operator marks a run between operands, as in a*b or x**2. It opens nothing.
	operator bool
	// infix marks any run that could be one. Two such pair only within a word, which inWord says
	// has another run: Hyper**T**ext is bold in part, and x**n + y**n is not.
	infix, inWord bool
}

func (m *emphasisMark) IsDelimiter(b byte) bool { return b == m.char }

func (m *emphasisMark) CanOpenCloser(_, closer *parser.Delimiter) bool {
	other, ok := closer.Processor.(*emphasisMark)
	return ok && other.char == m.char && !m.operator && (!m.infix || !other.infix || m.inWord)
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
