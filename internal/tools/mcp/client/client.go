// Package client is one connection to an MCP server, through the official SDK. It keeps a server
// that hangs, crashes, prints rubbish or floods from costing anything but that connection.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/berth/berth/pkg/contract"
)

const (
	defaultStartTimeout = 60 * time.Second
	defaultCallTimeout  = 2 * time.Minute
	// closeWait is how long a server is given for each step of a polite end.
	closeWait = 500 * time.Millisecond

	// maxMessage is the most bytes that one message may have.
	maxMessage = 16 << 20
	// readRate is how many bytes a second are read from a server that does not stop writing.
	readRate = 4 << 20

	// usualVersion is tried first. The newest protocol opens with a request that some older
	// servers never answer and others exit at, whereas a newer server refuses this one clearly.
	usualVersion = "2025-11-25"
)

var errClosed = errors.New("the connection was closed")

// Options say how to reach a server.
type Options struct {
	// Server has its variables filled in.
	Server contract.MCPServer
	// Dir and Env are what a command starts with, before the server's own settings.
	Dir string
	Env []string
	// Version is Berth's.
	Version string
	Log     *Log
	Logins  *Logins
	// ListChanged is called when the server says that it offers something else. It must not block.
	ListChanged func()
}

// A Conn is a live connection. Its methods may be called concurrently.
type Conn struct {
	Options
	session *sdk.ClientSession
	// life ends with the connection, and its cause says why. Its end unblocks all I/O.
	life context.Context
	end  context.CancelCauseFunc
	// pace holds back reading, so that a flood blocks the server and costs Berth little.
	pace      *rate.Limiter
	workers   sync.WaitGroup
	sentToken atomic.Bool

	mu     sync.Mutex
	calls  []*call // in flight, the oldest first
	serial int
	asking chan struct{} // holds a token while the user is asked something
}

// Connect starts or reaches a server, and returns what it offers. ctx bounds only that.
func Connect(ctx context.Context, o Options) (*Conn, Listing, error) {
	limit := seconds(o.Server.StartTimeout, defaultStartTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not ready after %v: if it needs longer, raise its start_timeout", limit))
	defer cancel()
	c, listing, err := connect(ctx, o, usualVersion)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && c.session == nil && ctx.Err() == nil {
		if newer, listing, err := connect(ctx, o, ""); err == nil {
			return newer, listing, nil
		}
	}
	if err != nil {
		return nil, listing, err
	}
	return c, listing, nil
}

// connect makes one attempt. After an error, the connection that it returns is closed.
func connect(ctx context.Context, o Options, version string) (c *Conn, listing Listing, err error) {
	c = &Conn{Options: o, pace: rate.NewLimiter(readRate, 2*maxMessage), asking: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { c.end(context.Cause(ctx)) })()
	open := c.openHTTP
	if o.Server.Command != "" {
		open = c.openStdio
	}
	transport, err := open()
	if err == nil {
		c.session, err = c.newClient().Connect(c.life, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	}
	if err == nil {
		c.workers.Go(func() { c.end(cmp.Or(c.session.Wait(), errClosed)) })
		listing, err = c.List(ctx)
	}
	if err != nil {
		err = c.explain(err)
		c.Close()
	}
	return c, listing, err
}

func (c *Conn) newClient() *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "berth", Title: "Berth", Version: c.Version}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{
			Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{},
		}},
		ElicitationHandler:          c.elicit,
		ProgressNotificationHandler: c.progress,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { c.ListChanged() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { c.ListChanged() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { c.ListChanged() },
		LoggingMessageHandler: func(_ context.Context, r *sdk.LoggingMessageRequest) {
			c.Log.Printf("%s: %v", r.Params.Level, r.Params.Data)
		},
	})
}

// explain returns the cause of a failure, in place of the layers that the SDK wraps it in.
func (c *Conn) explain(err error) error {
	if errors.Is(err, ErrLogin) {
		return ErrLogin
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && !isTransportError(refusal) {
		return refusal
	}
	if failed, ok := errors.AsType[*url.Error](err); ok && c.Err() == nil {
		return fmt.Errorf("it cannot be reached: %w", failed.Err) // the rest has the URL, and any key in it
	}
	if cause := c.Err(); cause != nil && !errors.Is(cause, errClosed) {
		err = cause
	}
	if text := layers.ReplaceAllString(err.Error(), ""); text != err.Error() {
		return fmt.Errorf("the request failed: %.500s", text)
	}
	return err
}

var layers = regexp.MustCompile(`((calling|sending) "[^"]*"|rejected by transport|connection closed|client is closing): `)

// isTransportError tells the codes that the SDK gives its own failures from a server's answer.
func isTransportError(e *jsonrpc.Error) bool {
	const clientClosing, serverClosing, rejected = -32003, -32004, -32005
	return e.Code == clientClosing || e.Code == serverClosing || e.Code == rejected
}

// Done is closed when the connection has ended. It must still be closed.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err says why the connection ended, or is nil.
func (c *Conn) Err() error { return context.Cause(c.life) }

// Close ends the connection and the server's process tree, and waits for both.
func (c *Conn) Close() {
	if c.session != nil {
		closed := make(chan struct{})
		c.workers.Go(func() {
			_ = c.session.Close() // it is going either way
			close(closed)
		})
		await(closed, closeWait)
	}
	c.end(errClosed)
	c.workers.Wait()
}

func await(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func seconds(n int, unset time.Duration) time.Duration {
	return cmp.Or(time.Duration(n)*time.Second, unset)
}
