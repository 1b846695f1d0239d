package join

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

// maxUnsent is how many frames a relay holds for an owner that takes none. A client that
// keeps to the protocol's limits never gets there, so its last messages are always read.
const maxUnsent = 4 * contract.MaxInFlight

// A relayedClient is one client of a joiner, whose calls outlive each owner's connection.
type relayedClient struct {
	client contract.Conn

	// handshaken and subscribed are what the client has been granted, for the next owner.
	handshaken, subscribed bool

	mu      sync.Mutex
	changed *sync.Cond
	unsent  []*call
	sent    []*call // and not answered
	eof     bool    // the client has no more to send
	stopped bool
}

// relay carries frames between client and one owner after another. See [Node.Serve].
func relay(ctx context.Context, client contract.Conn, dial func(context.Context) (*ownerConn, error)) error {
	r := &relayedClient{client: client}
	r.changed = sync.NewCond(&r.mu)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer client.Close()
	context.AfterFunc(ctx, func() {
		r.update(func() { r.stopped = true })
		client.Close()
	})
	go func() {
		if err := r.readClient(); err != nil {
			cancel(err)
		}
	}()

	for {
		owner, err := dial(ctx)
		if err != nil {
			return err
		}
		orderly, err := r.exchange(ctx, owner)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			err = r.requeue(orderly)
		}
		// Like a host, a relay takes a client that cannot be written to for gone.
		if err != nil || r.finished() {
			return nil
		}
	}
}

func (r *relayedClient) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.changed.Broadcast()
}

func (r *relayedClient) finished() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.eof && len(r.unsent) == 0
}

func (r *relayedClient) readClient() error {
	for stopped := false; !stopped; {
		frame, err := r.client.ReadFrame()
		if errors.Is(err, io.EOF) {
			r.update(func() { r.eof = true })
			break
		}
		if err != nil {
			return err
		}
		c := newCall(frame)
		r.update(func() {
			for len(r.unsent) >= maxUnsent && !r.stopped {
				r.changed.Wait()
			}
			r.unsent, stopped = append(r.unsent, c), r.stopped
		})
	}
	return nil
}

// exchange relays until this owner's connection ends, and reports whether it said goodbye.
// Its error is a failure to write to the client.
func (r *relayedClient) exchange(ctx context.Context, owner *ownerConn) (orderly bool, err error) {
	defer owner.Close()
	defer context.AfterFunc(ctx, func() { owner.Close() })()

	if r.handshaken {
		// The host runs these two before it reads on, so whatever the client loads after
		// the resync is covered by the new subscription.
		_ = owner.WriteFrame(ownCall(contract.AppHandshake, fmt.Sprintf(`{"protocolVersion":%d}`, contract.ProtocolVersion)))
		if r.subscribed {
			_ = owner.WriteFrame(ownCall(contract.EventsSubscribe, "{}"))
		}
		if err := r.client.WriteFrame(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{}}`, contract.HostResync)); err != nil {
			return false, err
		}
	}

	var lost bool
	var writer sync.WaitGroup
	writer.Go(func() { r.writeOwner(owner, &lost) })
	defer func() {
		r.update(func() { lost = true })
		owner.Close()
		writer.Wait()
	}()
	return r.readOwner(owner)
}

// writeOwner sends the client's frames until lost, which r.mu guards, is set.
func (r *relayedClient) writeOwner(owner *ownerConn, lost *bool) {
	for {
		var next *call
		r.update(func() {
			for len(r.unsent) == 0 && !r.eof && !*lost {
				r.changed.Wait()
			}
			if len(r.unsent) == 0 || *lost {
				return
			}
			next = r.unsent[0]
			r.unsent = slices.Delete(r.unsent, 0, 1)
			if next.id != nil {
				r.sent = append(r.sent, next)
			}
		})
		if next == nil {
			_ = owner.socket.CloseWrite()
			return
		}
		if owner.WriteFrame(next.frame) != nil {
			r.update(func() { next.undelivered = true })
			return
		}
	}
}

func (r *relayedClient) readOwner(owner *ownerConn) (orderly bool, err error) {
	for {
		frame, err := owner.ReadFrame()
		if err != nil || string(frame) == goodbye {
			return err == nil, nil
		}
		if id := replyID(frame); id == ownID {
			continue
		} else if id != nil {
			r.answered(id, frame)
		}
		if err := r.client.WriteFrame(frame); err != nil {
			return false, err
		}
	}
}

// answered forgets the call that reply answers, and notes what it granted.
func (r *relayedClient) answered(id any, reply []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.sent, func(c *call) bool { return c.id == id })
	if i < 0 {
		return
	}
	switch r.sent[i].method {
	case string(contract.AppHandshake):
		r.handshaken = r.handshaken || succeeded(reply)
	case string(contract.EventsSubscribe):
		r.subscribed = r.subscribed || succeeded(reply)
	}
	r.sent = slices.Delete(r.sent, i, i+1)
}

// requeue queues again the calls that the last owner left unanswered, and fails those that
// it may have carried out and that must not happen twice.
func (r *relayedClient) requeue(orderly bool) error {
	var again, failed []*call
	r.update(func() {
		for _, c := range r.sent {
			if orderly || c.undelivered || c.repeatable() {
				c.undelivered = false
				again = append(again, c)
			} else {
				failed = append(failed, c)
			}
		}
		r.sent, r.unsent = nil, append(again, r.unsent...)
	})
	for _, c := range failed {
		if err := r.client.WriteFrame(c.hostChangedReply()); err != nil {
			return err
		}
	}
	return nil
}
