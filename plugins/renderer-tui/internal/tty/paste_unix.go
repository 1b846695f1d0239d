//go:build unix

package tty

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

const (
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// burstGap is less than the time between two keys that a person types.
	burstGap = 10 * time.Millisecond
	// pasteGap is the longest pause within a paste that has been recognised.
	pasteGap = 50 * time.Millisecond
)

var (
	// notText matches an escape sequence, or a control key other than Enter, Ctrl+J and Tab.
	notText = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_][^\a\x1b]*|O.|[^\x1b])?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)
	// unlikeTyping matches text that goes on after a line break or a tab, in the same instant.
	unlikeTyping = regexp.MustCompile(`\S *[\r\n\t]\s*\S`)
)

// BracketPastes returns the terminal's input, with the brackets of a paste put around text that
// came too fast to have been typed and that has Enter or Tab inside it. No typed key waits for that.
func BracketPastes(terminal *os.File) io.Reader { return &input{File: terminal} }

// input is still a file, so that Bubble Tea can set its modes and wait on it. Since that wait
// knows nothing of a buffer, Read holds back only bytes that need more input to mean anything.
type input struct {
	*os.File
	lastText  time.Time // when the last read ended in text
	bracketed bool      // the terminal itself has begun a paste
	recent    []byte    // the end of the last read, in which one of its brackets may begin
	pasting   bool      // the next read continues a paste
	held      []byte    // the start of a character or of a CRLF, in that paste
}

func fileOf(r io.Reader) *os.File {
	if in, ok := r.(*input); ok {
		return in.File
	}
	return nil
}

func (in *input) Read(p []byte) (int, error) {
	chunk := make([]byte, len(p)/5) // brackets can make it four times as long
	n, err := in.File.Read(chunk)
	if chunk = chunk[:n]; in.terminalBrackets(chunk) || err != nil {
		in.pasting, in.held = false, nil
		return copy(p, chunk), err
	}
	chunk, in.held = append(in.held, chunk...), nil
	out, from := p[:0], 0
	for _, key := range notText.FindAllIndex(chunk, -1) {
		text := chunk[from:key[0]]
		out = append(appendText(out, text, in.pasting || unlikeTyping.Match(text)), chunk[key[0]:key[1]]...)
		from, in.pasting, in.lastText = key[1], false, time.Time{}
	}
	return len(in.appendLast(out, chunk[from:])), nil
}

// appendLast appends the text that ends a read, which more may be about to follow.
func (in *input) appendLast(out, text []byte) []byte {
	if len(text) == 0 {
		return out
	}
	pasted := in.pasting || unlikeTyping.Match(text)
	hurried := len(bytes.TrimSpace(text)) > 0 && len(text) > 1 || time.Since(in.lastText) < burstGap
	if !pasted && hurried && bytes.ContainsAny(text[len(text)-1:], "\r\n\t") {
		pasted = in.readable(burstGap) // some terminals paste a line or a byte at a time
	}
	if in.pasting = pasted && in.readable(pasteGap); in.pasting {
		end := len(text) - unfinished(text)
		text, in.held = text[:end], text[end:]
	}
	if len(bytes.TrimSpace(text)) > 0 {
		in.lastText = time.Now()
	}
	return appendText(out, text, pasted)
}

func appendText(out, text []byte, pasted bool) []byte {
	if !pasted || len(text) == 0 {
		return append(out, text...)
	}
	return append(append(append(out, pasteStart...), text...), pasteEnd...)
}

// unfinished counts the bytes at the end of text that the next ones may belong with.
func unfinished(text []byte) int {
	start := len(text) - 1
	for start > max(len(text)-utf8.UTFMax, 0) && !utf8.RuneStart(text[start]) {
		start--
	}
	if text[start] == '\r' || !utf8.FullRune(text[start:]) {
		return len(text) - start
	}
	return 0
}

// terminalBrackets reports whether any of chunk is within a paste that the terminal has bracketed.
func (in *input) terminalBrackets(chunk []byte) bool {
	seen := append(in.recent, chunk...)
	in.recent = seen[max(len(seen)-len(pasteStart)+1, 0):]
	start, end := bytes.LastIndex(seen, []byte(pasteStart)), bytes.LastIndex(seen, []byte(pasteEnd))
	within := in.bracketed || start >= 0
	if start != end {
		in.bracketed = start > end
	}
	return within
}

// readable reports whether more input comes within limit. macOS can select a terminal, but not poll one.
func (in *input) readable(limit time.Duration) bool {
	for fd := int(in.Fd()); ; {
		var set unix.FdSet
		set.Set(fd)
		n, err := unix.Select(fd+1, &set, nil, nil, new(unix.NsecToTimeval(limit.Nanoseconds())))
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
