package dialect

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A MathBlock is a formula of several lines.
type MathBlock struct {
	ast.BaseBlock
	Formula

	opener, closer string
	inherited      bool // the opener was taken from a paragraph
	afterBlank     bool
	closed         bool
	followed       bool // the next block begins on its last line
}

// KindMathBlock is the kind of [MathBlock].
var KindMathBlock = ast.NewNodeKind("MathBlock")

// Kind implements [ast.Node].
func (*MathBlock) Kind() ast.NodeKind { return KindMathBlock }

// IsRaw implements [ast.Node].
func (*MathBlock) IsRaw() bool { return true }

// Dump implements [ast.Node].
func (n *MathBlock) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

var (
	environment = regexp.MustCompile(`^\\begin(\{(?:equation|align|aligned|alignat|gather|multline|cases|[pbvBV]?matrix)\*?\})`)
	term        = regexp.MustCompile(`^ ?[a-zA-Z](\(.*\))?$`)
)

// mathBlockParser keeps the lines of a formula from being read as headings and lists. It decides
// by the lines so far, so that a text parses the same while it streams in.
type mathBlockParser struct{}

// Trigger is every byte, since any line can follow a paragraph that ends with an opener.
func (mathBlockParser) Trigger() []byte {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return all
}

func (mathBlockParser) CanInterruptParagraph() bool { return true }

func (mathBlockParser) CanAcceptIndentedLine() bool { return true }

func (mathBlockParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	paragraph, follows := pc.LastOpenedBlock().Node.(*ast.Paragraph)
	if follows && paragraph.Parent() == parent && !util.IsBlank(line) {
		if n := takeOpener(paragraph, reader.Source(), line); n != nil {
			n.add(reader)
			return n, parser.NoChildren
		}
	}
	if pc.BlockIndent() > 3 { // indented code
		return nil, parser.NoChildren
	}
	line = bytes.TrimSpace(line)
	opener, closer := delimiters(line)
	if found := environment.FindSubmatch(line); found != nil {
		opener, closer = string(found[0]), `\end`+string(found[1])
	} else if opener != "$$" && opener != `\[` {
		return nil, parser.NoChildren
	} else if rest := line[len(opener):]; bytes.Contains(rest, []byte(closer)) || !mayBeginFormula(string(rest)) {
		return nil, parser.NoChildren
	} else if follows && closer == "$$" && hasOpenDollars(paragraph, reader.Source()) { // this line closes it
		return nil, parser.NoChildren
	}
	n := &MathBlock{opener: opener, closer: closer, closed: bytes.Contains(line[len(opener):], []byte(closer))}
	n.Lines().Append(segment.TrimLeftSpace(reader.Source()))
	reader.AdvanceToEOL()
	return n, parser.NoChildren
}

// mayBeginFormula judges the rest of an opener's line: nothing, TeX, or one term such as f(x).
func mayBeginFormula(rest string) bool {
	return rest == "" || looksLikeTeX(rest) || term.MatchString(rest)
}

// hasOpenDollars reports whether the last lines of a paragraph have a $$ without its pair.
func hasOpenDollars(paragraph *ast.Paragraph, source []byte) bool {
	lines := paragraph.Lines()
	last := source[lines.At(max(lines.Len()-maxWrapped, 0)).Start:lines.At(lines.Len()-1).Stop]
	return (bytes.Count(last, []byte("$$"))-bytes.Count(last, []byte("$$`")))%2 == 1
}

// takeOpener begins a block with the opener that a paragraph ends with, as in "It follows that $$".
func takeOpener(paragraph *ast.Paragraph, source, next []byte) *MathBlock {
	lines := paragraph.Lines()
	whole := lines.At(lines.Len() - 1)
	last := whole.TrimRightSpace(source)
	if last.Stop-last.Start < 3 {
		return nil
	}
	mark := text.NewSegment(last.Stop-2, last.Stop)
	opener, closer := delimiters(mark.Value(source))
	if opener != "$$" && opener != `\[` || bytes.ContainsAny(source[mark.Start-1:mark.Start], `\$`) ||
		isProse(string(next)) || opener == "$$" && !hasOpenDollars(paragraph, source) {
		return nil
	}
	lines.Set(lines.Len()-1, last.WithStop(mark.Start))
	n := &MathBlock{opener: opener, closer: closer, inherited: true}
	n.Lines().Append(mark.WithStop(whole.Stop))
	return n
}

func (mathBlockParser) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	n := node.(*MathBlock)
	line, _ := reader.PeekLine()
	if n.closed || n.isAbandoned(strings.TrimSpace(string(line))) {
		return parser.Close
	}
	if n.add(reader); n.closed {
		return parser.Close
	}
	return parser.Continue | parser.NoChildren
}

// isAbandoned reports whether a line is Markdown again, so that a missing closer spoils no more.
func (n *MathBlock) isAbandoned(line string) bool {
	if strings.HasPrefix(line, "```") {
		return true
	}
	if !n.afterBlank || line == "" || strings.HasPrefix(line, n.closer) {
		return false
	}
	return !strings.ContainsAny(line, `\^=`) || strings.ContainsAny(strings.TrimSuffix(line, "$$"), "$`#")
}

// add takes the reader's line, as far as the closer.
func (n *MathBlock) add(reader text.Reader) {
	line, segment := reader.PeekLine()
	n.afterBlank = util.IsBlank(line)
	end := indexUnescaped(line, n.closer, n.closer)
	if n.closed = end >= 0; !n.closed || util.IsBlank(line[end+len(n.closer):]) || n.Parent() == nil {
		n.Lines().Append(segment)
		reader.AdvanceToEOL()
		return
	}
	end += len(n.closer)
	n.Lines().Append(segment.WithStop(segment.Start + end - segment.Padding))
	reader.Advance(end)
	n.followed = true
}

func (mathBlockParser) Close(node ast.Node, reader text.Reader, _ parser.Context) {
	n := node.(*MathBlock)
	n.Source, n.Display = strings.TrimSpace(string(n.Lines().Value(reader.Source()))), true
	switch {
	case !n.closed || !strings.HasSuffix(n.Source, n.closer):
	case len(n.opener) > 2: // an environment's delimiters are TeX
		n.TeX = n.Source
	default:
		n.TeX = n.Source[len(n.opener) : len(n.Source)-len(n.closer)]
	}
}

// SharesLine reports whether a block begins on the last line of the one before it, as a formula
// and what follows one can. A text cannot be cut there and parsed in two parts.
func SharesLine(n ast.Node) bool {
	if n.Kind() == ast.KindListItem && n.PreviousSibling() == nil {
		n = n.Parent()
	}
	math, isMath := n.(*MathBlock)
	previous, followsMath := n.PreviousSibling().(*MathBlock)
	return isMath && math.inherited || followsMath && previous.followed
}
