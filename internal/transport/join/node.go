// Package join lets any number of berth processes share one data folder.
//
// The first to take the folder's lock is the owner: it opens the host, and listens on a
// private socket. Every other relays its clients there. When the owner goes, they race for
// the lock again, and their clients see no more of that than a host.resync.
package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/kit/pin"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultPatience = 10 * time.Second
	slowestRetry    = 50 * time.Millisecond
)

// A Host is what the owner runs.
type Host interface {
	// Serve answers every request that it reads from conn, until the input or ctx ends.
	Serve(ctx context.Context, conn contract.Conn, peer *rpc.Peer) error
	Close() error
}

// A Config describes this process.
type Config struct {
	// DataDir is an absolute path to a folder that exists.
	DataDir string
	// Label names this process to the others' users, such as "berth run (pid 7)".
	Label   string
	Version string
	Log     hclog.Logger
	// Open is called, at most once, when this process becomes the owner.
	Open func() (Host, error)
	// Patience is how long [Open] waits for an owner that does not answer. It defaults to 10 s.
	Patience time.Duration
	// Waiting, if set, is told the owner's label after a fifth of that, and whenever it freezes later.
	Waiting func(owner string)
}

// A Node is this process's place among those that share a data folder.
type Node struct {
	cfg    Config
	owner  atomic.Pointer[ownership]
	owned  chan struct{}
	silent atomic.Bool // the owner has not answered a ping

	// folder is the lock file as this process first saw it. A joiner does not follow its path
	// to another data folder.
	folder *pin.Pin

	member    context.Context // ends on Retire, or with the cause of a failed take-over
	end       context.CancelCauseFunc
	withdrawn chan struct{} // closed once this process can no longer become the owner
}

type ownership struct {
	lock     *ownerLock
	host     Host
	listener *listener
}

var errRetired = errors.New("berth is exiting")

// Open makes this process the owner, or joins the one that is.
func Open(ctx context.Context, cfg Config) (*Node, error) {
	cfg.Patience = cmp.Or(cfg.Patience, defaultPatience)
	n := &Node{cfg: cfg, owned: make(chan struct{}), withdrawn: make(chan struct{})}
	defer time.AfterFunc(cfg.Patience/5, n.waiting).Stop()
	ctx, cancel := context.WithTimeout(ctx, cfg.Patience)
	defer cancel()
	watch, err := n.elect(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = unanswered(readRecord(cfg.DataDir))
	}
	if err != nil {
		return nil, err
	}
	n.folder, _ = pin.Open(filepath.Join(cfg.DataDir, lockFile)) // a read-only folder may have none
	n.member, n.end = context.WithCancelCause(context.Background())
	go n.follow(watch)
	return n, nil
}

func unanswered(owner record) error {
	if owner.Socket == "" {
		return fmt.Errorf("%s has the data folder, and is not ready to share it: try again when it has finished", owner)
	}
	return fmt.Errorf("%s has the data folder, and does not answer: if it is suspended, resume it (fg, or kill -CONT %d); or else end it",
		owner, owner.PID)
}

// elect returns a connection that ends with the owner, or nil if that is this process.
func (n *Node) elect(ctx context.Context) (*ownerConn, error) {
	return retry(ctx, func() (*ownerConn, error) {
		if err := n.checkFolder(); err != nil {
			return nil, err
		}
		lock, err := tryLock(n.cfg.DataDir, n.cfg.Label)
		if err != nil {
			return nil, err
		}
		if lock != nil {
			return nil, n.own(lock)
		}
		return dial(ctx, n.cfg, hello{Label: n.cfg.Label, Watch: true})
	})
}

func (n *Node) checkFolder() error {
	if n.folder.Displaced() {
		return fmt.Errorf("the data folder was removed, moved or replaced: start berth again, with --data-dir if %s has moved", n.cfg.DataDir)
	}
	return nil
}

// retry repeats attempt for as long as no owner answers.
func retry(ctx context.Context, attempt func() (*ownerConn, error)) (*ownerConn, error) {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, slowestRetry) {
		if l, err := attempt(); !errors.Is(err, errNoOwner) {
			return l, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

func (n *Node) own(lock *ownerLock) error {
	host, err := n.cfg.Open()
	if err != nil {
		return errors.Join(err, lock.release())
	}
	l, err := listen(n.cfg, lock, host)
	if takesOver := n.member != nil; err != nil && takesOver {
		// Its own clients are relayed, and could not reach the host.
		return errors.Join(err, host.Close(), lock.release())
	} else if err != nil {
		n.cfg.Log.Warn("no other berth can join this one", "error", err) // as when every disk is full
	}
	n.owner.Store(&ownership{lock, host, l})
	close(n.owned)
	n.cfg.Log.Info("owns the data folder")
	return nil
}

// follow stands for election each time that an owner goes, until it wins or retires.
func (n *Node) follow(watch *ownerConn) {
	defer close(n.withdrawn)
	for watch != nil {
		n.watch(watch)
		var err error
		if watch, err = n.elect(n.member); err != nil {
			n.end(fmt.Errorf("cannot carry on after the data folder's owner left: %w", err))
		}
	}
}

// watch returns when the owner goes, and meanwhile notices if it freezes.
func (n *Node) watch(owner *ownerConn) {
	defer owner.Close()
	defer context.AfterFunc(n.member, func() { owner.Close() })()
	defer n.silent.Store(false)
	for pinged := false; ; {
		_ = owner.socket.SetReadDeadline(time.Now().Add(n.cfg.Patience / 5))
		frame, err := owner.ReadFrame()
		switch {
		case err == nil && string(frame) == ping:
			pinged = false
			n.silent.Store(false)
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return
		case !pinged:
			pinged = owner.WriteFrame([]byte(ping)) == nil
		case !n.silent.Swap(true):
			n.waiting()
		}
	}
}

func (n *Node) waiting() {
	if owner := readRecord(n.cfg.DataDir); n.cfg.Waiting != nil && owner.Label != n.cfg.Label {
		n.cfg.Waiting(owner.String())
	}
}

// Unanswered returns an error that names the owner, if it has stopped answering.
func (n *Node) Unanswered() error {
	if n.silent.Load() {
		return unanswered(readRecord(n.cfg.DataDir))
	}
	return nil
}

// Serve connects a client to the host, wherever that is now or later, until the client's
// input ends and it has had its replies, or until ctx ends. It closes conn.
func (n *Node) Serve(ctx context.Context, conn contract.Conn, peer *rpc.Peer) error {
	if o := n.owner.Load(); o != nil {
		return o.host.Serve(ctx, conn, peer)
	}
	// Should this process take over, the relay dials its socket like any other owner's.
	relaying, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(n.member, func() { cancel(n.Err()) })()
	err := relay(relaying, conn, func(ctx context.Context) (*ownerConn, error) {
		return retry(ctx, func() (*ownerConn, error) {
			if err := n.checkFolder(); err != nil {
				return nil, err
			}
			return dial(ctx, n.cfg, helloFrom(peer))
		})
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Owner returns the label of the process that has the data folder.
func (n *Node) Owner() string { return readRecord(n.cfg.DataDir).String() }

// Owned is closed once this process is the owner.
func (n *Node) Owned() <-chan struct{} { return n.owned }

// Joiners returns the labels of the processes that depend on this one.
func (n *Node) Joiners() []string {
	if o := n.owner.Load(); o != nil {
		return o.listener.joined()
	}
	return nil
}

// Done is closed if this process could neither take over nor join the next owner.
func (n *Node) Done() <-chan struct{} { return n.member.Done() }

// Err says why Done is closed.
func (n *Node) Err() error { return context.Cause(n.member) }

// Retire ends the relays, and the chance of taking over. An owner goes on serving the others.
func (n *Node) Retire() {
	n.end(errRetired)
	<-n.withdrawn
}

// Release retires, and hands the data folder over if this process owns it.
//
// A joiner may start a turn at the last instant. So busy is asked once no more requests can
// arrive; if it says true, the joiners are let in again and Release returns false.
func (n *Node) Release(busy func() bool) (released bool, err error) {
	n.Retire()
	o := n.owner.Load()
	if o == nil {
		n.folder.Close()
		return true, nil
	}
	o.listener.close()
	if busy() {
		var l *listener
		if l, err = listen(n.cfg, o.lock, o.host); err == nil {
			n.owner.Store(&ownership{o.lock, o.host, l})
			return false, nil
		}
	}
	n.owner.Store(nil)
	n.folder.Close()
	return true, errors.Join(err, o.host.Close(), o.lock.release())
}
