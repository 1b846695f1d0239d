package shell

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
)

func TestCaptureIsBounded(t *testing.T) {
	scope := files.Scope{Project: t.TempDir(), Scratch: t.TempDir()}
	sent := 0
	live := newLive(func(_, chunk string) { sent += len(chunk) })
	for _, c := range []*bounded{{stream: "stdout", live: live}, {stream: "stderr", live: live, keepsTail: true}} {
		block := bytes.Repeat([]byte("€"), 10_000)
		_, _ = c.Write([]byte("A"))
		for range 200 {
			_, _ = c.Write(block)
		}
		_, _ = c.Write([]byte("Z"))
		text, cut := c.result(scope)
		if held := cap(c.head) + cap(c.tail); held > 2<<20 || !cut || len(text) > maxOutputBytes+500 || !utf8.ValidString(text) {
			t.Errorf("%s: holds %d bytes, and returns %d", c.stream, held, len(text))
		}
		if strings.HasPrefix(text, "A") == c.keepsTail || strings.HasSuffix(text, "Z") != c.keepsTail {
			t.Errorf("%s: kept the wrong end", c.stream)
		}
		_, spill, _ := strings.Cut(text, " are in ")
		spill, _, _ = strings.Cut(spill, "]")
		if info, err := os.Stat(spill); err != nil || info.Size() != maxSpillBytes {
			t.Errorf("%s: spill file %q: %v", c.stream, spill, err)
		}
	}
	if live.close(); sent > maxLiveBytes+utf8.UTFMax {
		t.Errorf("sent %d bytes live", sent)
	}
}

func TestCaptureKeeps4000Lines(t *testing.T) {
	lines := bytes.Repeat([]byte("x\n"), maxOutputLines)
	more := append([]byte("x\n"), lines...)
	for _, keep := range []func([]byte) []byte{headOf, tailOf} {
		if !bytes.Equal(keep(lines), lines) || !bytes.Equal(keep(more), lines) {
			t.Errorf("kept %d and %d bytes, want %d", len(keep(lines)), len(keep(more)), len(lines))
		}
	}
}

func TestLiveSendsWholeCharactersInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		chunks := make(chan string, 2)
		live, start := newLive(func(_, chunk string) { chunks <- chunk }), time.Now()
		live.write("stdout", []byte("a"))
		live.write("stdout", []byte("b\xe2\x82"))
		if first := <-chunks; first != "ab" || time.Since(start) != liveInterval {
			t.Errorf("got %q after %v", first, time.Since(start))
		}
		live.write("stdout", []byte("\xac"))
		if live.close(); <-chunks != "€" {
			t.Error("a character was split")
		}
	})
}
