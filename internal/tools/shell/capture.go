package shell

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
)

const (
	maxOutputBytes = 96 << 10
	maxOutputLines = 4000
	maxSpillBytes  = 512 << 10

	liveInterval = 100 * time.Millisecond
	liveChunk    = 16 << 10
	maxLiveBytes = 2 << 20
)

// Output is the head of what a command wrote to stdout, and the tail of what it wrote to stderr.
type Output struct {
	// ExitCode is nil for a command that a signal ended.
	ExitCode  *int   `json:"exitCode"`
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	Truncated bool   `json:"truncated"`
}

// Capture runs the command with the scope's scratch folder, and returns its output, also with an
// error. Unless it is nil, send gets the start of the output meanwhile, in batches of valid UTF-8.
func (c Command) Capture(ctx context.Context, scope files.Scope, send func(stream, chunk string)) (out Output, err error) {
	if c, err = c.WithScratch(scope.Scratch); err != nil {
		return out, err
	}
	live := newLive(send)
	stdout, stderr := &bounded{stream: "stdout", live: live}, &bounded{stream: "stderr", live: live, keepsTail: true}
	c.Stdout, c.Stderr = stdout, stderr
	code, err := c.Run(ctx)
	live.close()
	var cutOut, cutErr bool
	out.Stdout, cutOut = stdout.result(scope)
	out.Stderr, cutErr = stderr.result(scope)
	out.Truncated = cutOut || cutErr
	if code >= 0 {
		out.ExitCode = &code
	}
	return out, err
}

// A bounded keeps a limited part of one stream of a command, however much is written.
type bounded struct {
	stream    string
	keepsTail bool
	live      *live

	head, tail []byte
	total      int64
}

func (c *bounded) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	c.head = append(c.head, p[:min(len(p), maxSpillBytes-len(c.head))]...)
	if c.keepsTail {
		if len(c.tail) > 4*maxOutputBytes {
			c.tail = append(c.tail[:0], c.tail[len(c.tail)-maxOutputBytes:]...)
		}
		c.tail = append(c.tail, p...)
	}
	c.live.write(c.stream, p)
	return len(p), nil
}

// result returns the stream's head or tail, and whether that leaves anything out.
// If so, the stream's start is saved in the scratch folder.
func (c *bounded) result(scope files.Scope) (string, bool) {
	kept := headOf(c.head)
	if c.keepsTail {
		kept = tailOf(c.tail)
	}
	if int64(len(kept)) == c.total {
		return string(kept), false
	}
	marker := fmt.Sprintf("[truncated: %d of %d bytes of %s shown", len(kept), c.total, c.stream)
	spill, err := scope.Resolve(filepath.Join(scope.Scratch, "tool-output", strings.ToLower(rand.Text()[:10])+"."+c.stream+".txt"))
	if err == nil && spill.Root == files.Scratch && spill.Create(c.head) == nil {
		marker += fmt.Sprintf("; the first %d are in %s", len(c.head), spill)
	}
	if c.keepsTail {
		return marker + "]\n" + string(kept), true
	}
	return strings.TrimSuffix(string(kept), "\n") + "\n" + marker + "]", true
}

func headOf(b []byte) []byte {
	if len(b) > maxOutputBytes {
		b = wholeRunes(b[:maxOutputBytes])
	}
	end, lines := 0, 0
	for line := range bytes.Lines(b) {
		if lines++; lines <= maxOutputLines {
			end += len(line)
		}
	}
	return b[:end]
}

func tailOf(b []byte) []byte {
	if len(b) > maxOutputBytes {
		b = b[len(b)-maxOutputBytes:]
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(b[0]); i++ {
			b = b[1:]
		}
	}
	for extra := bytes.Count(bytes.TrimSuffix(b, []byte("\n")), []byte("\n")) + 1 - maxOutputLines; extra > 0; extra-- {
		b = b[bytes.IndexByte(b, '\n')+1:]
	}
	return b
}

// wholeRunes drops the start of a character from the end of b.
func wholeRunes(b []byte) []byte {
	for i := len(b) - 1; i >= max(len(b)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(b[i]) {
			if !utf8.FullRune(b[i:]) {
				return b[:i]
			}
			break
		}
	}
	return b
}

// live passes a command's output on in batches, while it runs.
type live struct {
	send func(stream, chunk string)

	mu      sync.Mutex
	pending map[string][]byte
	room    int
	timer   *time.Timer // set while a flush is due
}

func newLive(send func(stream, chunk string)) *live {
	if send == nil {
		return &live{}
	}
	return &live{send: send, pending: map[string][]byte{}, room: maxLiveBytes}
}

func (l *live) write(stream string, p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p = p[:min(len(p), l.room)]; len(p) == 0 {
		return
	}
	l.room -= len(p)
	l.pending[stream] = append(l.pending[stream], p...)
	for len(l.pending[stream]) >= liveChunk {
		l.emit(stream, wholeRunes(l.pending[stream][:liveChunk]))
	}
	if l.timer == nil {
		l.timer = time.AfterFunc(liveInterval, func() { l.flush(wholeRunes) })
	}
}

// close sends the rest. Nothing is sent after it returns.
func (l *live) close() { l.flush(func(rest []byte) []byte { return rest }) }

func (l *live) flush(ready func([]byte) []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	for _, stream := range []string{"stdout", "stderr"} {
		l.emit(stream, ready(l.pending[stream]))
	}
}

// emit sends the start of what is pending.
func (l *live) emit(stream string, chunk []byte) {
	if len(chunk) > 0 {
		l.pending[stream] = l.pending[stream][len(chunk):]
		l.send(stream, strings.ToValidUTF8(string(chunk), "\ufffd"))
	}
}
