package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/semaphore"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxRefusals is how many refusals may be unwritten before the server stops reading.
	maxRefusals = 1024
	// lastWords is how long a connection that is told to end may take to read its replies.
	lastWords = time.Second
)

// A Server answers calls from a table. A connection joins the bus when the table's
// app.handshake accepts it, and may call nothing else until then.
type Server struct {
	Table *Table
	Bus   *events.Bus
	Log   hclog.Logger
}

// Subscribe is the handler of events.subscribe.
func (s *Server) Subscribe(ctx context.Context, _ contract.None) (contract.OK, error) {
	s.Bus.Subscribe(PeerOf(ctx).queue)
	return contract.OK{OK: true}, nil
}

// Serve answers the calls on conn until its input or ctx ends. Then it ends the calls that
// wait, lets the others finish, writes their replies and closes conn. It returns an error
// only if the input failed.
func (s *Server) Serve(ctx context.Context, conn contract.Conn, peer *Peer) error {
	peer.queue = events.NewQueue()
	waitCtx, stop := context.WithCancel(WithPeer(ctx, peer))
	defer stop()
	c := &connection{
		Server:   s,
		peer:     peer,
		waitCtx:  waitCtx,
		working:  make(room, contract.MaxInFlight),
		waiting:  make(room, contract.MaxInFlight),
		refusals: make(room, maxRefusals),
		idle:     make(chan func()),
		bytes:    semaphore.NewWeighted(contract.MaxFrame),
	}
	read, written := make(chan error, 1), make(chan struct{})
	go c.work()
	go func() { read <- c.read(conn) }()
	go func() {
		defer close(written)
		c.write(conn, stop)
	}()

	var err error
	select {
	case err = <-read:
	case <-waitCtx.Done():
	}
	stop()
	c.finish()
	select {
	case <-written:
	case <-ctx.Done():
		select {
		case <-written:
		case <-time.After(lastWords):
		}
	}
	_ = conn.Close() // the peer may have closed it first
	return err
}

// room holds a token for each reply that is owed. The token is given back just before the
// reply is written: a client that has read it finds room, and one that reads nothing does not.
type room chan struct{}

func (r room) leave() { <-r }

type connection struct {
	*Server
	peer    *Peer
	waitCtx context.Context // ends with the connection's input

	working, waiting, refusals room
	bytes                      *semaphore.Weighted // of the requests being worked on
	idle                       chan func()         // takes a call if work is not running one
	handshaken                 bool                // the reader's own

	mu       sync.Mutex
	finished bool
	calls    sync.WaitGroup
}

func (c *connection) read(conn contract.Conn) error {
	for c.waitCtx.Err() == nil {
		frame, err := conn.ReadFrame()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("read from %s: %w", c.peer.Label, err)
		}
		r, refusal := parseRequest(frame)
		if refusal == nil && r.id != nil {
			refusal = c.start(r)
		}
		if refusal != nil {
			c.refuse(r, refusal)
		}
	}
	return nil
}

func (c *connection) write(conn contract.Conn, failed func()) {
	for frame, ok := c.peer.queue.Next(); ok; frame, ok = c.peer.queue.Next() {
		if err := conn.WriteFrame(frame); err != nil {
			c.Log.Debug("cannot write", "peer", c.peer.Label, "error", err)
			failed()
			return
		}
	}
}

// start runs a call, or says why not.
func (c *connection) start(r request) *contract.Error {
	m := c.Table.methods[r.method]
	switch {
	case !c.handshaken && r.method != string(contract.AppHandshake):
		return contract.CodeUnauthorized.Errorf("call app.handshake with protocolVersion %d first", contract.ProtocolVersion)
	case m == nil:
		refusal := contract.CodeNotFound.Errorf("there is no method %q", r.method)
		refusal.Code = codeMethodNotFound
		return refusal
	case m.is(Secret) && c.peer.Renderer:
		return contract.CodeUnauthorized.Errorf("%s returns a secret, and renderers get none", r.method)
	}

	ctx, room, size := context.WithoutCancel(c.waitCtx), c.working, int64(len(r.params))
	if m.is(Waits) {
		ctx, room, size = c.waitCtx, c.waiting, 0
	}
	if len(room) == cap(room) {
		return contract.CodeOverloaded.Errorf("%d calls are unanswered: wait for a reply, and send this again", cap(room))
	}
	if c.bytes.Acquire(c.waitCtx, size) != nil || !c.admit() {
		return contract.CodeShuttingDown.Errorf("the host is shutting down")
	}
	room <- struct{}{}
	run := func() {
		defer c.calls.Done()
		defer c.bytes.Release(size)
		reply, ok := c.answer(ctx, m, r)
		if ok && r.method == string(contract.AppHandshake) {
			c.handshaken = true
			c.Bus.Join(c.peer.queue)
		}
		c.peer.queue.Reply(reply, room.leave)
	}
	if m.is(InOrder) || r.method == string(contract.AppHandshake) {
		run()
		return nil
	}
	select {
	case c.idle <- run:
	default:
		go run()
	}
	return nil
}

// work runs calls one after another. A new goroutine spends a fifth of a small call growing its stack.
func (c *connection) work() {
	for {
		select {
		case run := <-c.idle:
			run()
		case <-c.waitCtx.Done():
			return
		}
	}
}

func (c *connection) admit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.finished {
		c.calls.Add(1)
	}
	return !c.finished
}

// finish waits for the calls that were admitted, and admits no more.
func (c *connection) finish() {
	c.mu.Lock()
	c.finished = true
	c.mu.Unlock()
	c.calls.Wait()
	c.Bus.Leave(c.peer.queue)
	c.peer.queue.Close()
}

func (c *connection) refuse(r request, refusal *contract.Error) {
	c.Log.Trace("refused", "peer", c.peer.Label, "code", refusal.Code)
	select {
	case c.refusals <- struct{}{}:
		c.peer.queue.Reply(errorFrame(r.id, refusal), c.refusals.leave)
	case <-c.waitCtx.Done():
	}
}

// answer returns the reply to r, and whether it is a result.
func (c *connection) answer(ctx context.Context, m *method, r request) ([]byte, bool) {
	began := time.Now()
	reply, err := c.call(ctx, m, r)
	if err == nil && len(reply) > contract.MaxFrame {
		err = ErrReplyTooLarge()
	}
	if c.Log.IsTrace() {
		c.Log.Trace("call", "method", r.method, "peer", c.peer.Label, "took", time.Since(began), "ok", err == nil)
	}
	if err == nil {
		return reply, true
	}
	refusal, ok := errors.AsType[*contract.Error](err)
	switch {
	case ok:
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		refusal = contract.CodeShuttingDown.Errorf("the connection ended before %s did", r.method)
	default:
		c.Log.Error("call failed", "method", r.method, "error", err)
		refusal = contract.CodeInternal.Errorf("%s failed: %.1000v", r.method, err)
	}
	return errorFrame(r.id, refusal), false
}

func (c *connection) call(ctx context.Context, m *method, r request) (reply []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Log.Error("call panicked", "method", r.method, "cause", cause, "stack", string(debug.Stack()))
			err = contract.CodeInternal.Errorf("%s hit a bug in Berth; the log in the data folder has the details", r.method)
		}
	}()
	if reply, err = m.call(ctx, r.params, openFrame(r.id, "result")); err != nil {
		return nil, err
	}
	return append(reply, '}'), nil
}

// ErrReplyTooLarge returns the refusal of a call whose reply would pass the frame limit.
func ErrReplyTooLarge() error {
	return contract.CodeTooLarge.Errorf("the reply would take over %d MiB: ask for a window, with messageLimit or limit", contract.MaxFrame>>20)
}

// openFrame returns a reply up to the value of its last member.
func openFrame(id []byte, member string) []byte {
	if id == nil {
		id = []byte("null")
	}
	return fmt.Appendf(make([]byte, 0, 512), `{"jsonrpc":"2.0","id":%s,"%s":`, id, member)
}

func errorFrame(id []byte, refusal *contract.Error) []byte {
	short := *refusal
	short.Message = fmt.Sprintf("%.4000s", short.Message)       // it may quote a param of any size
	frame, _ := plainjson.Append(openFrame(id, "error"), short) // strings and a number always encode
	return append(frame, '}')
}
