package edits

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
)

var errNotUTF8 = errors.New("it is not UTF-8, so only ASCII can be added: convert it first, with iconv for example")

// A Replacement changes a file's text as Read shows that text: decoded, and with no CR before an
// LF. Every byte outside what it replaces stays.
type Replacement struct {
	// Old must not be empty.
	Old, New string
	// All replaces every occurrence. Otherwise there must be just one.
	All bool
	// Tabs lets the spaces that indent Old and New stand for the file's tabs.
	Tabs bool
}

// In returns the file with the replacement made, and how many times it was made.
func (r Replacement) In(file []byte) ([]byte, int, error) {
	encoding, text, err := decode(file)
	if err != nil {
		return nil, 0, err
	}
	plain, from, to := withoutCR(text), withoutCR(r.Old), withoutCR(r.New)
	found := occurrences(plain, from, !r.All)
	if len(found) == 0 && r.Tabs {
		if tabbed, width := withTabs(plain, from); width > 0 {
			from, to, found = indentWithTabs(from, width), indentWithTabs(to, width), tabbed
		}
	}
	switch {
	case len(found) == 0 && strings.ContainsRune(from, utf8.RuneError):
		return nil, 0, errors.New("old_string was not found: it has a \ufffd, which stands for a byte that is not UTF-8; leave those out")
	case len(found) == 0:
		return nil, 0, errors.New("old_string was not found: " + nearest(plain, from))
	case len(found) > 1 && !r.All:
		return nil, 0, fmt.Errorf("old_string occurs %d times, at lines %s: add the lines around the one to change", len(found), lineNumbers(plain, found))
	}

	// What the two strings share is context, and keeps its own line endings.
	shared := 0
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		shared, from, to = shared+1, from[1:], to[1:]
	}
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	if !encoding.Marked() && strings.ContainsFunc(to, beyondASCII) && !utf8.ValidString(text) {
		return nil, 0, errNotUTF8
	}
	var out strings.Builder
	var inText, inPlain int // how far each has been copied
	for _, at := range found {
		start, added := skip(text, inText, at+shared-inPlain), to
		if strings.Contains(to, "\n") {
			added = strings.ReplaceAll(to, "\n", lineEnding(text, start))
		}
		out.WriteString(text[inText:start])
		out.WriteString(added)
		inText, inPlain = skip(text, start, len(from)), at+shared+len(from)
	}
	return encoding.Encode(out.String() + text[inText:]), len(found), nil
}

// decode returns a file's text, unless encoding that again would not give the file back.
func decode(file []byte) (files.Encoding, string, error) {
	encoding := files.EncodingOf(file)
	text := encoding.Decode(file)
	if !bytes.Equal(encoding.Encode(text), file) {
		return encoding, "", errors.New("it is damaged UTF-16, which an edit would alter")
	}
	return encoding, text, nil
}

// occurrences returns the offsets of part in text. With overlapping, a single occurrence is
// joined by one that overlaps it, as in "aaa" for "aa".
func occurrences(text, part string, overlapping bool) (found []int) {
	for at := 0; ; at += len(part) {
		next := strings.Index(text[at:], part)
		if next < 0 {
			break
		}
		at += next
		found = append(found, at)
	}
	if overlapping && len(found) == 1 {
		if next := strings.Index(text[found[0]+1:], part); next >= 0 {
			found = append(found, found[0]+1+next)
		}
	}
	return found
}

func withoutCR(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func beyondASCII(r rune) bool { return r >= utf8.RuneSelf }

// skip returns the offset that is n bytes on from i, where CRLF counts as one.
func skip(text string, i, n int) int {
	for range n {
		if strings.HasPrefix(text[i:], "\r\n") {
			i++
		}
		i++
	}
	return i
}

// lineEnding returns the ending of the line at offset i or, if it has none, of the line before.
func lineEnding(text string, i int) string {
	lf := strings.LastIndexByte(text[:i], '\n')
	if ahead := strings.IndexByte(text[i:], '\n'); ahead >= 0 {
		lf = i + ahead
	}
	if lf > 0 && text[lf-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
