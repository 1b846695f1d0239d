package events

import (
	"slices"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

// A reader has fallen behind when its unsent events pass either of these.
const (
	MaxQueued      = 4096
	MaxQueuedBytes = 16 << 20
)

const resyncFrame = `{"jsonrpc":"2.0","method":"` + string(contract.HostResync) + `","params":{}}`

// A Queue holds the frames that one connection has yet to write, in the order they were
// added. Adding never waits. Replies are always kept; events are bounded.
type Queue struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []item
	events  int  // how many items are events
	bytes   int  // and their size
	behind  bool // a host.resync is queued, which stands for every event until it leaves
	closed  bool
}

type item struct {
	frame []byte
	// leave is called as the frame leaves the queue. It is nil for an event.
	leave func()
}

// NewQueue returns an empty queue.
func NewQueue() *Queue {
	q := &Queue{}
	q.changed.L = &q.mu
	return q
}

// Reply adds a frame that is never dropped, and calls leave just before it is written.
// The caller bounds how many it has waiting.
func (q *Queue) Reply(frame []byte, leave func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(item{frame, leave})
}

// event adds a frame. If there is no room, one host.resync replaces all the events.
func (q *Queue) event(frame []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed || q.behind:
	case len(frame) > contract.MaxFrame, q.events >= MaxQueued, q.bytes >= MaxQueuedBytes:
		q.items = slices.DeleteFunc(q.items, func(it item) bool { return it.leave == nil })
		q.events, q.bytes, q.behind = 0, 0, true
		q.add(item{[]byte(resyncFrame), q.caughtUp})
	default:
		q.events++
		q.bytes += len(frame)
		q.add(item{frame: frame})
	}
}

func (q *Queue) add(it item) {
	q.items = append(q.items, it)
	q.changed.Signal()
}

func (q *Queue) caughtUp() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.behind = false
}

// Next waits for the next frame. It reports false once the queue is closed and empty.
func (q *Queue) Next() ([]byte, bool) {
	it, ok := q.take()
	if it.leave != nil {
		it.leave()
	}
	return it.frame, ok
}

func (q *Queue) take() (item, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		if q.closed {
			return item{}, false
		}
		q.changed.Wait()
	}
	it := q.items[0]
	q.items[0] = item{}
	q.items = q.items[1:]
	if it.leave == nil {
		q.events--
		q.bytes -= len(it.frame)
	}
	return it, true
}

// Close turns away further events. What is queued can still be taken.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}
