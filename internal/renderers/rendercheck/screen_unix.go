//go:build unix

package rendercheck

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/creack/pty"
)

// A screen is a terminal that nobody sees or types in.
type screen struct{ outside, inside *os.File }

func openScreen() (*screen, error) {
	outside, inside, err := pty.Open()
	if err != nil {
		return nil, err
	}
	s := &screen{outside, inside}
	if err := pty.Setsize(outside, &pty.Winsize{Cols: 120, Rows: 40}); err != nil {
		s.close()
		return nil, err
	}
	go io.Copy(io.Discard, outside) //nolint:errcheck // it ends with an error when the screen closes
	return s, nil
}

// attach makes the screen the /dev/tty of cmd, in place of the user's terminal.
func (s *screen) attach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.Stdin, cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = s.inside, true, true
}

func (s *screen) close() {
	s.inside.Close()
	s.outside.Close()
}

// withoutBrowser returns env with the usual ways to open a browser leading to a program
// that does nothing, which it writes in dir.
func withoutBrowser(env []string, dir string) ([]string, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	for _, opener := range []string{"open", "xdg-open", "x-www-browser", "sensible-browser", "wslview"} {
		if err := os.WriteFile(filepath.Join(dir, opener), []byte("#!/bin/sh\n"), 0o700); err != nil {
			return nil, err
		}
	}
	path := dir + ":" + os.Getenv("PATH")
	return slices.Concat(env, []string{"PATH=" + path, "BROWSER=" + filepath.Join(dir, "open")}), nil
}
