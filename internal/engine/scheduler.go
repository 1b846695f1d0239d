package engine

import (
	"context"
	"sync"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/plans"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// Services are what a [Scheduler] is built on. All but Outside, DefaultAgent and Prepare are required.
type Services struct {
	// Engine is the built-in agent, and Outside runs the tasks that have chosen any other.
	Engine, Outside Engine
	// DefaultAgent names the agent of the tasks that follow the default.
	DefaultAgent func() string
	// CommandTool names the tool that the user's own commands are recorded as.
	CommandTool string
	// RunCommand runs such a command, whose row is open, and saves the row.
	RunCommand  func(context.Context, *Turn, contract.Message) error
	Store       *storage.Store
	Sessions    *sessions.Service
	Attachments *attachments.Store
	Plans       *plans.Service
	Review      *review.Service
	Checkpoints *checkpoint.Service
	// Resources reads what a prompt mentions on servers, as attachments. It may wait, so no lock is held.
	Resources func(ctx context.Context, sessionID, prompt string) ([]contract.Attachment, error)
	// Prepare readies the task's working folder, before each turn's work. It may be nil.
	Prepare func(context.Context, *Turn) error
	// SpendingLimit returns a project's limit for a turn in US dollars, or 0.
	SpendingLimit func(contract.Group) float64
	// Ask puts a question to the user.
	Ask func(context.Context, permission.Question) (contract.DialogAnswer, error)
	Log hclog.Logger
}

// A Scheduler serves the agent.* and queue.* methods. It is safe for concurrent use.
type Scheduler struct {
	Services

	running sync.WaitGroup
	tasks   keyed.Locks[*task]
}

// A task is what the scheduler knows of a session besides what is stored. Its lock is held
// from the end of one turn to the start of the next, so that no call falls between them.
type task struct {
	id string
	// turn is the running turn, unless there is none or an outside agent runs it.
	turn *Turn
	// senders has an entry for each queued prompt, by message id. A restart forgets them.
	senders map[string]sender
	// planner is the connection whose turn submitted the pending plan. A restart forgets it.
	planner *rpc.Peer
	// approved is a plan that waits for the running turn to end.
	approved *approval
}

// New returns a scheduler, and shows the prompts that were left in queues. It starts none.
func New(services Services) (*Scheduler, error) {
	s := &Scheduler{Services: services}
	s.tasks.New = func(id string) *task { return &task{id: id, senders: map[string]sender{}} }
	s.tasks.Keep = func(t *task) bool {
		return t.turn != nil || len(t.senders) > 0 || t.planner != nil || t.approved != nil
	}
	s.Sessions.OnTurnEnd(func(ended sessions.Ended) {
		if ended.Outside {
			t := s.lock(ended.SessionID)
			defer s.unlock(t)
			s.moveOn(t, ended.Status, Origin{Peer: new(rpc.Peer)})
		}
	})
	s.Sessions.OnDelete(func(id string) {
		t := s.lock(id)
		defer s.unlock(t)
		clear(t.senders)
		t.planner, t.approved = nil, nil
	})
	return s, s.restoreQueues()
}

// Close waits for the running turns, which the sessions service has stopped.
func (s *Scheduler) Close() error {
	s.running.Wait()
	return nil
}

func (s *Scheduler) lock(id string) *task { return s.tasks.Lock(id) }

func (s *Scheduler) unlock(t *task) { s.tasks.Unlock(t.id) }

// lockIdle locks a task that has no running turn.
func (s *Scheduler) lockIdle(id string) (*task, error) {
	t := s.lock(id)
	if s.Sessions.TurnID(id) != "" {
		s.unlock(t)
		return nil, contract.CodeAgentBusy.Errorf("this task is running: stop it, or wait for it to finish")
	}
	return t, nil
}

// Abort implements [contract.AgentAbort].
func (s *Scheduler) Abort(_ context.Context, p contract.BySession) (contract.OK, error) {
	t := s.lock(p.SessionID)
	turn := t.turn
	if turn != nil {
		turn.rows.Stop()
	}
	s.unlock(t)
	// An outside agent's turn ends within Stop, and its hook takes the task's lock.
	if turn != nil || s.Sessions.Stop(p.SessionID) {
		return contract.OK{OK: true}, nil
	}
	_, err := s.Sessions.Summary(p.SessionID)
	return contract.OK{}, err
}

func (s *Scheduler) newMessage(role contract.Role) contract.Message {
	return contract.Message{ID: uuid.NewString(), Role: role, CreatedAt: s.Sessions.Now().String()}
}
