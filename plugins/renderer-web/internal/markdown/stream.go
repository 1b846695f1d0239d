package markdown

import (
	"bytes"
	"html/template"

	"github.com/yuin/goldmark/text"

	"github.com/berth/berth/plugins/internal/dialect"
)

const (
	// smallTail is the size up to which the unsettled end is rendered again for every step.
	smallTail = 2 << 10
	// redrawRatio is how many bytes of a longer one may be rendered for each byte that arrives.
	redrawRatio = 12
)

// A Stream renders a text that grows at its end, in time and bytes linear in its length.
// Blocks that later text cannot change are rendered once. The zero value is ready to use.
type Stream struct {
	tail  []byte // the source that is not settled
	added int    // how much of it came since it was last rendered
}

// A Step brings a page up to date with a [Stream].
type Step struct {
	// Settled and then Tail replace the previous step's Tail.
	Settled, Tail template.HTML
	// Text is set instead while one huge block grows. It goes at the end of that block as
	// it is, until a later step renders it.
	Text string
}

// Add takes the next piece of text, which has been made printable.
func (s *Stream) Add(piece string) Step {
	drawn := len(s.tail) - s.added
	s.tail = append(s.tail, piece...)
	s.added += len(piece)
	if drawn > smallTail && s.added*redrawRatio < drawn {
		return Step{Text: piece}
	}
	cut := settledLength(s.tail)
	step := Step{Settled: render(s.tail[:cut]), Tail: render(s.tail[cut:])}
	s.tail, s.added = s.tail[cut:], 0
	return step
}

// settledLength finds the last top-level block that is sure to stay one: it follows a
// blank line, and its first line is whole.
func settledLength(source []byte) int {
	document := engine.Parser().Parse(text.NewReader(source))
	for n := document.LastChild(); n != nil; n = n.PreviousSibling() {
		if n.Pos() < 0 || n.Pos() > len(source) || dialect.SharesLine(n) {
			continue
		}
		start := bytes.LastIndexByte(source[:n.Pos()], '\n') + 1
		if bytes.HasSuffix(source[:start], []byte("\n\n")) && bytes.IndexByte(source[start:], '\n') >= 0 {
			return start
		}
	}
	return 0
}
