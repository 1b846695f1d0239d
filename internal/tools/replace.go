package tools

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
)

// replaceOnce replaces the one occurrence of from in a file's text, as Read shows that text:
// decoded, and with no CR before an LF. Every byte outside the replacement stays.
func replaceOnce(file []byte, from, to string) ([]byte, error) {
	encoding := files.EncodingOf(file)
	text := encoding.Decode(file)
	if !bytes.Equal(encoding.Encode(text), file) {
		return nil, errors.New("it is damaged UTF-16, which an edit would alter")
	}
	plain, from, to := withoutCR(text), withoutCR(from), withoutCR(to)
	at := strings.Index(plain, from)
	switch {
	case at < 0 && strings.ContainsRune(from, utf8.RuneError):
		return nil, errors.New("old_string was not found: it has a \ufffd, which stands for a byte that is not UTF-8; leave those out")
	case at < 0:
		return nil, errors.New("old_string was not found: read the file again, and copy the text exactly")
	case strings.Contains(plain[at+1:], from):
		return nil, fmt.Errorf("old_string occurs %d times: add the lines around the one to change", max(strings.Count(plain, from), 2))
	}

	// What the two strings share is context, and keeps its own line endings.
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		at, from, to = at+1, from[1:], to[1:]
	}
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	if !encoding.Marked() && strings.ContainsFunc(to, beyondASCII) && !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8, so only ASCII can be added: convert it first, with iconv for example")
	}
	start := skip(text, 0, at)
	end := skip(text, start, len(from))
	return encoding.Encode(text[:start] + strings.ReplaceAll(to, "\n", lineEnding(text, start)) + text[end:]), nil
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
