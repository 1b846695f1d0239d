package contracttest

import (
	"encoding/json"
	"io"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

// A conn is the client's end of a connection. The host's lock guards it.
type conn struct {
	host                   *Host
	handshaken, subscribed bool
	unread                 [][]byte
	arrived                chan struct{}
	closed                 chan struct{}
	closing                sync.Once
}

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *contract.Error `json:"error,omitempty"`
}

func (c *conn) ReadFrame() ([]byte, error) {
	for {
		if frame := c.next(); frame != nil {
			return frame, nil
		}
		select {
		case <-c.arrived:
		case <-c.closed:
			return nil, io.EOF
		}
	}
}

func (c *conn) next() (frame []byte) {
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	if len(c.unread) > 0 {
		frame, c.unread = c.unread[0], c.unread[1:]
	}
	return frame
}

func (c *conn) WriteFrame(frame []byte) error {
	select {
	case <-c.closed:
		return io.ErrClosedPipe
	default:
	}
	var request message
	if err := json.Unmarshal(frame, &request); err != nil {
		return err
	}
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	c.host.counts[request.Method]++
	if request.ID != nil {
		go c.serve(request)
	}
	return nil
}

func (c *conn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return nil
}

func (c *conn) serve(request message) {
	reply := message{ID: request.ID}
	if !c.pass(request.Method, false) {
		return
	}
	if reply.Error = c.admit(request.Method); reply.Error == nil {
		reply.Result, reply.Error = c.host.run(request.Method, request.Params)
	}
	if c.pass(request.Method, true) {
		c.host.mu.Lock()
		defer c.host.mu.Unlock()
		c.send(reply)
	}
}

// pass waits for the holds on a method, and reports false if the connection ends first.
func (c *conn) pass(method string, replies bool) bool {
	var releases []chan struct{}
	c.host.mu.Lock()
	for held := range c.host.holds {
		if held.replies == replies && (held.method == method || held.method == "") {
			releases = append(releases, held.released)
		}
	}
	c.host.mu.Unlock()
	for _, released := range releases {
		select {
		case <-released:
		case <-c.closed:
			return false
		}
	}
	return true
}

func (c *conn) admit(method string) *contract.Error {
	h := c.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if faults := h.faults[method]; len(faults) > 0 {
		h.faults[method] = faults[1:]
		return faults[0]
	}
	if c.handshaken = c.handshaken || method == contract.AppHandshake.String(); !c.handshaken {
		return contract.CodeUnauthorized.Errorf("call app.handshake first")
	}
	c.subscribed = c.subscribed || method == contract.EventsSubscribe.String()
	return nil
}

func (c *conn) send(m message) {
	m.Version = "2.0"
	c.unread = append(c.unread, encode(m))
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func publish[P any](h *Host, event contract.Event[P], params P) {
	for _, c := range h.conns {
		if c.subscribed && !h.muted {
			c.send(message{Method: string(event), Params: encode(params)})
		}
	}
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only a test's own malformed json.RawMessage can cause it
	}
	return data
}
