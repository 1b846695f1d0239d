package acp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"

	"github.com/berth/berth/internal/kit/proctree"
)

const (
	// maxUpdate bounds an update, and maxMessage any other message, as the SDK does.
	maxUpdate  = 64 << 20
	maxMessage = 10<<20 - 1
	// exitWait is how long an agent has for each step of its end.
	exitWait = time.Second
	// chatterRate is how many bytes a second are read of whatever is no update, so that a flood
	// takes little processor time. A line costs lineCost beside its bytes.
	chatterRate = 4 << 20
	lineCost    = 256
	// shownLines is how much of an agent's stderr a failure quotes.
	shownLines = 12
)

// A process is a running agent, and the connection to it.
type process struct {
	conn *sdk.Connection
	tree *proctree.Tree
	// stderr also has what the agent wrote to stdout outside the protocol.
	stderr proctree.Log
	pace   *rate.Limiter
	// life ends, with the reason as its cause, when the agent is of no more use.
	life context.Context
	end  context.CancelCauseFunc
	// gone is closed when no process or goroutine of the agent is left.
	gone chan struct{}
}

// start runs cmd until the end of ctx at the latest. It gives each session update to updated, in
// order, and reads no further meanwhile. The SDK gets none, because it hangs up on a burst.
func start(ctx context.Context, cmd *exec.Cmd, updated func(gjson.Result), asked sdk.MethodHandler) (*process, error) {
	tree, err := proctree.Start(cmd, proctree.Options{})
	if err != nil {
		return nil, err
	}
	p := &process{tree: tree, pace: rate.NewLimiter(chatterRate, chatterRate), gone: make(chan struct{})}
	p.life, p.end = context.WithCancelCause(ctx)
	messages, sink := io.Pipe()
	p.conn = sdk.NewConnection(asked, p, messages)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))

	var readers sync.WaitGroup
	logged, drained := make(chan struct{}), make(chan struct{})
	readers.Go(func() {
		defer close(logged)
		p.readStderr()
	})
	readers.Go(func() {
		defer close(drained)
		if err := p.readStdout(updated, sink); err != nil {
			p.end(err)
		}
	})
	go func() {
		select {
		case <-p.life.Done():
		case <-drained:
		case <-tree.Exited(): // what it started may keep its output open
			await(drained)
		}
		if p.life.Err() == nil {
			cause := p.exitCause()
			await(logged)
			p.end(cause)
		}
		_, _ = sink.Close(), tree.Stdin.Close()
		await(tree.Exited()) // it may be saving its session
		tree.Stop(exitWait)
		_ = tree.Close()
		readers.Wait()
		close(p.gone)
	}()
	return p, nil
}

// await reports whether done is closed within exitWait.
func await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(exitWait):
		return false
	}
}

func (p *process) exitCause() error {
	if !await(p.tree.Exited()) {
		return errors.New("closed its input or its output")
	}
	if code := p.tree.ExitCode(); code >= 0 {
		return fmt.Errorf("exited with status %d", code)
	}
	return errors.New("was ended by a signal")
}

// Write sends the agent a message. A broken pipe explains nothing, so it waits for the exit that does.
func (p *process) Write(message []byte) (int, error) {
	n, err := p.tree.Stdin.Write(message)
	if err != nil && !await(p.life.Done()) {
		p.end(p.exitCause())
	}
	return n, err
}

func (p *process) readStderr() {
	buffer := make([]byte, 32<<10)
	for {
		n, err := p.tree.Stderr.Read(buffer)
		_, _ = p.stderr.Write(buffer[:n])
		if err != nil {
			return
		}
		_ = p.pace.WaitN(p.life, n+lineCost) // once life has ended, the last words are read at once
	}
}

// readStdout sorts the agent's lines into updates, the SDK's messages, and rubbish.
func (p *process) readStdout(updated func(gjson.Result), sink io.Writer) error {
	lines := bufio.NewScanner(p.tree.Stdout)
	for lines.Buffer(nil, maxUpdate); lines.Scan(); {
		line := bytes.TrimSpace(lines.Bytes())
		text := line[max(0, bytes.IndexByte(line, '{')):] // after a BOM, or text with no line end
		var message gjson.Result
		if gjson.ValidBytes(text) {
			message = gjson.ParseBytes(text)
		}
		switch method := message.Get("method").Str; {
		case len(line) == 0:
		case method == sdk.ClientMethodSessionUpdate:
			updated(message.Get("params.update"))
			continue
		case !message.Get("jsonrpc").Exists():
			p.stderr.Printf("stdout: %s", line[:min(len(line), 400)])
		case len(text) >= maxMessage:
			return errors.New("sent a message of over 10 MiB")
		case message.Get("id").Exists() && json.Unmarshal([]byte(cmp.Or(message.Get("error").Raw, "null")), new(sdk.RequestError)) != nil:
			// The SDK would drop the answer, and go on waiting for it.
			return fmt.Errorf("failed with an error that is not of the protocol: %.400s", message.Get("error").Raw)
		case message.Get("id").Exists() || method == sdk.ProtocolMethodCancelRequest:
			_, _ = sink.Write(append(slices.Clip(text), '\n')) // it fails only once life has ended
		}
		_ = p.pace.WaitN(p.life, min(len(line)+lineCost, chatterRate))
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("sent a line of over %d MiB", maxUpdate>>20)
	}
	return nil
}

// request asks the agent, and waits for its answer. The end of ctx ends the process, since one
// that has left a request unanswered is in no known state. The error is a *[sdk.RequestError] if
// the agent refused, and otherwise the reason why the process ended.
func request[Result any](ctx context.Context, p *process, method string, params any) (Result, error) {
	defer context.AfterFunc(ctx, func() { p.end(context.Cause(ctx)) })()
	result, err := sdk.SendRequest[Result](p.conn, context.WithoutCancel(ctx), method, params)
	if err != nil {
		err = cmp.Or(context.Cause(p.life), err)
	}
	return result, err
}

// close ends the agent, and waits for that.
func (p *process) close() {
	p.end(errors.New("was closed"))
	<-p.gone
}

// lastWords quotes the end of the agent's stderr, or returns "".
func (p *process) lastWords() string {
	if words := p.stderr.Last(shownLines); words != "" {
		return "Its last output:\n" + words
	}
	return ""
}
