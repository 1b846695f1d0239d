//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/berth/berth/testscripts/modeltest"
)

const (
	columns, lines = 140, 50
	patience       = time.Minute

	ctrlN   = "\x0e"
	ctrlQ   = "\x11"
	altDown = "\x1b[1;3B"
)

// A terminal runs berth in a pseudo-terminal. Output is stamped as it arrives, so a time
// includes neither emulating the screen nor polling it.
type terminal struct {
	pid    int
	tty    *os.File
	output chan chunk
	screen *vt.Emulator
	// launched is when berth was started, and drawn when the screen last changed.
	launched, drawn time.Time
}

type chunk struct {
	bytes []byte
	at    time.Time
}

// withTerminal opens project 0, calls use once the first frame is drawn, and quits.
func (t *trial) withTerminal(ctx context.Context, use func(*terminal) error) (err error) {
	cmd := t.command(ctx, "--renderer", t.tui, "--model", "openai/"+modeltest.Model, t.store.project(0))
	term := &terminal{output: make(chan chunk, 1024), screen: vt.NewEmulator(columns, lines), launched: time.Now()}
	if term.tty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: lines}); err != nil {
		return err
	}
	defer term.tty.Close()
	defer term.screen.InputPipe().(io.Closer).Close()
	term.pid = cmd.Process.Pid
	go term.read()
	go func() { // the emulator blocks until its answer to a query is read
		_, _ = io.Copy(term.tty, term.screen)
		_, _ = io.Copy(io.Discard, term.screen)
	}()
	if err = term.await(shows("Type a prompt")); err == nil {
		err = use(term)
	}
	if err == nil {
		_, err = term.tty.WriteString(ctrlQ)
	}
	if err != nil || !errors.Is(term.pause(patience), io.EOF) {
		_ = cmd.Process.Kill()
	}
	return errors.Join(err, cmd.Wait())
}

func (term *terminal) read() {
	defer close(term.output)
	buffer := make([]byte, 64<<10)
	for {
		n, err := term.tty.Read(buffer)
		if err != nil {
			return
		}
		term.output <- chunk{at: time.Now(), bytes: append([]byte(nil), buffer[:n]...)}
	}
}

// draw puts output on the screen until done reports true, or the time is up. Its error is
// io.EOF once berth has gone.
func (term *terminal) draw(limit time.Duration, done func() bool) error {
	for timeout := time.After(limit); !done(); {
		select {
		case c, open := <-term.output:
			if !open {
				return io.EOF
			}
			term.drawn = c.at
			_, _ = term.screen.Write(c.bytes) // it fails only when closed
		case <-timeout:
			return os.ErrDeadlineExceeded
		}
	}
	return nil
}

func (term *terminal) pause(d time.Duration) error {
	if err := term.draw(d, func() bool { return false }); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}

func (term *terminal) await(ok func(screen string) bool) error {
	if err := term.draw(patience, func() bool { return ok(term.screen.String()) }); err != nil {
		return fmt.Errorf("%w, with this on the screen:\n%s", err, term.screen.String())
	}
	return nil
}

// press types keys, and returns the time until the output that makes the screen ok.
func (term *terminal) press(keys string, ok func(screen string) bool) (time.Duration, error) {
	began := time.Now()
	if _, err := term.tty.WriteString(keys); err != nil {
		return 0, err
	}
	err := term.await(ok)
	return term.drawn.Sub(began), err
}

// pressLater is press after a person's pause. Straight after a frame, a key would always
// wait for one whole tick of the renderer's clock, and that would hide its own cost.
func (term *terminal) pressLater(keys string, ok func(screen string) bool) (time.Duration, error) {
	if err := term.pause(25*time.Millisecond + rand.N(25*time.Millisecond)); err != nil {
		return 0, err
	}
	return term.press(keys, ok)
}

func shows(text string) func(screen string) bool {
	return func(screen string) bool { return strings.Contains(screen, text) }
}

func lacks(text string) func(screen string) bool {
	return func(screen string) bool { return !strings.Contains(screen, text) }
}
