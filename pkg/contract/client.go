package contract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrClosed is the error of a call on a connection that has ended.
var ErrClosed = errors.New("the connection to the host has ended")

// A Client makes calls over a [Conn], and hands on its events. It is safe for concurrent
// use, and holds calls back rather than exceed [MaxInFlight].
type Client struct {
	conn  Conn
	slots chan struct{}
	done  chan struct{}

	writing sync.Mutex

	mu        sync.Mutex
	lastID    int64
	waiting   map[int64]chan<- incoming
	listeners []*func(RawEvent)
}

type outgoing struct {
	Version string `json:"jsonrpc"`
	ID      int64  `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

type incoming struct {
	RawEvent
	ID     int64           `json:"id"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

// NewClient starts reading conn. The listeners, as in [Client.Listen], miss no event.
// It makes no call: the first must be [AppHandshake], which [Open] sends.
func NewClient(conn Conn, listeners ...func(RawEvent)) *Client {
	c := &Client{
		conn:    conn,
		slots:   make(chan struct{}, MaxInFlight),
		done:    make(chan struct{}),
		waiting: map[int64]chan<- incoming{},
	}
	for _, listener := range listeners {
		c.Listen(listener)
	}
	go c.read()
	return c
}

// Listen calls f with each event, in order, until stop is called. No later reply or
// event is delivered while f runs, so f must not wait for a call.
func (c *Client) Listen(f func(RawEvent)) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, &f)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		// A copy, because read may be ranging over the old slice.
		c.listeners = slices.DeleteFunc(slices.Clone(c.listeners), func(other *func(RawEvent)) bool { return other == &f })
	}
}

// Call implements [Caller]. If ctx ends first, the host may still carry the call out.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	select {
	case c.slots <- struct{}{}:
	case <-c.done:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	replies := make(chan incoming, 1)
	id := c.expect(replies)
	if err := c.write(outgoing{"2.0", id, method, params}); err != nil {
		c.settle(id)
		return err
	}
	select {
	case reply := <-replies:
		return reply.decode(method, result)
	case <-ctx.Done():
		return ctx.Err()
	case <-c.done:
		if len(replies) > 0 {
			return (<-replies).decode(method, result)
		}
		return ErrClosed
	}
}

// Notify sends a message that has no reply, such as [RendererNotice].
func (c *Client) Notify(method string, params any) error {
	return c.write(outgoing{Version: "2.0", Method: method, Params: params})
}

// Done is closed once the connection has ended, and its last event has been delivered.
func (c *Client) Done() <-chan struct{} { return c.done }

// Close ends the connection. Calls that wait fail with [ErrClosed].
func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) write(message outgoing) error {
	frame, err := json.Marshal(message)
	if err != nil {
		return fmt.Errorf("encode %s: %w", message.Method, err)
	}
	if len(frame) > MaxFrame {
		return CodeTooLarge.Errorf("%s would take %d MiB, and the limit is %d MiB: send less at once",
			message.Method, len(frame)>>20, MaxFrame>>20)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.conn.WriteFrame(frame); err != nil {
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return nil
}

func (c *Client) expect(replies chan<- incoming) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = replies
	return c.lastID
}

// settle frees the slot of call id, and returns where its reply goes, if anywhere.
func (c *Client) settle(id int64) chan<- incoming {
	c.mu.Lock()
	defer c.mu.Unlock()
	replies := c.waiting[id]
	if replies != nil {
		delete(c.waiting, id)
		<-c.slots
	}
	return replies
}

func (c *Client) read() {
	defer close(c.done)
	for {
		frame, err := c.conn.ReadFrame()
		if err != nil {
			return
		}
		var message incoming
		if json.Unmarshal(frame, &message) != nil {
			continue // a later host may send shapes that this version cannot read
		}
		if message.Method == "" {
			if replies := c.settle(message.ID); replies != nil {
				replies <- message
			}
			continue
		}
		c.mu.Lock()
		listeners := c.listeners
		c.mu.Unlock()
		for _, listener := range listeners {
			(*listener)(message.RawEvent)
		}
	}
}

func (m incoming) decode(method string, result any) error {
	if m.Error != nil {
		return m.Error
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(m.Result, result); err != nil {
		return fmt.Errorf("read the reply to %s: %w", method, err)
	}
	return nil
}
