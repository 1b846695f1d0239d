// Package proctree starts a program so that it, and everything that it starts, can be ended as a
// whole, and ends with this process even if this process is killed.
//
// On Windows a tree is a job object. Elsewhere it runs under a guard, which is this same
// executable started again: see guard_unix.go. A tree has no terminal.
package proctree

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
)

// killWait bounds the wait for processes that a kill does not end, such as another user's.
const killWait = 3 * time.Second

// Options change the three pipes that a program gets by default.
type Options struct {
	// NoInput gives it the null device to read, and leaves [Tree.Stdin] nil.
	NoInput bool
	// MergeOutput gives it one pipe for both outputs, which keeps their order, and leaves [Tree.Stderr] nil.
	MergeOutput bool
}

// A Tree is a program and all its descendants. Its methods may be called concurrently.
type Tree struct {
	// Stdin, Stdout and Stderr are this side of the pipes. They stay open until Close, so
	// that what a program wrote just before its end can still be read.
	Stdin, Stdout, Stderr *os.File

	system   system
	code     int
	exited   chan struct{}
	gone     chan struct{}
	killOnce sync.Once
}

// Start starts cmd with its Path, Args, Dir and Env. The caller makes no other use of cmd,
// and must call [Tree.Close].
func Start(cmd *exec.Cmd, options Options) (*Tree, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	t := &Tree{code: -1, exited: make(chan struct{}), gone: make(chan struct{})}
	var stdin, stdout, stderr *os.File
	var errs [3]error
	if options.NoInput {
		stdin, errs[0] = os.Open(os.DevNull)
	} else {
		stdin, t.Stdin, errs[0] = os.Pipe()
	}
	t.Stdout, stdout, errs[1] = os.Pipe()
	if stderr = stdout; !options.MergeOutput {
		t.Stderr, stderr, errs[2] = os.Pipe()
	}
	defer closeAll(stdin, stdout, stderr)
	err := errors.Join(errs[:]...)
	if err == nil {
		err = t.start(cmd, stdin, stdout, stderr)
	}
	if err != nil {
		closeAll(t.Stdin, t.Stdout, t.Stderr)
		return nil, err
	}
	return t, nil
}

// Exited is closed when the program itself has ended. What it started may still run.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// ExitCode waits for the program itself, and returns its exit code, or -1 if a signal ended it.
func (t *Tree) ExitCode() int {
	<-t.exited
	return t.code
}

// Gone is closed, after Exited, when no process of the tree is left.
func (t *Tree) Gone() <-chan struct{} { return t.gone }

// Stop asks every process to end, kills those that are left after grace, and waits for them.
// Windows has no way to ask, so there they are killed at once.
func (t *Tree) Stop(grace time.Duration) {
	if grace > 0 && t.system.terminate() {
		t.wait(grace)
	}
	t.killOnce.Do(t.system.kill)
	t.wait(killWait)
}

// Close kills what is left of the tree, and closes the pipes.
func (t *Tree) Close() error {
	t.Stop(0)
	closeAll(t.Stdin, t.Stdout, t.Stderr)
	return nil
}

// Abandon kills the program's process group, and lets a daemon that left the group live on,
// even past this process. On Windows it kills the whole tree.
func (t *Tree) Abandon() {
	t.system.abandon()
	t.wait(killWait)
}

func (t *Tree) wait(limit time.Duration) {
	select {
	case <-t.gone:
	case <-time.After(limit):
	}
}

// closeAll closes files, of which any may be nil or closed already.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
