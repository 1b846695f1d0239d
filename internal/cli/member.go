package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/join"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A member is this process as one of those that share the data folder. It must leave.
type member struct {
	app  *app
	node *join.Node
	// host is set once this process is the owner.
	host           atomic.Pointer[host.Host]
	unguardSuspend func()
	stopWatching   func()
	// quit is set once the member has begun to quit.
	quit *quitting
}

// withClient calls use with a client that has made its handshake, and then hands the data
// folder over, if this process came to own it.
func (a *app) withClient(ctx context.Context, use func(*contract.Client) error) error {
	m, err := a.enter(ctx)
	if err != nil {
		return err
	}
	err = m.withClient(ctx, use)
	left := m.leave(false)
	if errors.Is(left, storage.ErrDisplaced) {
		return left // whatever else failed, failed for that reason
	}
	return errors.Join(err, left)
}

// exclusively calls work while no other berth has the data folder or can open it. If one
// has it, the error wraps [join.ErrInUse] and names that process.
func (a *app) exclusively(work func() error) error {
	if err := a.makeDataDir(); err != nil {
		return err
	}
	release, err := join.Exclusive(a.dataDir, a.label)
	if err != nil {
		return err
	}
	return errors.Join(work(), release())
}

// enter opens the store, or joins the process that has it open.
func (a *app) enter(ctx context.Context) (*member, error) {
	if err := a.makeDataDir(); err != nil {
		return nil, err
	}
	m := &member{app: a}
	var err error
	m.node, err = join.Open(ctx, join.Config{
		DataDir: a.dataDir,
		Label:   a.label,
		Version: a.version,
		Log:     a.log.Named("join"),
		Open:    m.openHost,
		Waiting: func(owner string) { a.interject("waiting for %s, which has the data folder", owner) },
	})
	if err != nil {
		return nil, err
	}
	watching, stop := context.WithCancel(context.Background())
	m.stopWatching = stop
	go m.watchFolder(watching)
	m.unguardSuspend = terminal.GuardSuspend(func() bool {
		err := m.maySuspend()
		if err != nil {
			a.interject("%v", err)
		}
		return err == nil
	})
	return m, nil
}

// watchFolder ends the command if the store that it owns is removed, moved or replaced.
func (m *member) watchFolder(ctx context.Context) {
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if err := m.displaced(); err != nil {
			m.app.log.SetLevel(hclog.Off) // the log's path leads into what took the folder's place
			m.app.signals.abort(err)
			return
		}
	}
}

// displaced returns an error if this process owns a store that is no longer in the data folder.
func (m *member) displaced() error {
	if h := m.host.Load(); h != nil {
		return h.CheckPlace()
	}
	return nil
}

func (a *app) hostConfig() host.Config {
	return host.Config{DataDir: a.dataDir, Version: a.version, Log: a.log, Keyring: true, ConfigFile: userConfigFile()}
}

func (m *member) openHost() (join.Host, error) {
	config := m.app.hostConfig()
	h, err := host.Open(config)
	// A process that was killed lets go of its locks one by one.
	for limit := time.Now().Add(2 * time.Second); errors.Is(err, storage.ErrLocked) && time.Now().Before(limit); {
		<-time.After(5 * time.Millisecond)
		h, err = host.Open(config)
	}
	if err != nil {
		return nil, err
	}
	m.host.Store(h)
	paceCollections()
	return h, nil
}

// serve connects a client of this process to the host. See [join.Node.Serve].
func (m *member) serve(ctx context.Context, conn contract.Conn, renderer bool) error {
	return m.node.Serve(ctx, conn, &rpc.Peer{Label: m.app.label, Renderer: renderer, Env: os.Environ()})
}

func (m *member) withClient(ctx context.Context, use func(*contract.Client) error) error {
	near, far := net.Pipe()
	// The connection outlasts ctx, so that use can tidy up after Ctrl+C.
	serving, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	served := make(chan error, 1)
	go func() { served <- m.serve(serving, rpc.Lines(far, far), false) }()

	client := contract.NewClient(rpc.Lines(near, near))
	_, err := contract.AppHandshake.Call(ctx, client, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	if err == nil {
		err = use(client)
	}
	hangUp()
	client.Close()
	if cause := <-served; cause != nil && errors.Is(err, contract.ErrClosed) {
		return cause
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	if ownerIsOlder(err) {
		return ownerLacks("this command")
	}
	return err
}

// turns lists the turns that run in this process, with a channel that is closed when they change.
func (m *member) turns() ([]host.Turn, <-chan struct{}) {
	if h := m.host.Load(); h != nil {
		return h.Turns()
	}
	return nil, nil
}

// maySuspend says why Ctrl+Z, which would freeze the host too, is declined.
func (m *member) maySuspend() error {
	err := terminal.CanSuspend()
	if turns, _ := m.turns(); len(turns) > 0 {
		err = errors.New("that would freeze the running turns")
	} else if joiners := m.node.Joiners(); len(joiners) > 0 {
		err = fmt.Errorf("that would freeze %s", strings.Join(joiners, ", "))
	}
	if err != nil {
		return fmt.Errorf("not suspended: %w", err)
	}
	return nil
}
