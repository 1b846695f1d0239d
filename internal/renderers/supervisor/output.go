package supervisor

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
)

const (
	outputKept   = 64 << 10
	excerptLines = 12
	excerptWidth = 200
)

// output logs what a renderer prints, and keeps the end of it.
type output struct {
	log hclog.Logger

	mu   sync.Mutex
	tail []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.log.Info("printed", "text", strings.TrimRight(string(p), "\r\n"))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail = append(o.tail, p...)
	o.tail = o.tail[max(0, len(o.tail)-outputKept):]
	return len(p), nil
}

// excerpt returns the lines that best say what went wrong. In a Go panic those come first.
func (o *output) excerpt() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(string(o.tail)), "\n")
	start := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	})
	if start < 0 {
		start = max(0, len(lines)-excerptLines)
	}
	lines = lines[start:min(len(lines), start+excerptLines)]
	for i, line := range lines {
		if line = strings.TrimRight(line, "\r"); len(line) > excerptWidth {
			line = strings.ToValidUTF8(line[:excerptWidth], "") + "…"
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}
