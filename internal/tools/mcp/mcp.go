// Package mcp brings the user's MCP servers into Berth: their tools as a source of tools, their
// prompts as /commands, their resources as @-mentions, and /mcp.
//
// Nothing is read or started at launch. A server runs once for each working folder, from the
// first need until it has been idle for a while. What it last offered is stored, so that it can
// be listed without being started.
package mcp

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// An Asker puts a question to the user, and waits for the answer.
type Asker interface {
	Ask(context.Context, permission.Question) (contract.DialogAnswer, error)
}

// Options are what the service uses.
type Options struct {
	Store    *storage.Store
	Secrets  client.Secrets
	Settings *settings.Service
	Commands *commands.Registry
	Sessions tools.Sessions
	Asker    Asker
	// Attachments stores the resources that a prompt mentions.
	Attachments tools.Attachments
	Log         hclog.Logger
	Version     string
}

// timings are how long things are waited for.
type timings struct {
	// firstStart is how long a turn waits for a server that has never run. For one that has, it
	// waits only laterStart, and then goes on with what the server offered last time.
	firstStart, laterStart time.Duration
	// retry is how long a server that failed to start is left alone by turns.
	retry time.Duration
	// idle is how long a server runs unused.
	idle time.Duration
}

// A Service runs the servers of one host.
type Service struct {
	Options
	timings
	logins *client.Logins

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	// revision grows whenever some task's tools may have changed.
	revision atomic.Uint64
	// redrawing is set while a redraw of /mcp is due.
	redrawing atomic.Bool

	mu      sync.Mutex
	servers map[serverKey]*server
	loans   map[string]loan // by task
}

type serverKey struct {
	project      contract.Group
	folder, name string
	// task is set for a server that is lent to one.
	task string
}

// New returns a service, and adds its keys, its trust requests and its commands to the host's.
func New(o Options) *Service {
	s := &Service{
		Options: o, logins: client.NewLogins(o.Secrets), servers: map[serverKey]*server{}, loans: map[string]loan{},
		timings: timings{firstStart: 5 * time.Second, laterStart: 500 * time.Millisecond, retry: time.Minute, idle: 15 * time.Minute},
	}
	s.life, s.end = context.WithCancel(context.Background())
	o.Settings.Declare(spec.Section{})
	o.Settings.AddTrustSource(s.trustRequests)
	o.Commands.Add(s.command())
	o.Commands.AddSource(s.prompts)
	return s
}

// Close ends every server, and waits for its processes.
func (s *Service) Close() error {
	s.end()
	s.mu.Lock()
	s.retireWhere(func(serverKey, *server) bool { return true })
	s.mu.Unlock()
	s.workers.Wait()
	return nil
}

// A place is where servers are wanted, and by whom.
type place struct {
	project contract.Group
	// folder is where they run.
	folder string
	env    []string
	// task is empty where there is none.
	task string
}

func placeOf(task tools.Task) place {
	return place{task.Session.Group, task.Session.WorkingFolder(), task.Env, task.Session.ID}
}

// placeAt is the place of a call from a client. With no project, servers run in the user's home.
func placeAt(ctx context.Context, project contract.Group) place {
	home, _ := os.UserHomeDir()
	return place{project, cmp.Or(string(project), home), rpc.PeerOf(ctx).Env, ""}
}

func (s *Service) placeIn(ctx context.Context, scope contract.CommandScope) place {
	p := placeAt(ctx, contract.GroupOf(scope.ProjectPath))
	if scope.SessionID != "" {
		if session, err := s.Sessions.Summary(scope.SessionID); err == nil {
			p.project, p.folder, p.task = session.Group, cmp.Or(session.WorkingFolder(), p.folder), session.ID
		}
	}
	return p
}

// An entry is a server as it is set up just now.
type entry struct {
	setup
	// server is nil unless it may run.
	server *server
}

// entries reads the settings afresh, and retires the servers that they no longer allow.
func (s *Service) entries(p place) (entries []entry) {
	setups := s.setups(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retireWhere(func(key serverKey, old *server) bool {
		return key.folder == p.folder && key.project == p.project && (key.task == "" || key.task == p.task) &&
			!slices.ContainsFunc(setups, func(u setup) bool { return u.barred == "" && u.id == old.id })
	})
	for _, u := range setups {
		e, key := entry{setup: u}, serverKey{p.project, p.folder, u.name, u.lentTo}
		if u.barred == "" {
			if s.servers[key] == nil {
				s.servers[key] = s.newServer(u, p)
			}
			e.server = s.servers[key]
		}
		entries = append(entries, e)
	}
	return entries
}

// retireWhere needs s.mu.
func (s *Service) retireWhere(matches func(serverKey, *server) bool) {
	for key, old := range s.servers {
		if matches(key, old) {
			delete(s.servers, key)
			old.retire()
		}
	}
}

// usable returns the entries that may run.
func usable(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.server == nil })
}

// find returns the entry with this name.
func (s *Service) find(p place, name string) (entry, error) {
	for _, e := range s.entries(p) {
		if e.name == name || e.slug == name {
			return e, nil
		}
	}
	return entry{}, contract.CodeNotFound.Errorf("there is no MCP server %.100q here: berth mcp list names them", name)
}

// Revision implements [tools.Changing].
func (s *Service) Revision() uint64 { return s.revision.Load() }

// redraw refreshes /mcp, a few times a second at most.
func (s *Service) redraw() {
	if s.redrawing.CompareAndSwap(false, true) {
		time.AfterFunc(200*time.Millisecond, func() {
			s.redrawing.Store(false)
			s.Commands.DialogChanged(commandName, "")
		})
	}
}
