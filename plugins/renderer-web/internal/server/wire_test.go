package server

import (
	"net"
	"sync"
	"sync/atomic"
)

// A wire lies between a site and its tabs. A test can stop either direction, or cut it.
type wire struct {
	net.Listener
	toServer, toPage gate

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// A gate lets bytes through unless it is shut.
type gate struct {
	lock    sync.RWMutex
	waiting atomic.Int32
}

func (g *gate) shut() (open func()) {
	g.lock.Lock()
	return sync.OnceFunc(g.lock.Unlock)
}

func (g *gate) pass() {
	g.waiting.Add(1)
	defer g.waiting.Add(-1)
	g.lock.RLock()
	defer g.lock.RUnlock()
}

// cut breaks every connection, and each new one until mend is called.
func (w *wire) cut() (mend func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		conn.Close()
	}
	wasDown := w.down
	w.conns, w.down = nil, true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.down = wasDown
	}
}

func (w *wire) Accept() (net.Conn, error) {
	conn, err := w.Listener.Accept()
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conns = append(w.conns, conn); w.down {
		conn.Close()
	}
	return gatedConn{conn, w}, nil
}

type gatedConn struct {
	net.Conn
	wire *wire
}

func (c gatedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.wire.toServer.pass()
	}
	return n, err
}

func (c gatedConn) Write(p []byte) (int, error) {
	c.wire.toPage.pass()
	return c.Conn.Write(p)
}
