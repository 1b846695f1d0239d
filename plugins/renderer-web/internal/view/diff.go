package view

import (
	"cmp"
	"path"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/markdown"
)

// A Hunk is a part of a diff, with what can be done to it.
type Hunk struct {
	Header  string
	Buttons []Item
	// Runs each have context, or deleted lines and the added ones that follow. On a wide page the
	// style sheet sets a run's old lines beside its new ones.
	Runs [][]Line
}

// A Line is a line of a hunk. Its number is that in the new file, unless it was deleted,
// and 0 if it is not known.
type Line struct {
	Type              string
	Number, OldNumber int
	Pieces            []Piece
	NoNewline         bool
	Button            *Item
	Comments          []string
}

// A Piece is a part of a line in one colour.
type Piece struct {
	markdown.Token
	// Changed marks words that differ from those on the other side.
	Changed bool
}

// A fileDiff is the change on a card or in an approval.
type fileDiff struct {
	contract.Diff
	Drawn []Hunk
}

// maxColoured is how many bytes of one diff are worth the time to colour.
const maxColoured = 128 << 10

// diffOf numbers and colours the change to a file.
func diffOf(file string, diff contract.Diff) fileDiff {
	return fileDiff{diff, drawHunks(file, diff, func(int, int, *Line) {})}
}

// hunksOf adds a dialog's buttons and comments to an item's diff.
func hunksOf(open *contract.OpenDialog, item contract.Item) []Hunk {
	hunks := drawHunks(item.Label, *item.Diff, func(h, l int, line *Line) {
		line.Comments = item.CommentsOn(h+1, l+1)
		if open.LineButton != nil {
			line.Button = &buttonsOf(open, []contract.Button{*open.LineButton}, contract.DialogAnswer{Item: item.ID, Hunk: h + 1, Line: l + 1})[0]
		}
	})
	for h := range hunks {
		hunks[h].Buttons = buttonsOf(open, open.HunkButtons, contract.DialogAnswer{Item: item.ID, Hunk: h + 1})
	}
	return hunks
}

// drawHunks calls finish for each line, with its indexes, before it keeps it.
func drawHunks(file string, diff contract.Diff, finish func(h, l int, line *Line)) (hunks []Hunk) {
	language, size := cmp.Or(strings.TrimPrefix(path.Ext(file), "."), path.Base(file)), 0
	for h, hunk := range diff.Hunks {
		if size > maxColoured {
			language = ""
		}
		drawn := Hunk{Header: hunk.Header}
		texts := make([]string, len(hunk.Lines))
		for l, line := range hunk.Lines {
			texts[l], size = line.Text, size+len(line.Text)
		}
		tokens, words, numbers, old := markdown.HighlightLines(language, texts), hunk.ChangedWords(), hunk.LineNumbers(), hunk.OldLineNumbers()
		if !strings.HasPrefix(hunk.Header, "@@") { // another agent's edit may not say where in its file it was
			clear(numbers)
		}
		for l, from := range hunk.Lines {
			line := Line{Type: from.Type, Number: numbers[l], OldNumber: old[l], Pieces: piecesOf(tokens[l], words[l]), NoNewline: from.NoNewline}
			finish(h, l, &line)
			if l == 0 || line.Type != hunk.Lines[l-1].Type && (line.Type != contract.LineAdded || hunk.Lines[l-1].Type != contract.LineDeleted) {
				drawn.Runs = append(drawn.Runs, nil)
			}
			drawn.Runs[len(drawn.Runs)-1] = append(drawn.Runs[len(drawn.Runs)-1], line)
		}
		hunks = append(hunks, drawn)
	}
	return hunks
}

// piecesOf cuts a line's tokens where its changed words begin and end.
func piecesOf(tokens []markdown.Token, changed []contract.TextRange) (pieces []Piece) {
	at := 0
	for _, token := range tokens {
		for rest := token.Text; rest != ""; {
			for len(changed) > 0 && changed[0].To <= at {
				changed = changed[1:]
			}
			size, inside := len(rest), len(changed) > 0 && changed[0].From <= at
			if inside {
				size = min(size, changed[0].To-at)
			} else if len(changed) > 0 {
				size = min(size, changed[0].From-at)
			}
			pieces = append(pieces, Piece{markdown.Token{Class: token.Class, Text: rest[:size]}, inside})
			rest, at = rest[size:], at+size
		}
	}
	return pieces
}
