package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/berth/berth/internal/renderers/terminal"
)

// A meter shows on stderr how far long work has got. Work that is quick shows nothing.
type meter struct {
	out     io.Writer
	doing   string
	inPlace bool // on a terminal; a log gets a line now and then

	mu    sync.Mutex
	next  time.Time
	drawn bool
}

func (a *app) newMeter(doing string) *meter {
	return &meter{out: a.stderr, doing: doing, inPlace: terminal.Is(a.stderr), next: time.Now().Add(500 * time.Millisecond)}
}

// step reports that done of total steps are. With a total of 0, done counts bytes.
func (m *meter) step(done, total int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.next) {
		return
	}
	amount := megabytes(int64(done))
	if total > 0 {
		amount = fmt.Sprintf("%d%%", 100*int64(done)/int64(total))
	}
	if m.inPlace {
		fmt.Fprintf(m.out, "\r%s: %s\x1b[K", m.doing, amount)
		m.next, m.drawn = time.Now().Add(100*time.Millisecond), true
	} else {
		fmt.Fprintf(m.out, "berth: %s: %s\n", m.doing, amount)
		m.next = time.Now().Add(5 * time.Second)
	}
}

// erase clears the line for what is printed next.
func (m *meter) erase() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.drawn {
		fmt.Fprint(m.out, "\r\x1b[K")
		m.drawn = false
	}
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }
