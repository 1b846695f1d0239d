package shell

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

const (
	// An excerpt's head and tail leave room, within 30,000 characters, for what is said about them.
	headBytes = 10_000
	tailBytes = 18_500
	// maxLogBytes keeps a command that never stops printing from filling the store's disk.
	maxLogBytes = 256 << 20
	// lastBytes is how much is held for [Log.Last].
	lastBytes = 2 << 10
)

// A Log takes a command's output, however long, and hands it on in excerpts. Its memory is
// bounded: what does not fit goes to a file, which then has the output from its start.
type Log struct {
	create func() (*os.File, error)
	live   *live

	mu sync.Mutex
	// head and tail are the two ends of what has not been taken, and skipped counts the bytes between them.
	head, tail []byte
	skipped    int64
	// takenLines and lines count the line breaks in what was taken, and in all.
	takenLines, lines int
	last              []byte // taken or not

	file   *os.File
	saved  int64
	fault  error // why the file lacks the rest
	closed bool
}

// NewLog returns a log that calls create when it first needs a file. Unless it is nil, send gets
// the start of the output in batches of valid UTF-8, until the first [Log.Take].
func NewLog(create func() (*os.File, error), send func(stream, chunk string)) *Log {
	return &Log{create: create, live: newLive(send)}
}

// Write implements [io.Writer]. It never fails.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.live.write("stdout", p)
	if len(l.head)+len(l.tail)+len(p) > headBytes+tailBytes {
		l.openFile()
	}
	l.save(p)
	l.lines += bytes.Count(p, []byte("\n"))
	n := min(len(p), headBytes-len(l.head))
	l.head, l.tail = append(l.head, p[:n]...), append(l.tail, p[n:]...)
	if extra := len(l.tail) - tailBytes; extra > 0 {
		l.tail, l.skipped = append(l.tail[:0], l.tail[extra:]...), l.skipped+int64(extra)
	}
	l.last = append(l.last, p[max(len(p)-lastBytes, 0):]...)
	l.last = l.last[max(len(l.last)-lastBytes, 0):]
	return len(p), nil
}

// Keep puts the output in the file from now on, however short it is. Call it before a Take that
// is not the last. It returns a phrase that says where the output is.
func (l *Log) Keep() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.openFile(); l.closed {
		_ = l.file.Close() // it may be closed already
	}
	return l.where()
}

func (l *Log) openFile() {
	if l.file == nil && l.fault == nil {
		l.file, l.fault = l.create()
		l.save(l.head)
		l.save(l.tail)
	}
}

func (l *Log) save(p []byte) {
	if l.file == nil || l.fault != nil {
		return
	}
	n, err := l.file.Write(p[:min(int64(len(p)), maxLogBytes-l.saved)])
	if l.saved, l.fault = l.saved+int64(n), err; err == nil && n < len(p) {
		l.fault = errors.New("that is the limit")
	}
}

func (l *Log) where() string {
	switch {
	case l.file == nil:
		return fmt.Sprintf("the output could not be saved (%v)", l.fault)
	case l.fault != nil:
		return fmt.Sprintf("only the first %s of the output could be saved (%v), in %s", humanize.IBytes(uint64(l.saved)), l.fault, l.file.Name())
	}
	return "the whole output is in " + l.file.Name()
}

// Take returns what has been written since it was last called, as valid UTF-8. If that is too
// long, it leaves the middle out, and also returns a phrase that says where to find it.
func (l *Log) Take() (text, where string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.live.close()
	l.live = newLive(nil)
	head, tail := l.head, l.tail
	if l.skipped == 0 {
		text = string(head) + string(tail)
	} else {
		head, tail, where = wholeLinesOfHead(head), wholeLinesOfTail(tail), l.where()
		first := l.takenLines + bytes.Count(head, []byte("\n")) + 1
		last := max(l.lines-bytes.Count(tail, []byte("\n")), first)
		text = fmt.Sprintf("%s\n[… lines %d to %d are left out; %s …]\n%s", bytes.TrimSuffix(head, []byte("\n")), first, last, where, tail)
	}
	l.head, l.tail, l.skipped, l.takenLines = nil, nil, 0, l.lines
	return strings.ToValidUTF8(text, "\ufffd"), where
}

// Last returns at most the last n lines, as valid UTF-8, whether or not they have been taken.
func (l *Log) Last(n int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(l.last), ""), "\r\n"), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

// Close closes the file. Take still works.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	_ = l.file.Close() // there may be none
}

// wholeLinesOfHead drops the start of a line from the end of b, unless that line is most of b.
func wholeLinesOfHead(b []byte) []byte {
	if end := bytes.LastIndexByte(b, '\n'); end > len(b)/2 {
		return b[:end+1]
	}
	return wholeRunes(b)
}

// wholeLinesOfTail drops the end of a line from the start of b, unless that line is most of b.
func wholeLinesOfTail(b []byte) []byte {
	if end := bytes.IndexByte(b[:len(b)/2], '\n'); end >= 0 {
		return b[end+1:]
	}
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(b[0]); i++ {
		b = b[1:]
	}
	return b
}
