//go:build unix

package tty

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

// through returns what Bubble Tea reads of input that comes all at once, with pastes in « and ».
func through(t *testing.T, typed string) string {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	if _, err := w.WriteString(typed); err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	in := BracketPastes(r).(*input)
	for buffer := make([]byte, 4096); in.readable(0); {
		n, err := in.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		if part := string(buffer[:n]); in.pasting && (strings.ToValidUTF8(part, "") != part || strings.HasSuffix(part, "\r"+pasteEnd)) {
			t.Errorf("a character or a CRLF was split: %q", part[n-12:])
		}
		got.Write(buffer[:n])
	}
	return strings.NewReplacer(pasteEnd+pasteStart, "", pasteStart, "«", pasteEnd, "»").Replace(got.String())
}

func TestBracketPastes(t *testing.T) {
	long := strings.Repeat("€€€\r\n", 2000)
	for typed, want := range map[string]string{
		"a":                          "a",
		"\r":                         "\r",
		"hello\r":                    "hello\r",
		"@ma\t":                      "@ma\t",
		"one\rtwo":                   "«one\rtwo»",
		"one\r\r\ttwo\r":             "«one\r\r\ttwo\r»",
		"name\tvalue":                "«name\tvalue»",
		"\x1b[Ione\ntwo\x1b[13u":     "\x1b[I«one\ntwo»\x1b[13u",
		"one\r\x0etwo\r":             "one\r\x0etwo\r",
		"a\x1b\rb":                   "a\x1b\rb",
		long:                         "«" + long + "»",
		pasteStart + long + pasteEnd: "«" + long + "»",
	} {
		if got := through(t, typed); got != want {
			t.Errorf("%.40q became %.80q, want %.80q", typed, got, want)
		}
	}
}
