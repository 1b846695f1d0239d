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

// replyGrace is how long a joiner has to read its replies when the owner leaves.
const replyGrace = 2 * time.Second

// A listener is the owner's socket, and the joiners that are connected to it. A nil listener
// is that of an owner that cannot be joined.
type listener struct {
	cfg     Config
	lock    *ownerLock
	host    Host
	socket  *net.UnixListener
	closing context.Context
	cancel  context.CancelFunc
	served  sync.WaitGroup

	mu      sync.Mutex
	joiners []string
}

func listen(cfg Config, lock *ownerLock, host Host) (*listener, error) {
	unix, err := socket.Listen(filepath.Join(cfg.DataDir, socketDir))
	if err != nil {
		return nil, err
	}
	unix.SetUnlinkOnClose(false) // close decides
	l := &listener{cfg: cfg, lock: lock, host: host, socket: unix}
	l.closing, l.cancel = context.WithCancel(context.Background())
	if err := lock.publish(unix.Addr().String()); err != nil {
		l.close()
		return nil, err
	}
	l.served.Go(l.accept)
	return l, nil
}

// close stops reading requests, answers those that were read, and disconnects every joiner.
func (l *listener) close() {
	if l == nil {
		return
	}
	l.cancel()
	l.socket.Close()
	// In a data folder that was replaced, the path may be the socket of another owner.
	if path := l.socket.Addr().String(); !l.lock.file.Displaced() || filepath.Dir(path) != filepath.Join(l.cfg.DataDir, socketDir) {
		socket.Remove(path)
	}
	l.served.Wait()
}

func (l *listener) accept() {
	for {
		conn, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			l.cfg.Log.Warn("cannot accept a joiner", "error", err)
			<-time.After(slowestRetry) // such as for a file descriptor to come free
			continue
		}
		l.served.Go(func() { l.serve(conn) })
	}
}

func (l *listener) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(l.closing, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(replyGrace))
	})()
	// The host closes its connection, and the socket must stay open for the goodbye.
	lines := rpc.Lines(struct{ io.Reader }{conn}, struct{ io.Writer }{conn})

	var h hello
	if send(lines, greeting{contract.ProtocolVersion, joinVersion, l.cfg.Version, os.Getpid()}) != nil {
		return
	}
	switch err := receive(lines, &h); {
	case err != nil:
	case h.Watch:
		defer l.register(h.Label)()
		for err == nil {
			if _, err = lines.ReadFrame(); err == nil {
				err = lines.WriteFrame([]byte(ping))
			}
		}
	default:
		if err := l.host.Serve(context.Background(), lines, h.peer()); err != nil && l.closing.Err() == nil {
			l.cfg.Log.Debug("a joiner's connection failed", "error", err)
		}
	}
	// A write error is for good, so this never follows a reply that was lost.
	_ = lines.WriteFrame([]byte(goodbye))
}

func (l *listener) register(label string) (remove func()) {
	l.cfg.Log.Info("joined", "by", label)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.joiners = append(l.joiners, label)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		i := slices.Index(l.joiners, label)
		l.joiners = slices.Delete(l.joiners, i, i+1)
	}
}

func (l *listener) joined() []string {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.joiners)
}
