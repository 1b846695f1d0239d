package files

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SniffBytes is how much of a file's start decides whether it is binary.
const SniffBytes = 4 << 10

// An Encoding is a byte order mark and what it stands for. The zero value is that of a
// file with no mark, whose bytes are taken as they are.
type Encoding struct {
	mark  string
	utf16 encoding.Encoding
}

// EncodingOf returns the encoding of the file that starts with head.
func EncodingOf(head []byte) Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return Encoding{mark: "\xef\xbb\xbf"}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return Encoding{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return Encoding{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return Encoding{}
}

// Marked reports whether the file has a byte order mark.
func (e Encoding) Marked() bool { return e.mark != "" }

// Reader returns the text of the file r, without its mark.
func (e Encoding) Reader(r io.Reader) io.Reader {
	_, _ = io.CopyN(io.Discard, r, int64(len(e.mark))) // the next read fails too
	if e.utf16 == nil {
		return r
	}
	return transform.NewReader(r, e.utf16.NewDecoder())
}

// Decode returns the text of a file, without its mark.
func (e Encoding) Decode(data []byte) string {
	data = data[len(e.mark):]
	if e.utf16 != nil {
		data, _ = e.utf16.NewDecoder().Bytes(data) // it replaces what is malformed
	}
	return string(data)
}

// Encode is the inverse of Decode, for all but malformed UTF-16.
func (e Encoding) Encode(text string) []byte {
	if e.utf16 != nil {
		text, _ = e.utf16.NewEncoder().String(text)
	}
	return append([]byte(e.mark), text...)
}

// Binary reports whether the start of a decoded text has a NUL, or over 30% control bytes.
func Binary[T string | []byte](text T) bool {
	text = text[:min(len(text), SniffBytes)]
	controls := 0
	for i := range len(text) {
		switch b := text[i]; {
		case b == 0:
			return true
		case b < '\t' || '\r' < b && b < ' ':
			controls++
		}
	}
	return controls*10 > len(text)*3
}
