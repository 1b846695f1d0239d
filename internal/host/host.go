// Package host joins Berth's services to one store, one event bus and one method table,
// and serves that table to any number of connections.
package host

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/engine/agent"
	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/secrets"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/setup"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/plans"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/tasks/search"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/builtin"
	"github.com/berth/berth/internal/tools/mcp"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/tools/v9"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/worktree"
	"github.com/berth/berth/pkg/contract"
)

// Config says which data folder a host opens, and how.
type Config struct {
	DataDir string
	// ConfigFile is the user's config.toml. If it is empty, only projects' files are read.
	ConfigFile string
	// Version is what app.getVersion reports. It is "dev" if empty.
	Version string
	// Log may be nil.
	Log hclog.Logger
	// Keyring lets keys go to the OS keyring. Without it they go to a file in DataDir.
	Keyring bool
	// FreeSpace, if it is not nil, replaces the measure of how many bytes the disk has left.
	FreeSpace func() int64
}

// A Host owns a data folder.
type Host struct {
	config  Config
	log     hclog.Logger
	started time.Time

	table  *rpc.Table
	bus    *events.Bus
	server *rpc.Server

	store       *storage.Store
	projects    *projects.Service
	sessions    *sessions.Service
	settings    *settings.Service
	secrets     *secrets.Store
	catalog     *catalog.Service
	attachments *attachments.Store
	permissions *permission.Service
	review      *review.Service
	builtin     *builtin.Source
	tools       *tools.Runner
	library     *setup.Library
	agent       *agent.Agent
	outside     engine.Engine
	v9          *v9.Service
	mcp         *mcp.Service
	plans       *plans.Service
	worktrees   *worktree.Service
	commands    *commands.Registry
	index       *search.Index
	transfers   archive.Transfers

	capabilities []string // each service adds its own as it is wired

	closers     []func() error
	closing     context.Context
	beginClose  context.CancelFunc
	mu          sync.Mutex // orders a new connection with beginClose
	connections sync.WaitGroup
	close       func() error
}

// Open opens the data folder, making it if need be, and recovers from a crash. If another
// process has the folder, the error wraps storage.ErrLocked.
func Open(config Config) (*Host, error) {
	var err error
	if config.DataDir, err = filepath.Abs(config.DataDir); err != nil {
		return nil, err
	}
	if config.Version == "" {
		config.Version = "dev"
	}
	if config.Log == nil {
		config.Log = hclog.NewNullLogger()
	}
	h := &Host{config: config, log: config.Log, started: time.Now(), table: &rpc.Table{}, bus: &events.Bus{}}
	h.server = &rpc.Server{Table: h.table, Bus: h.bus, Log: h.log.Named("rpc")}
	h.closing, h.beginClose = context.WithCancel(context.Background())
	h.close = sync.OnceValue(h.shutDown)
	// Each step may use the services of those before it.
	for _, wire := range []func() error{
		h.openServices, h.wireApp, h.wireSessions, h.wireSetup, h.wireSearch, h.wireTools,
		h.wireAgentChoice, h.wireLibrary, h.wireMCP, // the sources of commands, in order of priority
		h.wireWorktrees, h.wireOutside, h.wireAgent, h.wireArchive, h.wireUsage, h.wireCommands,
	} {
		if err := wire(); err != nil {
			return nil, errors.Join(err, h.Close())
		}
	}
	return h, nil
}

func (h *Host) openServices() (err error) {
	dir := h.config.DataDir
	if h.store, err = storage.Open(dir, storage.Options{Log: h.log.Named("storage"), FreeSpace: h.config.FreeSpace}); err != nil {
		return err
	}
	h.onClose(h.store.Close)
	h.projects, h.attachments = projects.New(h.store, h.bus), attachments.New(h.store)
	if h.sessions, err = sessions.Open(h.store, h.bus, h.projects, h.log.Named("sessions")); err != nil {
		return err
	}
	options := settings.Options{UserFile: h.config.ConfigFile, Busy: h.sessions.Busy, ProjectsChanged: h.projects.Publish}
	if h.settings, err = settings.Open(h.closing, h.store, h.bus, options); err != nil {
		return err
	}
	h.commands = commands.New(h.bus, h.log.Named("commands"), h.sessions.Summary)
	var keyring secrets.Keyring
	if h.config.Keyring {
		keyring = secrets.System()
	}
	h.secrets = secrets.New(dir, keyring)
	h.catalog = catalog.New(h.store, h.secrets, h.bus, h.settings.For)
	return nil
}

// Serve answers the calls on conn until its input ends, ctx ends or the host closes. It
// returns once the calls in flight are answered and conn is closed. Turns outlive it.
func (h *Host) Serve(ctx context.Context, conn contract.Conn, peer *rpc.Peer) error {
	if !h.admit() {
		return errors.Join(contract.CodeShuttingDown.Errorf("the host is shutting down"), conn.Close())
	}
	defer h.connections.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.closing, cancel)()
	return h.server.Serve(ctx, conn, peer)
}

func (h *Host) admit() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closing.Err() != nil {
		return false
	}
	h.connections.Add(1)
	return true
}

// Close ends every connection, aborts the running turns and keeps their text so far, and
// releases the data folder. It may be called more than once.
func (h *Host) Close() error { return h.close() }

// onClose adds a step to Close. Steps run last first, after the connections and the
// turns have ended.
func (h *Host) onClose(step func() error) { h.closers = append(h.closers, step) }

func (h *Host) shutDown() error {
	h.mu.Lock()
	h.beginClose()
	h.mu.Unlock()
	if h.sessions != nil {
		h.sessions.Close() // first, because a call in flight may be waiting for a turn
	}
	h.connections.Wait()
	var errs []error
	for _, step := range slices.Backward(h.closers) {
		errs = append(errs, step())
	}
	return errors.Join(errs...)
}
