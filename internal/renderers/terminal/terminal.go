// Package terminal looks after the terminal that berth was started in: its state around a
// renderer, questions to the user, and Ctrl+Z.
package terminal

import (
	"os"

	"golang.org/x/term"
)

const (
	// resetModes ends synchronised output, mouse, focus, paste and theme reports and both
	// keyboard protocols, and brings back line wrap, plain text and the usual cursor.
	resetModes = "\x1b[?2026l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2031l" +
		"\x1b[=0;1u\x1b[>4m\x1b[?7h\x1b[0m\x1b[0 q\x1b[?25h"
	mainScreen = "\x1b[?1049l"
)

// A Terminal is the controlling terminal, and the state that it had when it was saved.
// A nil Terminal stands for none, and its methods do nothing.
type Terminal struct {
	In, Out *os.File
	saved   term.State
}

// Save opens the terminal. It returns nil if there is none, or if this is a background job.
func Save() *Terminal {
	in, err := os.OpenFile(inName, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	out, err := os.OpenFile(outName, os.O_RDWR, 0)
	if err != nil {
		in.Close()
		return nil
	}
	t := &Terminal{In: in, Out: out}
	state, err := term.GetState(int(in.Fd()))
	if err != nil || !t.foreground() {
		t.Close()
		return nil
	}
	t.saved = *state
	return t
}

// Reset turns off what a full-screen program that was killed has left on. It goes before Restore.
func (t *Terminal) Reset() {
	if t == nil || !t.foreground() {
		return
	}
	sequence := resetModes
	if t.TakenOver() {
		// On the main screen this would move the cursor, so it is kept for programs that
		// took the terminal over. The keyboard protocol is set for each screen.
		sequence += mainScreen + resetModes
	}
	_, _ = t.Out.WriteString(sequence)
}

// Restore puts back the saved state, which ends raw mode.
func (t *Terminal) Restore() {
	if t != nil && t.foreground() && t.TakenOver() {
		_ = term.Restore(int(t.In.Fd()), &t.saved) // it fails only for a terminal that is gone
	}
}

// TakenOver reports whether the state is not the saved one, as under a full-screen program.
func (t *Terminal) TakenOver() bool {
	if t == nil {
		return false
	}
	state, err := term.GetState(int(t.In.Fd()))
	return err == nil && *state != t.saved
}

// Close closes the terminal's files.
func (t *Terminal) Close() {
	if t != nil {
		t.In.Close()
		t.Out.Close()
	}
}

// Is reports whether stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
