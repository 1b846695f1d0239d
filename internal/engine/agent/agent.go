// Package agent is Berth's built-in agent: it takes prompts, asks a model for replies, and
// runs the tools that the model calls, until the model is done.
//
// It writes transcripts only through the services that an outside agent uses. Everything
// that it needs to go on is in the transcript, so a turn may stop anywhere.
package agent

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/plans"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// Models reaches model servers. [*provider.Client] implements it.
type Models interface {
	Stream(context.Context, provider.Endpoint, provider.Request, provider.Sink) (provider.Reply, error)
	Models(context.Context, provider.Endpoint) ([]contract.Model, error)
}

// Services are what the agent is built on. All are required.
type Services struct {
	Models      Models
	Store       *storage.Store
	Sessions    *sessions.Service
	Catalog     *catalog.Service
	Attachments *attachments.Store
	Tools       *tools.Service
	Plans       *plans.Service
	Review      *review.Service
	Settings    func() contract.Settings
	Log         hclog.Logger
}

// An Agent serves the agent.* and queue.* methods. It is safe for concurrent use.
type Agent struct {
	Services

	running sync.WaitGroup
	own     sync.Map // of *run, by the id of its turn

	mu    sync.Mutex
	tasks map[string]*task
}

// A task is what the agent remembers about a session between turns. Holding it makes the
// choice between starting and queueing one step with the end of a turn.
type task struct {
	id    string
	users int // guarded by Agent.mu

	mu sync.Mutex
	// origins are those of the queued prompts, by message id. A restart forgets them.
	origins map[string]origin
	// approved is a plan that waits for the running turn to end.
	approved *approval
}

// An origin is who asked for a turn.
type origin struct {
	peer       *rpc.Peer
	unattended bool
}

// New returns an agent, and shows the prompts that were left in queues. It starts none.
func New(services Services) (*Agent, error) {
	a := &Agent{Services: services, tasks: map[string]*task{}}
	a.Sessions.OnTurnEnd(a.turnEnded)
	a.Sessions.OnDelete(func(id string) {
		t := a.hold(id)
		defer a.release(t)
		t.origins, t.approved = nil, nil
	})
	return a, a.restoreQueues()
}

// turnEnded starts the next turn while the last is still listed, so that whoever waits for
// the host to fall idle sees no gap between them.
func (a *Agent) turnEnded(ended sessions.Ended) {
	value, own := a.own.Load(ended.TurnID)
	if !own {
		t := a.hold(ended.SessionID)
		defer a.release(t)
		a.moveOn(t, ended.Status, origin{peer: new(rpc.Peer)})
	} else if r := value.(*run); r.ending.Load() != nil {
		a.moveOn(r.ending.Load(), ended.Status, r.origin)
	}
}

// Close waits for the agent's turns, which the sessions service has ended.
func (a *Agent) Close() error {
	a.running.Wait()
	return nil
}

func (a *Agent) hold(id string) *task {
	a.mu.Lock()
	t := a.tasks[id]
	if t == nil {
		t = &task{id: id, origins: map[string]origin{}}
		a.tasks[id] = t
	}
	t.users++
	a.mu.Unlock()
	t.mu.Lock()
	return t
}

func (a *Agent) release(t *task) {
	defer t.mu.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	if t.users--; t.users == 0 && len(t.origins) == 0 && t.approved == nil {
		delete(a.tasks, t.id)
	}
}

// holdIdle holds a task that has no running turn.
func (a *Agent) holdIdle(id string) (*task, error) {
	t := a.hold(id)
	if a.Sessions.TurnID(id) != "" {
		a.release(t)
		return nil, contract.CodeAgentBusy.Errorf("this task is running: stop it, or wait for it to finish")
	}
	return t, nil
}

// Abort implements [contract.AgentAbort].
func (a *Agent) Abort(_ context.Context, p contract.BySession) (contract.OK, error) {
	// Held, so that it does not fall between one queued prompt's turn and the next.
	t := a.hold(p.SessionID)
	value, own := a.own.Load(a.Sessions.TurnID(t.id))
	if own {
		value.(*run).turn.Stop()
	}
	a.release(t)
	if own || a.Sessions.Stop(p.SessionID) { // an outside agent's turn
		return contract.OK{OK: true}, nil
	}
	_, err := a.Sessions.Summary(p.SessionID)
	return contract.OK{}, err
}
