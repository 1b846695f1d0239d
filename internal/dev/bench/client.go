//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A client makes one call at a time. Unlike [contract.Client], it can time the host alone.
type client struct {
	conn contract.Conn
	pid  int
	// answered is when the last reply's last byte was read, and took is how long after
	// the request was written.
	answered time.Time
	took     time.Duration
}

// withHost starts berth rpc, and calls use once it has answered the handshake.
func (t *trial) withHost(ctx context.Context, use func(*client) error) error {
	cmd := t.command(ctx, "rpc")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c := &client{conn: rpc.Lines(io.NopCloser(out), in), pid: cmd.Process.Pid}
	_, err := contract.AppHandshake.Call(ctx, c, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	if err == nil {
		err = use(c)
	}
	return errors.Join(err, c.conn.Close(), cmd.Wait())
}

// memory returns a line of the host's status, in MiB.
func (c *client) memory(name string) float64 {
	return mebibytes(proc(fmt.Sprint(c.pid, "/status")), name)
}

// Call implements [contract.Caller].
func (c *client) Call(_ context.Context, method string, params, result any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, encoded)
	began := time.Now()
	if err := c.conn.WriteFrame(request); err != nil {
		return err
	}
	for {
		frame, err := c.conn.ReadFrame()
		if err != nil {
			return fmt.Errorf("no reply to %s: %w", method, err)
		}
		c.answered = time.Now()
		c.took = c.answered.Sub(began)
		reply := struct {
			ID     int
			Result any
			Error  *contract.Error
		}{Result: result}
		err = json.Unmarshal(frame, &reply)
		if len(frame) > 1<<20 {
			runtime.GC() // now, and not during the next call
		}
		if reply.Error != nil {
			return reply.Error
		}
		if err != nil || reply.ID != 0 {
			return err
		}
	}
}

// attempt returns a timed call for [trial.sample], which fails unless the reply is right.
func attempt[P, R any](ctx context.Context, c *client, method contract.Method[P, R], params func() P, right func(R) bool) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		result, err := method.Call(ctx, c, params())
		if err == nil && !right(result) {
			err = fmt.Errorf("a wrong answer: %.300s", fmt.Sprintf("%+v", result))
		}
		return c.took, err
	}
}

func always[P any](params P) func() P { return func() P { return params } }
