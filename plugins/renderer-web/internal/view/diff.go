package view

import (
	"cmp"
	"path"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/markdown"
)

// A Hunk is a part of an item's diff, with what can be done to it.
type Hunk struct {
	Header  string
	Buttons []Item
	// Runs each have context, or deleted lines and the added ones that follow. On a wide page the
	// style sheet sets a run's old lines beside its new ones.
	Runs [][]Line
}

// A Line is a line of a hunk. Its number is that in the new file, unless it was deleted.
type Line struct {
	Type              string
	Number, OldNumber int
	Pieces            []Piece
	Button            *Item
	Comments          []string
}

// A Piece is a part of a line in one colour.
type Piece struct {
	markdown.Token
	// Changed marks words that differ from those on the other side.
	Changed bool
}

func hunksOf(open *contract.OpenDialog, item contract.Item) (hunks []Hunk) {
	language := cmp.Or(strings.TrimPrefix(path.Ext(item.Label), "."), path.Base(item.Label))
	for h, hunk := range item.Diff.Hunks {
		at := contract.DialogAnswer{Item: item.ID, Hunk: h + 1}
		drawn := Hunk{Header: hunk.Header, Buttons: buttonsOf(open, open.HunkButtons, at)}
		texts := make([]string, len(hunk.Lines))
		for l, line := range hunk.Lines {
			texts[l] = line.Text
		}
		tokens, words, old := markdown.HighlightLines(language, texts), hunk.ChangedWords(), hunk.OldNumbers()
		for l, number := range hunk.Numbers() {
			at.Line = l + 1
			line := Line{Type: hunk.Lines[l].Type, Number: number, OldNumber: old[l], Pieces: piecesOf(tokens[l], words[l]), Comments: item.CommentsOn(at.Hunk, at.Line)}
			if open.LineButton != nil {
				line.Button = &buttonsOf(open, []contract.Button{*open.LineButton}, at)[0]
			}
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
