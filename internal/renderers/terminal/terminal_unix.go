//go:build unix

package terminal

import (
	"errors"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

const inName, outName = "/dev/tty", "/dev/tty"

func (t *Terminal) foreground() bool {
	group, err := unix.IoctlGetInt(int(t.In.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && group == own
}

// CanSuspend returns an error if nothing would bring this process back after Ctrl+Z.
func CanSuspend() error {
	session, _ := unix.Getsid(0)
	if group, _ := unix.Getpgid(0); group == session {
		return errors.New("there is no shell to go back to")
	}
	return nil
}

// GuardSuspend lets Ctrl+Z stop this process only if allow returns true. If not, it wakes
// the rest of the process group, which the terminal has stopped already.
func GuardSuspend(allow func() bool) (stop func()) {
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, unix.SIGTSTP)
	go func() {
		for range requests {
			if allow() {
				_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
			} else {
				_ = unix.Kill(0, unix.SIGCONT)
			}
		}
	}()
	return func() {
		signal.Stop(requests)
		close(requests)
	}
}
