package provider

import (
	"cmp"
	"strings"
)

// A Detail is one of OpenRouter's reasoning_details, which carry other vendors' signatures.
type Detail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// A detailJoiner puts streamed pieces together, since a signature holds only for a whole text.
type detailJoiner struct {
	joined        []Detail
	text, summary strings.Builder
}

// add takes the next pieces. A detail ends with its signature or where the type changes;
// the index does not tell.
func (j *detailJoiner) add(pieces []Detail) {
	for _, piece := range pieces {
		n := len(j.joined)
		if n == 0 || piece.Data != "" || j.joined[n-1].Type != piece.Type || j.joined[n-1].Signature != "" {
			j.joined = append(j.joined, piece)
			j.text.Reset()
			j.summary.Reset()
		}
		j.text.WriteString(piece.Text)
		j.summary.WriteString(piece.Summary)
		last := &j.joined[len(j.joined)-1]
		last.Text, last.Summary, last.Signature = j.text.String(), j.summary.String(), piece.Signature
		last.ID, last.Format = cmp.Or(last.ID, piece.ID), cmp.Or(last.Format, piece.Format)
	}
}

// onlyRepeat reports whether the details are that thinking, with no signature or id.
func (j *detailJoiner) onlyRepeat(thinking string) bool {
	return len(j.joined) == 1 && j.joined[0].Text == thinking && j.joined[0].Signature+j.joined[0].Data+j.joined[0].ID == ""
}
