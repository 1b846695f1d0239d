package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// pingWait is how long a server whose call has timed out has to show that it is alive.
const pingWait = 2 * time.Second

// ErrTimeout is the failure of a request that saw neither an answer nor progress for too long.
var ErrTimeout = errors.New("it did not answer")

// ErrExpired is the failure of a request that the server did not take, because it has forgotten
// the session. The request may be repeated on a new connection.
var ErrExpired = errors.New("it has ended the session")

// A Watcher hears from a call while it runs. Either field may be nil.
type Watcher struct {
	// Progress must not block. It is not called after the call has returned.
	Progress func(*sdk.ProgressNotificationParams)
	// Ask puts the server's question to the user.
	Ask func(context.Context, *sdk.ElicitParams) (*sdk.ElicitResult, error)
}

// A call is a request in flight.
type call struct {
	Watcher
	ctx   context.Context
	token string
	// silence ends the call. It is stopped while the user is asked. Conn.mu guards it, and waiting.
	silence *time.Timer
	waiting bool
	// expired is set if the server has refused it for its session.
	expired atomic.Bool
}

type callKey struct{}

// CallTool calls a tool. The end of ctx tells the server to stop.
func (c *Conn) CallTool(ctx context.Context, name string, args json.RawMessage, w Watcher) (*sdk.CallToolResult, error) {
	return request(ctx, c, w, func(ctx context.Context, call *call) (*sdk.CallToolResult, error) {
		params := &sdk.CallToolParams{Name: name, Arguments: args}
		params.SetProgressToken(call.token)
		return c.session.CallTool(ctx, params)
	})
}

// GetPrompt has the server fill in a prompt.
func (c *Conn) GetPrompt(ctx context.Context, name string, args map[string]string) (*sdk.GetPromptResult, error) {
	return request(ctx, c, Watcher{}, func(ctx context.Context, _ *call) (*sdk.GetPromptResult, error) {
		return c.session.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: args})
	})
}

// Read returns the parts of a resource.
func (c *Conn) Read(ctx context.Context, uri string) ([]*sdk.ResourceContents, error) {
	return request(ctx, c, Watcher{}, func(ctx context.Context, _ *call) ([]*sdk.ResourceContents, error) {
		result, err := c.session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(result.Contents, func(part *sdk.ResourceContents) bool { return part == nil }), nil
	})
}

// request runs send, and returns at the end of ctx even if that is stuck writing to a server
// that does not read.
func request[R any](ctx context.Context, c *Conn, w Watcher, send func(context.Context, *call) (R, error)) (none R, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := c.callTimeout()
	own := &call{Watcher: w, ctx: ctx, silence: time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("%w for %v: if it needs longer, raise its call_timeout", ErrTimeout, limit))
	})}
	defer c.track(own)()
	var result R
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if fault := recover(); fault != nil { // the SDK trusts the shape of some answers
				err = fmt.Errorf("its answer is malformed (%v)", fault)
			}
			done <- err
		}()
		result, err = send(context.WithValue(ctx, callKey{}, own), own)
	}()
	select {
	case err := <-done:
		if err == nil {
			return result, nil
		} else if own.expired.Load() {
			c.end(ErrExpired)
			return none, ErrExpired
		} else if ctx.Err() == nil {
			return none, c.explain(err)
		}
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), ErrTimeout) {
		c.checkAlive()
	}
	return none, context.Cause(ctx)
}

func (c *Conn) callTimeout() time.Duration { return seconds(c.Server.CallTimeout, defaultCallTimeout) }

func (c *Conn) track(own *call) (untrack func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serial++
	own.token, c.calls = strconv.Itoa(c.serial), append(c.calls, own)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		own.silence.Stop()
		c.calls = slices.DeleteFunc(c.calls, func(other *call) bool { return other == own })
	}
}

// checkAlive ends the connection to a server that answers nothing, so that the next call starts it afresh.
func (c *Conn) checkAlive() {
	answered := make(chan struct{})
	go func() {
		_ = c.session.Ping(c.life, nil) // a refusal is an answer too
		close(answered)
	}()
	if !await(answered, pingWait) {
		c.end(errors.New("it stopped answering"))
	}
}

func (c *Conn) progress(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.calls {
		if call.Progress != nil && r.Params.ProgressToken == call.token {
			if !call.waiting {
				call.silence.Reset(c.callTimeout())
			}
			call.Progress(r.Params)
		}
	}
}

// elicit puts a server's questions to the user, one at a time.
func (c *Conn) elicit(ctx context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	asker := c.askerOf(ctx)
	if asker == nil || asker.Ask == nil {
		c.Log.Printf("berth: a question outside any call was dismissed: %s", r.Params.Message)
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(asker.ctx, cancel)()
	select {
	case c.asking <- struct{}{}:
		defer func() { <-c.asking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c.setWaiting(asker, true)
	defer c.setWaiting(asker, false)
	return asker.Ask(ctx, r.Params)
}

// askerOf finds the call that a question is for. Only the newest protocol says which that is.
// Otherwise it is taken to be the latest that can ask.
func (c *Conn) askerOf(ctx context.Context) *call {
	named, _ := ctx.Value(callKey{}).(*call)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range slices.Backward(c.calls) {
		if call.Ask != nil {
			return cmp.Or(named, call)
		}
	}
	return named
}

func (c *Conn) setWaiting(call *call, waiting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call.silence.Stop()
	if call.waiting = waiting; !waiting && call.ctx.Err() == nil {
		call.silence.Reset(c.callTimeout())
	}
}
