package testscripts

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The size of a terminal until [Terminal.Resize].
const (
	terminalWidth  = 140
	terminalHeight = 50
)

// A Terminal is a pseudo-terminal with a screen emulator, 140 columns by 50 rows at first.
// It is safe for concurrent use.
type Terminal struct {
	tty     *os.File
	drained chan struct{} // closed once all output is on the screen

	mu     sync.Mutex
	screen *vt.Emulator
}

// StartTerminal starts cmd as the leader of a new terminal. The caller waits for cmd, and
// closes the terminal. Drivers need not call it: they are given one.
func StartTerminal(cmd *exec.Cmd) (*Terminal, error) {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: terminalWidth, Rows: terminalHeight})
	if err != nil {
		return nil, fmt.Errorf("start %s in a terminal: %w", cmd.Path, err)
	}
	t := &Terminal{tty: tty, drained: make(chan struct{}), screen: vt.NewEmulator(terminalWidth, terminalHeight)}
	go t.answer()
	go t.draw()
	return t, nil
}

// answer passes on the emulator's replies to queries. The emulator blocks until each is read.
func (t *Terminal) answer() {
	_, _ = io.Copy(t.tty, t.screen)
	_, _ = io.Copy(io.Discard, t.screen)
}

func (t *Terminal) draw() {
	defer close(t.drained)
	// Emulator.Close would race with the Read in answer.
	if replies, ok := t.screen.InputPipe().(io.Closer); ok {
		defer replies.Close()
	}
	output := make([]byte, 64<<10)
	for {
		n, err := t.tty.Read(output)
		t.mu.Lock()
		_, _ = t.screen.Write(output[:n])
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// Type sends keys as a keyboard would: "\r" is Enter, "\x0e" is Ctrl+N, "\x1b[A" is Up.
func (t *Terminal) Type(keys string) error {
	_, err := io.WriteString(t.tty, keys)
	return err
}

// Paste sends text as one bracketed paste.
func (t *Terminal) Paste(text string) error { return t.Type("\x1b[200~" + text + "\x1b[201~") }

// Click clicks the left button on a cell, counted from 0, in the SGR encoding.
func (t *Terminal) Click(column, row int) error {
	return t.Type(fmt.Sprintf("\x1b[<0;%[1]d;%[2]dM\x1b[<0;%[1]d;%[2]dm", column+1, row+1))
}

// Resize changes the size of the terminal, and tells its programs.
func (t *Terminal) Resize(columns, rows int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(columns, rows)
	return pty.Setsize(t.tty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)})
}

// Screen returns the text on the screen, a line for each row.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

// Styled is [Terminal.Screen] with the escape sequences of its colours and attributes.
func (t *Terminal) Styled() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Render()
}

// Await waits until ok accepts the screen, and returns that screen. If ctx ends first, or
// every program has left the terminal, the error shows the last one.
func (t *Terminal) Await(ctx context.Context, ok func(screen string) bool) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var screen string
	err := poll(ctx, func() error {
		select {
		case <-t.drained:
			cancel()
		default:
		}
		if screen = t.Screen(); !ok(screen) {
			return fmt.Errorf("the terminal never showed what was awaited:\n%s", strings.TrimRight(screen, "\n"))
		}
		return nil
	})
	return screen, err
}

// MoveTo presses key until the cursor of a list or a form, which is drawn as mark, stands before label.
// The cursor must be the first such mark on the screen.
func (t *Terminal) MoveTo(ctx context.Context, mark, label, key string) error {
	marks := strings.Count(t.Screen(), mark) // a screen with another number is half drawn
	for before := ""; ; {
		var at string
		_, err := t.Await(ctx, func(screen string) bool {
			_, rest, _ := strings.Cut(screen, mark+" ")
			at, _, _ = strings.Cut(rest, "  ")
			return strings.Count(screen, mark) == marks && at != "" && at != before
		})
		if err != nil || strings.HasPrefix(at, label) {
			return err
		}
		if before, err = at, t.Type(key); err != nil {
			return err
		}
	}
}

// AwaitText waits until the screen contains text.
func (t *Terminal) AwaitText(ctx context.Context, text string) error {
	if _, err := t.Await(ctx, func(screen string) bool { return strings.Contains(screen, text) }); err != nil {
		return fmt.Errorf("wait for %q: %w", text, err)
	}
	return nil
}

// Close hangs up.
func (t *Terminal) Close() error { return t.tty.Close() }
