//go:build unix

package tty

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

const defaultEditor = "vi"

// Run runs the editor as the terminal's foreground job, so that a Ctrl+C or a Ctrl+Z in it does
// not reach the host and its turns. An editor that suspends itself is resumed.
func (e *Editor) Run() error {
	terminal := int(e.in.Fd())
	// Taking the terminal back from the background would otherwise stop this process.
	signal.Ignore(syscall.SIGTTOU)
	defer func() { _ = unix.IoctlSetPointerInt(terminal, unix.TIOCSPGRP, syscall.Getpgrp()) }()
	shell, err := os.StartProcess("/bin/sh", []string{"sh", "-c", e.Command + ` "$1"`, "sh", e.path}, &os.ProcAttr{
		Files: []*os.File{e.in, e.out, e.out},
		Sys:   &syscall.SysProcAttr{Foreground: true, Ctty: terminal},
	})
	if err != nil {
		return err
	}
	pid := shell.Pid
	defer func() { _ = shell.Release() }()
	defer context.AfterFunc(e.ctx, func() { _ = syscall.Kill(-pid, syscall.SIGHUP) })()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case status.Stopped():
			_ = syscall.Kill(-pid, syscall.SIGCONT)
		case status.Signaled():
			return errors.New(status.Signal().String())
		case status.ExitStatus() == 127:
			return errors.New("not found")
		case status.ExitStatus() != 0:
			return fmt.Errorf("exit status %d", status.ExitStatus())
		default:
			return nil
		}
	}
}
