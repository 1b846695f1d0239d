// Package events carries the host's events to its connections.
//
// An event is encoded once, and is in every listener's [Queue] by the time the call
// that sent it returns, so it precedes any reply made afterwards. Sending never waits for
// a reader: one that falls behind loses its events and gets host.resync instead.
package events

import (
	"sync"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A Bus is the set of handshaken connections. The zero value is ready to use.
type Bus struct {
	mu     sync.RWMutex
	queues map[*Queue]bool // whether each has subscribed
}

// Join makes q receive what is announced.
func (b *Bus) Join(q *Queue) { b.add(q, false) }

// Subscribe makes q receive what is published, too.
func (b *Bus) Subscribe(q *Queue) { b.add(q, true) }

func (b *Bus) add(q *Queue, subscribe bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queues == nil {
		b.queues = map[*Queue]bool{}
	}
	b.queues[q] = b.queues[q] || subscribe
}

// Leave undoes Join and Subscribe.
func (b *Bus) Leave(q *Queue) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.queues, q)
}

// Publish sends an event to the connections that called events.subscribe.
func Publish[P any](b *Bus, event contract.Event[P], params P) {
	b.send(string(event), params, false)
}

// Announce sends an event to every handshaken connection, as v9 does with
// permissions.request and plans.changed.
func Announce[P any](b *Bus, event contract.Event[P], params P) {
	b.send(string(event), params, true)
}

// Send sends an event to one connection.
func Send[P any](q *Queue, event contract.Event[P], params P) {
	q.event(encode(string(event), params))
}

func (b *Bus) send(method string, params any, everyone bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	var frame []byte
	for q, subscribed := range b.queues {
		if !subscribed && !everyone {
			continue
		}
		if frame == nil {
			frame = encode(method, params)
		}
		q.event(frame)
	}
}

// encode returns the frame of an event. One that cannot be encoded is an event lost,
// which is what host.resync says.
func encode(method string, params any) []byte {
	frame, err := plainjson.Append(nil, struct {
		Version string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", method, params})
	if err != nil {
		return []byte(resyncFrame)
	}
	return frame
}
