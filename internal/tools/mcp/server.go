package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// relistGap is the least time between two listings of a server that keeps announcing changes.
const relistGap = 250 * time.Millisecond

var errRetired = errors.New("it was turned off, or its settings have changed")

// A server is one setup in one folder, through any number of runs.
type server struct {
	setup
	service *Service
	project contract.Group
	log     client.Log

	mu sync.Mutex
	// run is nil while the server is neither starting nor running.
	run *run
	// listing is what it last offered, or nil if it has never run.
	listing *client.Listing
	// tried is when it was last started, or zero.
	tried time.Time
	// fault is why its last run ended or its last call needs a login. cannotStart says that it never got going.
	fault       error
	cannotStart bool
	// awaited, if not nil, is closed when the listing that is on its way has come. A turn waits for it until patience ends.
	awaited  chan struct{}
	patience time.Time
	retired  bool
	login    *login
}

// A run is one process of a server, or one session with it. server.mu guards its fields.
type run struct {
	// ready is closed once conn or err is set.
	ready chan struct{}
	conn  *client.Conn
	err   error
	stop  context.CancelFunc
	users int
	idle  *time.Timer
	// stale has a value while the listing is out of date.
	stale chan struct{}
}

func (s *Service) newServer(u setup, p place) *server {
	v := &server{setup: u, service: s, project: p.project, log: client.Log{Changed: s.redraw}, retired: s.life.Err() != nil}
	stored, _ := storage.Read(s.Store, func(tx *storage.Tx) (l storedListing, err error) { // unread, it is asked for again
		l, _, err = listingTable.Get(tx, keyIn(p.project, u.name))
		return l, err
	})
	if stored.ID == u.id {
		v.listing = &stored.Listing
	}
	return v
}

// offers returns what the server can be expected to offer now.
func (v *server) offers() client.Listing {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.listing == nil || v.cannotStart {
		return client.Listing{}
	}
	return *v.listing
}

// wake starts the server in the background, if a turn cannot tell what it offers otherwise. One
// that ended while idle is left until it is called.
func (v *server) wake(p place) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tried.IsZero() || v.cannotStart && time.Since(v.tried) > v.service.retry {
		v.start(p)
	}
}

// discover is wake for a server that has never run, here or in an earlier berth.
func (v *server) discover(p place) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tried.IsZero() && v.listing == nil {
		v.start(p)
	}
}

// settle waits a little for a listing that is on its way.
func (v *server) settle(ctx context.Context) {
	v.mu.Lock()
	awaited, patience := v.awaited, v.patience
	v.mu.Unlock()
	if awaited != nil {
		select {
		case <-awaited:
		case <-ctx.Done():
		case <-time.After(time.Until(patience)):
		}
	}
}

// use calls work with a connection, for which it starts the server if need be.
func (v *server) use(ctx context.Context, p place, work func(*client.Conn) error) error {
	err := v.useOnce(ctx, p, work)
	if errors.Is(err, client.ErrExpired) {
		err = v.useOnce(ctx, p, work)
	}
	return err
}

func (v *server) useOnce(ctx context.Context, p place, work func(*client.Conn) error) error {
	v.mu.Lock()
	r := v.start(p)
	if r == nil {
		v.mu.Unlock()
		return errRetired
	}
	r.users++
	v.mu.Unlock()
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if r.users--; v.run == r {
			r.idle.Reset(v.service.idle)
		}
	}()
	select {
	case <-r.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if r.err != nil {
		return r.err
	}
	err := work(r.conn)
	if errors.Is(err, client.ErrLogin) {
		v.mu.Lock()
		v.fault = err
		v.mu.Unlock()
		v.service.redraw()
	}
	return err
}

// start returns the run, which it begins if there is none, or nil if the server is retired. It needs v.mu.
func (v *server) start(p place) *run {
	if r := v.run; v.retired || r != nil && (r.conn == nil || r.conn.Err() == nil) {
		return r
	}
	ctx, stop := context.WithCancel(v.service.life)
	r := &run{ready: make(chan struct{}), stop: stop, stale: make(chan struct{}, 1)}
	r.idle = time.AfterFunc(v.service.idle, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if r.users == 0 && v.run == r {
			v.halt()
		}
	})
	switch {
	case v.cannotStart: // it has held up a turn once already
	case v.listing == nil:
		v.expectListing(v.service.firstStart)
	default:
		v.expectListing(v.service.laterStart)
	}
	v.run, v.tried = r, time.Now()
	v.service.workers.Go(func() {
		defer r.idle.Stop()
		defer stop()
		v.serve(ctx, r, p)
	})
	v.service.redraw()
	return r
}

// expectListing needs v.mu.
func (v *server) expectListing(patience time.Duration) {
	if v.awaited == nil {
		v.awaited, v.patience = make(chan struct{}), time.Now().Add(patience)
	}
}

// halt ends the run, if there is one, and does not wait. It needs v.mu.
func (v *server) halt() {
	if v.run != nil {
		v.run.stop()
		v.run = nil
		v.listingCame()
		v.service.redraw()
	}
}

// listingCame needs v.mu.
func (v *server) listingCame() {
	if v.awaited != nil {
		close(v.awaited)
		v.awaited = nil
	}
}

func (v *server) restart(p place) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.halt()
	if v.start(p) != nil {
		v.expectListing(v.service.firstStart)
	}
}

func (v *server) retire() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.retired = true
	v.halt()
	v.service.revision.Add(1)
	if v.login != nil {
		v.login.cancel()
	}
}

// serve is a run, from its start to the end of its last process.
func (v *server) serve(ctx context.Context, r *run, p place) {
	conn, listing, err := v.connect(ctx, r, p)
	if err != nil {
		v.ended(r, err, true)
		r.err = err
		close(r.ready)
		return
	}
	defer conn.Close()
	v.mu.Lock()
	r.conn = conn
	v.mu.Unlock()
	v.listed(r, listing)
	close(r.ready)
	for stale, gap := r.stale, (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-conn.Done():
			v.ended(r, conn.Err(), false)
			return
		case <-gap:
			stale = r.stale
		case <-stale:
			if fresh, err := conn.List(ctx); err == nil {
				listing = fresh
			} else if ctx.Err() == nil {
				v.log.Printf("berth: cannot list what it offers now: %v", err)
			}
			v.listed(r, listing)
			stale, gap = nil, time.After(relistGap)
		}
	}
}

func (v *server) connect(ctx context.Context, r *run, p place) (*client.Conn, client.Listing, error) {
	s := v.service
	settings, err := s.expand(v.setup, p)
	if err != nil {
		return nil, client.Listing{}, err
	}
	return client.Connect(ctx, client.Options{
		Server: settings, Dir: p.folder, Env: shell.WithoutKeys(p.env), Version: s.Version, Log: &v.log, Logins: s.logins,
		ListChanged: func() {
			select {
			case r.stale <- struct{}{}:
				v.mu.Lock()
				defer v.mu.Unlock()
				if v.run == r {
					v.expectListing(s.laterStart)
					s.revision.Add(1)
				}
			default:
			}
		},
	})
}

// expand returns a setup's settings as they are used.
func (s *Service) expand(u setup, p place) (contract.MCPServer, error) {
	server, err := s.withPrivate(u)
	if err != nil || u.lentTo != "" {
		return server, err
	}
	peer := rpc.Peer{Env: p.env}
	var withheld error
	server, err = spec.Expand(server, func(name string) (string, bool) {
		switch {
		case name == "workspaceFolder" || name == "CLAUDE_PROJECT_DIR":
			return p.folder, true
		case name == "userHome":
			home, err := os.UserHomeDir()
			return home, err == nil
		case u.foreign && len(shell.WithoutKeys([]string{name + "="})) == 0:
			withheld = fmt.Errorf("its settings use ${%s}, and a project's server gets no provider's key: set it up in your own config.toml", name)
			return "", false
		}
		value := peer.Getenv(name)
		return value, value != "" || slices.Contains(p.env, name+"=")
	})
	if err != nil && withheld != nil {
		err = withheld
	}
	return server, err
}

// listed takes in what a run offers.
func (v *server) listed(r *run, listing client.Listing) {
	listing.Tools = slices.DeleteFunc(slices.Clone(listing.Tools), func(t client.Tool) bool {
		return slices.Contains(v.DisabledTools, t.Name) || len(v.EnabledTools) > 0 && !slices.Contains(v.EnabledTools, t.Name)
	})
	v.mu.Lock()
	if v.run != r {
		v.mu.Unlock()
		return
	}
	changed := v.cannotStart || digest(v.listing) != digest(listing)
	v.listing, v.fault, v.cannotStart = &listing, nil, false
	v.service.revision.Add(1)
	v.listingCame()
	v.mu.Unlock()
	v.service.redraw()
	if !changed {
		return
	}
	if v.service.Commands.ListChanged(); v.lentTo != "" {
		return
	}
	err := v.service.Store.Update(func(tx *storage.Tx) error {
		return listingTable.Put(tx, keyIn(v.project, v.name), storedListing{v.id, listing})
	})
	if err != nil {
		v.service.Log.Warn("what a server offers was not stored", "server", v.name, "error", err)
	}
}

// ended records why a run is over, unless it was halted.
func (v *server) ended(r *run, fault error, atStart bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.run != r || v.service.life.Err() != nil {
		return
	}
	v.log.Printf("berth: %v", fault)
	v.service.Log.Warn("a server failed", "server", v.name, "error", fault)
	v.fault, v.cannotStart, v.tried = fault, atStart, time.Now()
	v.halt()
	v.service.settingsChanged()
}

func (e entry) status() contract.MCPStatus {
	status := contract.MCPStatus{Name: e.name, Source: e.source, Target: spec.Target(e.MCPServer), State: e.barred, Problem: e.why}
	v := e.server
	if v == nil {
		return status
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.run != nil && v.run.conn == nil:
		status.State = contract.MCPStarting
	case errors.Is(v.fault, client.ErrLogin):
		status.State, status.Problem = contract.MCPNeedsLogin, v.explain(v.fault)
	case v.fault != nil:
		status.State, status.Problem = contract.MCPFailed, v.explain(v.fault)
	case v.run != nil:
		status.State = contract.MCPRunning
	default:
		status.State = contract.MCPIdle
	}
	if l := v.listing; l != nil && !v.cannotStart {
		status.Tools, status.Prompts, status.Resources = len(l.Tools), len(l.Prompts), len(l.Resources)+len(l.Templates)
	}
	status.Log = v.log.String()
	return status
}

// explain words a fault, with the way out of one that a login mends.
func (v *server) explain(fault error) string {
	if errors.Is(fault, client.ErrLogin) {
		return "it needs a login, as with berth mcp login " + v.slug
	}
	return fmt.Sprintf("%.2000v", fault)
}
