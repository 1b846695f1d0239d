package proctree

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// maxLog is how many bytes of a program's output are kept.
const maxLog = 8 << 10

// A Log keeps the end of what a program says outside its protocol. It may outlast the program.
type Log struct {
	// Changed, if not nil, is called after each write. It must not block.
	Changed func()

	mu   sync.Mutex
	tail []byte
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	if l.tail = append(l.tail, p...); len(l.tail) > 2*maxLog {
		l.tail = l.tail[:copy(l.tail, l.tail[len(l.tail)-maxLog-1:])]
	}
	l.mu.Unlock()
	if l.Changed != nil {
		l.Changed()
	}
	return len(p), nil
}

// Printf adds a line of at most a few hundred characters.
func (l *Log) Printf(format string, args ...any) {
	fmt.Fprintf(l, "%.400s\n", fmt.Sprintf(format, args...))
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// String returns the last lines, as valid UTF-8 with no colour codes.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := bytes.TrimRight(l.tail, "\r\n")
	if len(l.tail) > maxLog {
		tail = tail[max(0, len(tail)-maxLog):]
		tail = tail[bytes.IndexByte(tail, '\n')+1:]
	}
	return strings.ToValidUTF8(string(colourCode.ReplaceAll(tail, nil)), "\ufffd")
}

// Last returns at most the last n lines of [Log.String].
func (l *Log) Last(n int) string { return LastLines(l.String(), n) }

// LastLines returns at most the last n lines of a log's text.
func LastLines(log string, n int) string {
	lines := strings.Split(log, "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
