package search

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// appendFolded appends text with its case removed, rune for rune.
func appendFolded(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text))
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if c-'A' <= 'Z'-'A' {
				c += 'a' - 'A'
			}
			dst = append(dst, c)
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		dst = utf8.AppendRune(dst, foldRune(r))
		i += size
	}
	return dst
}

// How many characters a snippet shows on each side of the match.
const snippetBefore, snippetAfter = 40, 100

// snippet returns the text around a match, which is given in characters.
func snippet(text []byte, start, length int) string {
	from := skipRunes(text, max(start-snippetBefore, 0))
	to := from + skipRunes(text[from:], min(start, snippetBefore)+length+snippetAfter)
	s := string(bytes.TrimSpace(text[from:to]))
	if from > 0 {
		s = "…" + s
	}
	if to < len(text) {
		s += "…"
	}
	return s
}

// skipRunes returns the length in bytes of the first n characters of text.
func skipRunes(text []byte, n int) (offset int) {
	for ; n > 0 && offset < len(text); n-- {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return offset
}

// A doc names a message, and holds its place among the results.
type doc struct {
	at    contract.Time
	gen   int64
	index int
}

// cursorFormat writes a doc as the cursor of the results after it.
const cursorFormat = "%d:%d:%d"

func (d doc) cursor() string { return fmt.Sprintf(cursorFormat, int64(d.at), d.gen, d.index) }

// parseCursor returns the doc that a cursor names. With no cursor, that is before all others.
func parseCursor(cursor string) (d doc, err error) {
	if cursor == "" {
		return doc{at: math.MaxInt64}, nil
	}
	if _, err := fmt.Sscanf(cursor, cursorFormat, &d.at, &d.gen, &d.index); err != nil || d.cursor() != cursor {
		return d, contract.CodeInvalidParams.Errorf("%.80q is not a cursor that search.query returned", cursor)
	}
	return d, nil
}

// compare puts the newest first.
func (d doc) compare(other doc) int {
	return cmp.Or(cmp.Compare(other.at, d.at), cmp.Compare(other.gen, d.gen), cmp.Compare(other.index, d.index))
}

// A reader reads the searchable messages of live transcripts.
type reader struct {
	tx       *storage.Tx
	sessions map[int64]*contract.Session // by generation; nil for one that is gone
}

func newReader(tx *storage.Tx) *reader { return &reader{tx, map[int64]*contract.Session{}} }

type visitor func(doc, *contract.Session, storage.Text)

// session returns the session whose transcript gen is, or nil.
func (r *reader) session(gen int64) (*contract.Session, error) {
	if session, known := r.sessions[gen]; known {
		return session, nil
	}
	session, found, err := r.tx.SessionOf(gen)
	r.sessions[gen] = nil
	if found {
		r.sessions[gen] = &session
	}
	return r.sessions[gen], err
}

// read visits what is left of span, and reports whether anything is.
func (r *reader) read(span storage.Span, visit visitor) (live bool, err error) {
	session, err := r.session(span.Gen)
	if session == nil || span.From >= session.MessageCount {
		return false, err
	}
	return true, r.tx.Texts(span.Gen, span.From, min(span.To, session.MessageCount), func(t storage.Text) {
		if contract.Role(t.Role) == contract.RoleTool {
			t.Content = commandText(t)
		}
		if len(t.Content) == 0 {
			return
		}
		at := session.CreatedAt // a message's time is whatever its client said
		if parsed, err := time.Parse(time.RFC3339, string(t.CreatedAt)); err == nil {
			at = contract.TimeOf(parsed)
		}
		visit(doc{at, span.Gen, t.Index}, session, t)
	})
}

// commandText returns a !command as it was typed, with its output, or nil for any other call.
func commandText(t storage.Text) []byte {
	var m contract.Message
	// Most of a store is the agent's calls, which are not worth decoding.
	if !bytes.Contains(t.Others, []byte(`"agentName":"`+contract.ShellAgent+`"`)) ||
		json.Unmarshal(t.Others, &m) != nil || m.AgentName != contract.ShellAgent {
		return nil
	}
	m.Content = string(t.Content)
	card := m.Card()
	return []byte("!" + card.Subject + "\n" + card.Output)
}

// join merges the spans that touch, so that each message is read once, in few steps.
func join(spans []storage.Span) (joined []storage.Span) {
	slices.SortFunc(spans, func(a, b storage.Span) int { return cmp.Or(cmp.Compare(a.Gen, b.Gen), cmp.Compare(a.From, b.From)) })
	for _, span := range spans {
		if n := len(joined) - 1; n >= 0 && joined[n].Gen == span.Gen && span.From <= joined[n].To {
			joined[n].To, joined[n].Size = max(joined[n].To, span.To), joined[n].Size+span.Size
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}
