package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/proctree"
)

// A Log keeps the end of what a server says outside the protocol.
type Log = proctree.Log

// What a line costs beside its bytes, so that many short ones are paced too.
const (
	lineCost    = 32
	messageCost = 1 << 10
)

// openStdio starts the server's process tree, which ends with the connection.
func (c *Conn) openStdio() (sdk.Transport, error) {
	cmd, err := c.command()
	if err != nil {
		return nil, err
	}
	tree, err := proctree.Start(cmd, proctree.Options{})
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", c.Server.Command, err)
	}
	logged := make(chan struct{})
	c.workers.Go(func() {
		_, _ = io.Copy(c.Log, pacedReader{tree.Stderr, c}) // until the pipe is closed
		close(logged)
	})
	// A pipe that breaks is no explanation, so the exit and the last words are waited for.
	ended := func() error {
		if !await(tree.Exited(), closeWait) {
			return errors.New("it closed its input or its output")
		}
		await(logged, closeWait)
		if code := tree.ExitCode(); code >= 0 {
			return fmt.Errorf("it exited with status %d", code)
		}
		return errors.New("it was ended by a signal")
	}
	messages, sink := io.Pipe()
	drained := make(chan struct{})
	c.workers.Go(func() {
		err := c.filter(tree.Stdout, sink)
		if err == nil {
			err = ended()
		}
		close(drained)
		c.end(err)
	})
	c.workers.Go(func() {
		select {
		case <-c.Done():
		case <-tree.Exited(): // what it started may keep its output open
			await(drained, closeWait)
			c.end(ended())
		}
		_, _ = sink.Close(), tree.Stdin.Close()
		await(tree.Exited(), closeWait)
		tree.Stop(closeWait)
		await(logged, closeWait)
		_ = tree.Close()
	})
	return &sdk.IOTransport{Reader: messages, Writer: input{tree.Stdin, func() { c.end(ended()) }}, MaxLineLength: -1}, nil
}

// An input is a server's stdin, which reports that it is broken before a write fails.
type input struct {
	io.WriteCloser
	broken func()
}

func (in input) Write(p []byte) (int, error) {
	n, err := in.WriteCloser.Write(p)
	if err != nil {
		in.broken()
	}
	return n, err
}

// filter passes the lines that are messages on, and logs the rest, at which the SDK would hang up.
func (c *Conn) filter(stdout io.Reader, sink io.Writer) error {
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, maxMessage); lines.Scan(); {
		line, cost := bytes.TrimSpace(lines.Bytes()), len(lines.Bytes())+lineCost
		if start := bytes.IndexByte(line, '{'); start >= 0 && isMessage(line[start:]) { // after a BOM, or text with no line end
			cost += messageCost
			_, _ = sink.Write(append(slices.Clip(line[start:]), '\n')) // it fails only once the session is closed
		} else if len(line) > 0 {
			c.Log.Printf("stdout: %s", line[:min(len(line), 400)])
		}
		if err := c.pace.WaitN(c.life, cost); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return nil
}

var errTooLong = fmt.Errorf("it sent a message of over %d MiB", maxMessage>>20)

func isMessage(line []byte) bool {
	if !bytes.Contains(line, []byte(`"jsonrpc"`)) || !gjson.ValidBytes(line) {
		return false
	}
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil
}

func (c *Conn) command() (*exec.Cmd, error) {
	cmd := &exec.Cmd{Args: append([]string{c.Server.Command}, c.Server.Args...), Dir: within(c.Dir, c.Server.Cwd), Env: slices.Clone(c.Env)}
	for name, value := range c.Server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if info, err := os.Stat(cmd.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its folder %s is missing", cmd.Dir)
	}
	cmd.Env = cmd.Environ() // without the values that were replaced
	program := c.Server.Command
	if filepath.Base(program) != program {
		program = within(cmd.Dir, program)
	}
	if path, found := proctree.Find(program, cmd.Env); found {
		cmd.Path = path
		return cmd, nil
	}
	if strings.Contains(c.Server.Command, " ") {
		return nil, fmt.Errorf("there is no program %q: name only the program as the command, and put the rest in args", c.Server.Command)
	}
	return nil, fmt.Errorf("there is no program %q: install it, or give its whole path", c.Server.Command)
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// A pacedReader reads no faster than its connection allows.
type pacedReader struct {
	io.ReadCloser
	conn *Conn
}

func (r pacedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	_ = r.conn.pace.WaitN(r.conn.life, n+lineCost) // once the connection has ended, its last words are read at once
	return n, err
}
