package rpc

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// A Peer is the other end of one connection. It is served once, and its fields do not
// change afterwards.
type Peer struct {
	// Label names the peer to the user and in the log, such as "berth run (pid 7)".
	Label string
	// Renderer says that no secret may be sent to it.
	Renderer bool
	// Env is the environment of the berth process that the connection came through.
	Env []string

	queue *events.Queue
}

type peerKey struct{}

// WithPeer returns a context whose calls count as made by peer.
func WithPeer(ctx context.Context, peer *Peer) context.Context {
	return context.WithValue(ctx, peerKey{}, peer)
}

// PeerOf returns the peer that made a call. Outside a call it is a peer with no
// environment and no connection.
func PeerOf(ctx context.Context) *Peer {
	if peer, ok := ctx.Value(peerKey{}).(*Peer); ok {
		return peer
	}
	return &Peer{}
}

// Getenv returns the value of a variable in the peer's environment, or "".
func (p *Peer) Getenv(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Notify sends an event to peer alone, ahead of any reply that is made afterwards.
// It never waits, and does nothing if the peer is gone.
func Notify[P any](peer *Peer, event contract.Event[P], params P) {
	if peer.queue != nil {
		events.Send(peer.queue, event, params)
	}
}
