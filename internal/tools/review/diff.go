package review

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	contextLines = 3
	// The size of a file beyond which the protocol's review has no hunks.
	maxReviewBytes = 512 << 10
	maxReviewLines = 4000
	maxReviewCells = 2_000_000
	// maxHunkBytes is the size of a change beyond which no diff has hunks.
	maxHunkBytes = 1 << 20
)

// A Change is the replacement of one file's bytes.
type Change struct {
	Place files.Place
	// Operation is "write" or "edit".
	Operation     string
	Before, After []byte
	// Added says that there was no file.
	Added bool
	// Huge says that the file was too large to read into Before.
	Huge bool
}

// Diff returns the lines that change, however large the file around them.
func (c Change) Diff() contract.Diff {
	diff := contract.Diff{Hunks: []contract.Hunk{}}
	before, after := decode(c.Before), decode(c.After)
	if diff.Binary = files.Binary(before) || files.Binary(after); diff.Binary {
		return diff
	}
	if c.Huge || len(after)-len(before) > maxHunkBytes {
		return truncated()
	}
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	if err != nil {
		return truncated()
	}
	size, carriageReturn := 0, ""
	if strings.Contains(before, "\n") && strings.Contains(after, "\n") && strings.Contains(before, "\r\n") != strings.Contains(after, "\r\n") {
		carriageReturn = "␍" // or lines that differ only in their ending would look the same
	}
	for _, h := range unified.Hunks {
		var hunk contract.Hunk
		var adds, dels int
		for _, line := range h.Lines {
			kind := contract.LineContext
			switch line.Kind {
			case udiff.Insert:
				kind, adds = contract.LineAdded, adds+1
			case udiff.Delete:
				kind, dels = contract.LineDeleted, dels+1
			}
			if size += len(line.Content); size > maxHunkBytes {
				return truncated()
			}
			text, crlf := strings.CutSuffix(strings.TrimSuffix(line.Content, "\n"), "\r")
			if crlf {
				text += carriageReturn
			}
			unended := kind != contract.LineContext && !strings.HasSuffix(line.Content, "\n") && before != "" && after != ""
			hunk.Lines = append(hunk.Lines, contract.DiffLine{Type: kind, Text: text, NoNewline: unended})
		}
		toLine := h.FromLine + diff.Additions - diff.Deletions
		hunk.Header = fmt.Sprintf("@@ -%d,%d +%d,%d @@", h.FromLine, len(h.Lines)-adds, toLine, len(h.Lines)-dels)
		diff.Additions, diff.Deletions = diff.Additions+adds, diff.Deletions+dels
		diff.Hunks = append(diff.Hunks, hunk)
	}
	return diff
}

// reviewDiff is Diff within the protocol's limits on the size of the file.
func (c Change) reviewDiff() contract.Diff {
	before, after := decode(c.Before), decode(c.After)
	n, m := countLines(before), countLines(after)
	large := max(len(c.Before), len(c.After)) > maxReviewBytes || max(n, m) > maxReviewLines || n*m > maxReviewCells
	if large && !files.Binary(before) && !files.Binary(after) {
		return truncated()
	}
	return c.Diff()
}

func truncated() contract.Diff { return contract.Diff{Hunks: []contract.Hunk{}, Truncated: true} }

func decode(data []byte) string { return files.EncodingOf(data).Decode(data) }

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
