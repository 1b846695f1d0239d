package supervisor

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

// A child is the operating system's process behind a [Process], as a go-plugin runner.
// go-plugin's own runner always passes on stdin, cannot be cancelled, and waits for every
// grandchild that holds the process's output open.
type child struct {
	cmd    *exec.Cmd
	output *output
	// giveUp kills the process if it ends before established is called.
	giveUp context.Context
	spare  func() bool

	greeting *io.PipeReader // the first line of stdout; the rest is output
	first    atomic.Pointer[string]
	exited   chan struct{}
}

func newChild(cfg Config, log hclog.Logger) *child {
	c := &child{cmd: exec.Command(cfg.Path), output: &output{log: log}, exited: make(chan struct{})}
	if cfg.Stdin != nil {
		c.cmd.Stdin = cfg.Stdin
	}
	c.cmd.Stderr = c.output
	c.cmd.WaitDelay = 200 * time.Millisecond
	endWithParent(c.cmd)
	if cfg.Prepare != nil {
		cfg.Prepare(c.cmd)
	}
	return c
}

func (c *child) Start(context.Context) error {
	stdout, sink := io.Pipe()
	c.cmd.Stdout = sink
	started := make(chan error)
	go func() {
		// Linux takes the end of the thread that started a process for its parent's death.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := c.cmd.Start()
		started <- err
		if err == nil {
			_ = c.cmd.Wait() // the status is in ProcessState
			close(c.exited)
			sink.Close()
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	c.spare = context.AfterFunc(c.giveUp, c.abandon)
	greeting, w := io.Pipe()
	c.greeting = greeting
	go c.split(bufio.NewReader(stdout), w)
	return nil
}

// split sends the first line of stdout to greeting, and the others to the output.
func (c *child) split(stdout *bufio.Reader, greeting io.WriteCloser) {
	slice, _ := stdout.ReadSlice('\n')
	line := string(slice)
	c.first.Store(&line)
	_, _ = io.WriteString(greeting, line)
	greeting.Close()
	_, _ = stdout.WriteTo(c.output)
}

// established ends the start-up, and reports whether that was in time.
func (c *child) established() bool { return c.spare != nil && c.spare() }

// abandon kills a program that failed to be a renderer, with whatever it has started. A
// working renderer's children are spared, because one may be the user's browser.
func (c *child) abandon() {
	select {
	case <-c.exited:
	default:
		killTree(c.cmd.Process)
	}
}

func (c *child) kill() {
	if c.cmd.Process != nil {
		_ = c.cmd.Process.Kill() // it may be gone already
		<-c.exited
	}
}

func (c *child) Kill(context.Context) error {
	c.abandon()
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Stdout() io.ReadCloser           { return c.greeting }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
