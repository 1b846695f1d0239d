package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// linger is how long background jobs may go on printing after their shell has exited.
	linger = 200 * time.Millisecond
	// drain is how long output is awaited from processes that could not be ended.
	drain = time.Second
)

// A Command is a script for a shell. It has no input and no terminal.
type Command struct {
	// Shell is an id from [List].
	Shell  string
	Script string
	Dir    string
	// Env is the whole environment. Provider keys are taken out of it.
	Env []string
	// Stdout and Stderr are written to concurrently, and never after Run returns.
	Stdout, Stderr io.Writer
}

// Run runs the command and returns its exit code, or -1 if a signal ended it.
//
// When the shell exits, its background jobs are ended. When ctx ends first, or the host
// dies, so are the processes that detached themselves, and Run returns ctx's cause.
func (c Command) Run(ctx context.Context) (int, error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	program, err := locate(c.Shell)
	if err != nil {
		return -1, err
	}
	cmd := command(c.Shell, program, c.Script, WithoutKeys(c.Env))
	cmd.Dir = c.Dir
	out, err := capture(cmd, c.Stdout, c.Stderr)
	if err != nil {
		return -1, err
	}
	defer out.close()
	tree, err := start(cmd)
	out.started()
	if err != nil {
		return -1, fmt.Errorf("start %s: %w", c.Shell, err)
	}

	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the exit code says it all
	}()
	select {
	case <-exited:
		out.wait(linger)
	case <-ctx.Done():
		tree.kill()
		<-exited
		err = context.Cause(ctx)
	}
	tree.close()
	out.wait(drain)
	return cmd.ProcessState.ExitCode(), err
}

// pipes carry a command's output. Unlike those of os/exec, they let the shell's exit be
// seen while a child of it still holds them open.
type pipes struct {
	readers, writers []*os.File
	done             chan struct{}
}

func capture(cmd *exec.Cmd, stdout, stderr io.Writer) (*pipes, error) {
	p := &pipes{done: make(chan struct{})}
	var copying sync.WaitGroup
	defer func() { go func() { copying.Wait(); close(p.done) }() }()
	for _, dst := range []io.Writer{stdout, stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			p.started()
			return nil, err
		}
		p.readers, p.writers = append(p.readers, r), append(p.writers, w)
		copying.Go(func() {
			defer r.Close()
			_, _ = io.Copy(dst, r) // it fails only when close cuts it short
		})
	}
	cmd.Stdout, cmd.Stderr = p.writers[0], p.writers[1]
	return p, nil
}

// started lets go of the ends that now belong to the command.
func (p *pipes) started() {
	for _, w := range p.writers {
		w.Close()
	}
}

func (p *pipes) wait(limit time.Duration) {
	select {
	case <-p.done:
	case <-time.After(limit):
	}
}

func (p *pipes) close() {
	for _, r := range p.readers {
		r.Close()
	}
	<-p.done
}

// bash returns a login shell for script. A profile may reset PATH and export keys, so a
// prelude puts the caller's PATH first again, and takes the keys out.
func bash(program, script string, env []string) *exec.Cmd {
	prelude := `PATH=${BERTH_PATH:+$BERTH_PATH:}$PATH; unset BERTH_PATH ` + strings.Join(keyNames(), " ")
	cmd := exec.Command(program, "-lc", prelude+`; eval "set --; $1"`, "bash", script)
	cmd.Env = env
	return cmd
}
