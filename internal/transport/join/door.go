package join

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/transport/socket"
	"github.com/berth/berth/pkg/contract"
)

// lastReplies is how long a joiner has to read its replies when the owner leaves.
const lastReplies = 2 * time.Second

// A door is the owner's socket, and the connections that came in through it.
type door struct {
	cfg      Config
	host     Host
	listener *net.UnixListener
	closing  context.Context
	cancel   context.CancelFunc
	served   sync.WaitGroup

	mu      sync.Mutex
	joiners []string
}

func openDoor(cfg Config, c *claim, host Host) (*door, error) {
	listener, err := socket.Listen(filepath.Join(cfg.DataDir, socketDir))
	if err != nil {
		return nil, err
	}
	d := &door{cfg: cfg, host: host, listener: listener}
	d.closing, d.cancel = context.WithCancel(context.Background())
	if err := c.publish(listener.Addr().String()); err != nil {
		d.close()
		return nil, err
	}
	d.served.Go(d.accept)
	return d, nil
}

// close stops reading requests, answers those that were read, and sends every joiner away.
func (d *door) close() {
	d.cancel()
	d.listener.Close()
	socket.Remove(d.listener.Addr().String())
	d.served.Wait()
}

func (d *door) accept() {
	for {
		conn, err := d.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			d.cfg.Log.Warn("cannot accept a joiner", "error", err)
			<-time.After(slowestRetry) // such as for a file descriptor to come free
			continue
		}
		d.served.Go(func() { d.serve(conn) })
	}
}

func (d *door) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(d.closing, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(lastReplies))
	})()
	// The host closes its connection, and the socket must stay open for the goodbye.
	lines := rpc.Lines(struct{ io.Reader }{conn}, struct{ io.Writer }{conn})

	var h hello
	if send(lines, greeting{contract.ProtocolVersion, joinVersion, d.cfg.Version, os.Getpid()}) != nil {
		return
	}
	switch err := receive(lines, &h); {
	case err != nil:
	case h.Watch:
		defer d.register(h.Label)()
		for err == nil {
			if _, err = lines.ReadFrame(); err == nil {
				err = lines.WriteFrame([]byte(ping))
			}
		}
	default:
		if err := d.host.Serve(context.Background(), lines, h.peer()); err != nil && d.closing.Err() == nil {
			d.cfg.Log.Debug("a joiner's connection failed", "error", err)
		}
	}
	// A write error is for good, so this never follows a reply that was lost.
	_ = lines.WriteFrame([]byte(goodbye))
}

func (d *door) register(label string) (remove func()) {
	d.cfg.Log.Info("joined", "by", label)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.joiners = append(d.joiners, label)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		i := slices.Index(d.joiners, label)
		d.joiners = slices.Delete(d.joiners, i, i+1)
	}
}

func (d *door) others() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.joiners)
}
