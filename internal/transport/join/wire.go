package join

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/transport/socket"
	"github.com/berth/berth/pkg/contract"
)

// On the socket the owner sends a greeting and the joiner a hello, one line each. Protocol
// v9 follows. An owner that leaves in good order ends with goodbye.

// joinVersion counts the changes to this file's messages that an older berth cannot follow.
const joinVersion = 1

// goodbye promises that every request that was read has been answered. So any other was
// never started, and is safe to send to the next owner.
const goodbye = `{"goodbye":true}`

// ping asks on a watch connection whether the owner is awake, and is its answer too.
const ping = `{}`

// A greeting keeps its shape in every version, so that any two can name their difference.
type greeting struct {
	Protocol int    `json:"protocol"`
	Join     int    `json:"join"`
	Version  string `json:"version"`
	PID      int    `json:"pid"`
}

type hello struct {
	Label string `json:"label"`
	// Watch marks a process's own connection, which carries only pings.
	Watch    bool `json:"watch,omitempty"`
	Renderer bool `json:"renderer,omitempty"`
	// Env is bytes, because a variable need not be UTF-8.
	Env [][]byte `json:"env,omitempty"`
}

func helloFrom(peer *rpc.Peer) hello {
	h := hello{Label: peer.Label, Renderer: peer.Renderer}
	for _, entry := range peer.Env {
		h.Env = append(h.Env, []byte(entry))
	}
	return h
}

func (h hello) peer() *rpc.Peer {
	peer := &rpc.Peer{Label: h.Label, Renderer: h.Renderer}
	for _, entry := range h.Env {
		peer.Env = append(peer.Env, string(entry))
	}
	return peer
}

// errNoOwner says that no owner answered this time, as happens during a hand-over.
var errNoOwner = errors.New("no owner answered")

// An ownerConn is a joiner's connection to the owner.
type ownerConn struct {
	contract.Conn
	socket *net.UnixConn
}

// dial connects to the owner. It waits for its greeting for as long as ctx lasts.
func dial(ctx context.Context, cfg Config, h hello) (*ownerConn, error) {
	path := readRecord(cfg.DataDir).Socket
	if path == "" {
		return nil, errNoOwner
	}
	conn, err := socket.Dial(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoOwner, err)
	}
	l := &ownerConn{rpc.Lines(wholeLines{conn}, conn), conn}
	defer context.AfterFunc(ctx, func() { l.Close() })()

	var g greeting
	if err = receive(l, &g); err != nil {
		err = errNoOwner
	} else if g.Protocol != contract.ProtocolVersion || g.Join != joinVersion {
		err = fmt.Errorf("berth %s (pid %d) has the data folder, and this berth %s cannot join it: "+
			"quit that one and start again, or use another --data-dir", g.Version, g.PID, cfg.Version)
	} else if send(l, h) != nil {
		err = errNoOwner
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// wholeLines keeps the half line of a process that was killed from passing for a last frame.
type wholeLines struct{ io.Reader }

func (w wholeLines) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func send(conn contract.Conn, v any) error {
	frame, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return conn.WriteFrame(frame)
}

func receive(conn contract.Conn, v any) error {
	frame, err := conn.ReadFrame()
	if err != nil {
		return err
	}
	return json.Unmarshal(frame, v)
}
