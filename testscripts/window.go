package testscripts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A window is one berth process in a terminal, with the driver of its renderer if it has one.
type window struct {
	name string
	// opened holds the arguments of "open", for "restart".
	opened []string
	cmd    *exec.Cmd
	term   *Terminal
	exited chan struct{}
	driver Driver
	// pidFile holds the id of the renderer's latest process.
	pidFile string
}

func startWindow(name string, cmd *exec.Cmd) (*window, error) {
	term, err := StartTerminal(cmd)
	if err != nil {
		return nil, err
	}
	w := &window{name: name, cmd: cmd, term: term, exited: make(chan struct{})}
	go func() {
		defer close(w.exited)
		_ = cmd.Wait() // the status is in ProcessState
	}()
	return w, nil
}

// writeLauncher writes a program that notes its process id and then becomes the renderer.
// That is the one way to learn the id which works on every system, for any renderer.
func writeLauncher(path, pidFile, renderer string) error {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%s\nexec %s\n", quote(pidFile), quote(renderer))
	// A child that another scenario forked now would hold the file open, and make it unrunnable.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o700)
}

func (w *window) running() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

// process returns the window's "host", which is its berth process, or its "renderer".
func (w *window) process(which string) (*os.Process, error) {
	switch {
	case which == "host":
		return w.cmd.Process, nil
	case which != "renderer":
		return nil, errUsage
	case w.pidFile == "":
		return nil, errors.New("this window has no renderer")
	}
	text, err := os.ReadFile(w.pidFile)
	if err != nil {
		return nil, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, err
	}
	return os.FindProcess(pid)
}

// awaitEnd waits until berth has exited, and no process is left in its terminal.
func (w *window) awaitEnd(ctx context.Context) error {
	select {
	case <-w.exited:
	case <-ctx.Done():
		return errors.New("berth has not exited")
	}
	select {
	case <-w.term.drained:
	case <-ctx.Done():
		return errors.New("berth has exited, and left a process behind")
	}
	w.closeDriver()
	return nil
}

func (w *window) closeDriver() {
	if closer, ok := w.driver.(io.Closer); ok {
		closer.Close()
	}
	w.driver = nil
}

// close ends whatever is left of the window.
func (w *window) close() {
	w.closeDriver()
	select {
	case <-w.term.drained:
	default:
		killGroup(w.cmd.Process)
	}
	_ = w.cmd.Process.Kill() // it may be gone already
	<-w.exited
	w.term.Close()
}

// screen returns what the renderer shows, or what the terminal does if there is none.
func (w *window) screen(ctx context.Context) (string, error) {
	if w.driver == nil {
		return w.term.Screen(), nil
	}
	return w.driver.Screen(ctx)
}

func (w *window) describe() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	screen, err := w.screen(ctx)
	if err != nil {
		screen = "the driver cannot read the screen: " + err.Error()
	}
	screen = strings.TrimRight(screen, "\n")
	if console := strings.TrimRight(w.term.Screen(), "\n"); console != screen {
		screen += "\n---- its terminal ----\n" + console
	}
	if !w.running() {
		screen += "\n---- berth has ended: " + w.cmd.ProcessState.String()
	}
	return screen
}
