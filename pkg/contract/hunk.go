package contract

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A TextRange is the bytes of a text from From up to To.
type TextRange struct{ From, To int }

// maxWordPairs bounds the work on one run of changed lines. A longer run has no changed words.
const maxWordPairs = 250_000

var diffWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN\pM_]+|\s+|.`) })

// ChangedWords returns, for each of the hunk's lines, the parts in which deleted lines differ from
// the added ones that follow them. Lines that have little in common have none.
func (h Hunk) ChangedWords() [][]TextRange {
	ranges := make([][]TextRange, len(h.Lines))
	endOf := func(kind string, i int) int {
		for i < len(h.Lines) && h.Lines[i].Type == kind {
			i++
		}
		return i
	}
	for start := 0; start < len(h.Lines); {
		middle := endOf(LineDeleted, start)
		end := endOf(LineAdded, middle)
		if start < middle && middle < end {
			for _, w := range differingWords(h.words(start, middle), h.words(middle, end)) {
				if line := ranges[w.line]; len(line) > 0 && strings.TrimSpace(h.Lines[w.line].Text[line[len(line)-1].To:w.From]) == "" {
					line[len(line)-1].To = w.To
				} else {
					ranges[w.line] = append(line, w.TextRange)
				}
			}
		}
		start = max(end, start+1)
	}
	return ranges
}

type lineWord struct {
	TextRange
	line int
	text string
}

func (h Hunk) words(from, to int) (words []lineWord) {
	for i := from; i < to; i++ {
		for _, at := range diffWord().FindAllStringIndex(h.Lines[i].Text, -1) {
			words = append(words, lineWord{TextRange{at[0], at[1]}, i, h.Lines[i].Text[at[0]:at[1]]})
		}
	}
	return words
}

// differingWords returns the words of a, and then of b, that are not in their longest common sequence.
func differingWords(a, b []lineWord) []lineWord {
	if len(a)*len(b) > maxWordPairs {
		return nil
	}
	// common[i*stride+j] is the most bytes that a[i:] and b[j:] have in common.
	stride := len(b) + 1
	common := make([]int, (len(a)+1)*stride)
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			at := i*stride + j
			if common[at] = max(common[at+stride], common[at+1]); a[i].text == b[j].text {
				common[at] = max(common[at], common[at+stride+1]+len(a[i].text))
			}
		}
	}
	var deleted, added []lineWord
	var same, deletedSize, addedSize int // in bytes, without spaces
	size := func(w lineWord) int { return len(strings.TrimSpace(w.text)) }
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch at := i*stride + j; {
		case i < len(a) && j < len(b) && a[i].text == b[j].text:
			same, i, j = same+size(a[i]), i+1, j+1
		case j == len(b) || i < len(a) && common[at+stride] >= common[at+1]:
			deleted, deletedSize, i = append(deleted, a[i]), deletedSize+size(a[i]), i+1
		default:
			added, addedSize, j = append(added, b[j]), addedSize+size(b[j]), j+1
		}
	}
	if same < min(deletedSize, addedSize) {
		return nil
	}
	return append(deleted, added...)
}

// LineNumbers returns the number of each of the hunk's lines: in the old file if it was deleted,
// and otherwise in the new. Without a header they count from 0.
func (h Hunk) LineNumbers() []int {
	var before, after int
	_, added, _ := strings.Cut(h.Header, "+")
	_, _ = fmt.Sscanf(h.Header, "@@ -%d", &before)
	_, _ = fmt.Sscanf(added, "%d", &after)
	numbers := make([]int, len(h.Lines))
	for i, line := range h.Lines {
		numbers[i] = either(line.Type == LineDeleted, before, after)
		before += either(line.Type == LineAdded, 0, 1)
		after += either(line.Type == LineDeleted, 0, 1)
	}
	return numbers
}

// OldLineNumbers is [Hunk.LineNumbers] for the old file: the number of each line there, unless it was added.
func (h Hunk) OldLineNumbers() []int {
	old := Hunk{Header: h.Header}
	for _, line := range h.Lines {
		old.Lines = append(old.Lines, DiffLine{Type: either(line.Type == LineAdded, LineAdded, LineDeleted)})
	}
	return old.LineNumbers()
}
