package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/internal/kit/proctree"
)

const (
	// linger is how long a shell's exit waits for the output of what it left running.
	linger = 200 * time.Millisecond
	// drain is how long output is awaited from processes that could not be ended.
	drain = time.Second
)

// ErrTooLong is the error for a script that the system refuses to pass to a shell.
var ErrTooLong = errors.New("the command is too long for the system: put it in a file with Write, and run that")

// A Command is a script for a shell. It has no input and no terminal.
type Command struct {
	// Shell is an id from [List].
	Shell  string
	Script string
	Dir    string
	// Env is the whole environment. Provider keys are taken out of it.
	Env []string
	// NoPrompts also keeps everyday tools from opening an editor, a pager or a password window.
	NoPrompts bool
	// Stdout and Stderr are written to concurrently. If Stderr is nil, Stdout gets both, in order.
	Stdout, Stderr io.Writer
}

// WithScratch makes the folder for the command's temporary files, and names it in the environment.
func (c Command) WithScratch(dir string) (Command, error) {
	c.Env = append(slices.Clip(c.Env), "PI_SCRATCH_DIR="+dir, "BERTH_SCRATCH_DIR="+dir)
	return c, os.MkdirAll(dir, 0o700)
}

// A Process is a command that has started, with all that it starts.
type Process struct {
	*proctree.Tree
	copied chan struct{} // closed at the end of the output
}

// Start starts the command. The caller must call [Process.Close].
func (c Command) Start() (*Process, error) {
	program, err := locate(c.Shell)
	if err != nil {
		return nil, err
	}
	cmd := c.command(program)
	cmd.Dir, cmd.Env = c.Dir, append(WithoutKeys(slices.Concat(c.Env, c.overrides())), cmd.Env...)
	tree, err := proctree.Start(cmd, proctree.Options{NoInput: true, MergeOutput: c.Stderr == nil})
	if errors.Is(err, syscall.E2BIG) {
		return nil, ErrTooLong
	} else if err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Shell, err)
	}
	p := &Process{tree, make(chan struct{})}
	var copying sync.WaitGroup
	for from, to := range map[*os.File]io.Writer{tree.Stdout: c.Stdout, tree.Stderr: c.Stderr} {
		if from != nil {
			copying.Go(func() { _, _ = io.Copy(to, from) }) // it fails only when Close cuts it short
		}
	}
	go func() { copying.Wait(); close(p.copied) }()
	return p, nil
}

// Lingers waits for the shell's exit, and reports whether it has left processes running.
func (p *Process) Lingers() bool {
	<-p.Exited()
	return !closesWithin(p.Gone(), linger)
}

// Close kills what is left of the command. Nothing is written after it returns.
func (p *Process) Close() {
	p.Stop(0)
	closesWithin(p.copied, drain)
	_ = p.Tree.Close() // it cannot fail
	<-p.copied
}

// Run runs the command as tools.execute does, and returns its exit code, or -1 if a signal ended it.
//
// When the shell exits, its background jobs are ended, and a daemon lives on. When ctx ends
// first, or the host dies, everything is ended, and Run returns ctx's cause.
func (c Command) Run(ctx context.Context) (int, error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	p, err := c.Start()
	if err != nil {
		return -1, err
	}
	select {
	case <-p.Exited():
		closesWithin(p.copied, linger)
		p.Abandon()
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	p.Close()
	return p.ExitCode(), err
}

func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

// overrides lists the variables that NoPrompts sets. Having no terminal is not enough: an editor
// or a password helper may open a window, and GPG_TTY names the user's own terminal.
func (c Command) overrides() []string {
	if !c.NoPrompts {
		return nil
	}
	return strings.Fields(`
		EDITOR=true VISUAL=true GIT_EDITOR=true GIT_SEQUENCE_EDITOR=true
		HGEDITOR=true JJ_EDITOR=true SVN_EDITOR=true KUBE_EDITOR=true GH_EDITOR=true
		PAGER=cat GIT_PAGER=cat MANPAGER=cat TERM=dumb
		GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= GCM_INTERACTIVE=never SSH_ASKPASS_REQUIRE=never GPG_TTY=
		GH_PROMPT_DISABLED=1 DEBIAN_FRONTEND=noninteractive PIP_NO_INPUT=1`)
}

// bash returns a login shell for the script. A profile may reset PATH and export keys or an editor,
// so a prelude puts the caller's PATH first again, takes the keys out, and repeats the overrides.
func (c Command) bash(program string) *exec.Cmd {
	prelude := `PATH=${BERTH_PATH:+$BERTH_PATH:}$PATH; unset BERTH_PATH ` + strings.Join(keyNames(), " ")
	if c.NoPrompts {
		prelude += "; export " + strings.Join(c.overrides(), " ")
	}
	return exec.Command(program, "-lc", prelude+`; eval "set --; $1"`, "bash", c.Script)
}
