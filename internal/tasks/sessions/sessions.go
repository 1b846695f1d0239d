// Package sessions keeps tasks: their summaries, transcripts, drafts and turns, and the
// live state around a turn. The wire's session.* methods and the built-in agent both
// work through it.
//
// Each change is committed and reported under its session's lock, so events come in the
// order of the changes, and a read sees a transcript and its live state at one instant.
package sessions

import (
	"path/filepath"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// ErrClosed is the cause of a turn's end when the host shuts down.
var ErrClosed error = contract.CodeShuttingDown.Errorf("the host is shutting down")

// A Service is the sessions of one store. It is safe for concurrent use, except that
// hooks are added before it is served. An unknown session is NOT_FOUND.
type Service struct {
	// Price prices the tokens that [Service.CountStored] finds. If it is nil, no price is known.
	Price Pricer

	store    *storage.Store
	bus      *events.Bus
	projects *projects.Service
	log      hclog.Logger
	closing  chan struct{}

	onDelete  []func(id string)
	onStop    []func(id string)
	onModes   []func(id string)
	onTurnEnd []func(Ended)
	blockers  []func(id string) bool

	// instant orders changes of status with lists, so that a version always names one summary.
	instant sync.Mutex

	tasks keyed.Locks[*task] // of the sessions in use; never locked while mu is held

	mu           sync.Mutex
	seqs         map[string]int64  // the last event of each session that is not in use
	statuses     map[string]status // of the sessions that have been busy in this run
	turns        []*Turn           // oldest first, until their end has been dealt with
	turnsChanged chan struct{}
}

// Open returns the sessions of store, and ends the turns that the last run left.
func Open(store *storage.Store, bus *events.Bus, projects *projects.Service, log hclog.Logger) (*Service, error) {
	s := &Service{
		store: store, bus: bus, projects: projects, log: log,
		closing:      make(chan struct{}),
		seqs:         map[string]int64{},
		statuses:     map[string]status{},
		turnsChanged: make(chan struct{}),
	}
	s.tasks.New, s.tasks.Keep = s.newTask, (*task).keep
	store.OnRedate(func() { events.Publish(bus, contract.HostResync, contract.None{}) })
	return s, s.recover()
}

// OnDelete calls f, with no lock held, after a session is deleted.
func (s *Service) OnDelete(f func(id string)) { s.onDelete = append(s.onDelete, f) }

// OnStop calls f, with no lock held, when [Service.Stop] is asked to stop a session, whether or
// not it has a turn.
func (s *Service) OnStop(f func(id string)) { s.onStop = append(s.onStop, f) }

// OnModesChosen calls f when a session's mode changes, or a permission mode that asks is chosen for
// it, even the one that it had. The session is locked, so no turn starts before f returns.
func (s *Service) OnModesChosen(f func(id string)) { s.onModes = append(s.onModes, f) }

// OnTurnEnd calls f, with no lock held, after a turn ends. f may begin the next.
func (s *Service) OnTurnEnd(f func(Ended)) { s.onTurnEnd = append(s.onTurnEnd, f) }

// BlockWhile adds a reason, besides a turn or a pending plan, for which a session's choices
// must not change. busy is called with no lock held; the id "" asks about any session.
func (s *Service) BlockWhile(busy func(id string) bool) { s.blockers = append(s.blockers, busy) }

func (s *Service) blocked(id string) bool {
	for _, busy := range s.blockers {
		if busy(id) {
			return true
		}
	}
	return false
}

// Busy reports whether any session runs, waits or is blocked.
func (s *Service) Busy() bool {
	s.mu.Lock()
	busy := len(busyAmong(s.statuses)) > 0
	s.mu.Unlock()
	return busy || s.blocked("")
}

// Now returns a time later than any issued before.
func (s *Service) Now() contract.Time { return s.store.Now() }

// ScratchDir names the folder of a session's temporary files. It may not exist.
func (s *Service) ScratchDir(id string) string { return filepath.Join(s.store.Dir(), "scratch", id) }
