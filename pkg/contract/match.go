package contract

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxOccurrences bounds the marking of a query as common as "e".
const maxOccurrences = 500

// Occurrences returns the first places where text has what was
// searched for, ignoring case. If there is none, it compares only letters and digits, so that
// it finds a phrase whose Markdown has been drawn, or that has been wrapped.
func Occurrences(text, query string) []TextRange {
	if found := occurrences(text, strings.TrimSpace(query), foldRune); found != nil {
		return found
	}
	return occurrences(text, query, func(r rune) rune {
		return either(unicode.In(r, unicode.Letter, unicode.Number), foldRune(r), -1)
	})
}

// occurrences compares text and query as [strings.Map] leaves them.
func occurrences(text, query string, mapping func(rune) rune) (found []TextRange) {
	needle := strings.Map(mapping, query)
	if needle == "" {
		return nil
	}
	mapped := strings.Map(mapping, text)
	var read, written int // offsets in text and in mapped that correspond
	// runeAt moves on to the rune of text that became the byte of mapped at an offset.
	runeAt := func(offset int) (start, end int) {
		for {
			r, size := utf8.DecodeRuneInString(text[read:])
			width := max(utf8.RuneLen(mapping(r)), 0)
			if written+width > offset {
				return read, read + size
			}
			read, written = read+size, written+width
		}
	}
	for from := 0; len(found) < maxOccurrences; {
		i := strings.Index(mapped[from:], needle)
		if i < 0 {
			break
		}
		start, _ := runeAt(from + i)
		from += i + len(needle)
		_, end := runeAt(from - 1)
		found = append(found, TextRange{start, end})
	}
	return found
}

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }
