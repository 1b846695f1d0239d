// Package tty has what the renderer does with the terminal beneath Bubble Tea: it lends it to
// an editor, and finds the pastes that it does not bracket.
package tty

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
)

// An Editor is the user's editor on one file, for tea.Exec to run.
type Editor struct {
	// Command is the start of a shell command, such as "code --wait".
	Command string

	ctx     context.Context
	path    string
	in, out *os.File
}

// NewEditor returns the editor that the environment names. The end of ctx ends it.
func NewEditor(ctx context.Context, path string) *Editor {
	command := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), defaultEditor)
	return &Editor{Command: command, ctx: ctx, path: path}
}

// SetStdin takes the terminal out of what [BracketPastes] returned.
func (e *Editor) SetStdin(r io.Reader) { e.in = fileOf(r) }

// SetStdout takes the terminal.
func (e *Editor) SetStdout(w io.Writer) { e.out, _ = w.(*os.File) }

// SetStderr does nothing: a plugin's own stderr is the host's log, so the editor gets the terminal.
func (e *Editor) SetStderr(io.Writer) {}
