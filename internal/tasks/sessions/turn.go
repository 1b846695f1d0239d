package sessions

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A Turn is one run of an agent in a session. Its methods are safe for concurrent use.
// Once it has ended, those for rows do nothing.
type Turn struct {
	ID        string
	SessionID string
	// Peer is the connection that began the turn, or nil for an outside agent's turn.
	Peer *rpc.Peer
	// Session is the summary just after the turn began.
	Session contract.Session
	// DraftVersion is the version of the draft that was cleared, if one was.
	DraftVersion int64
	// Quiet is that of the turn's [Start].
	Quiet bool

	task    *task
	record  storage.Turn // guarded by the session's lock
	last    savedRow     // guarded by the session's lock
	meter   meter
	ctx     context.Context
	cancel  context.CancelCauseFunc
	retired sync.Once
	// fullSince is when a write first found the disk full, until one succeeds.
	fullSince atomic.Pointer[time.Time]
	// noNotification is that of the turn's [Start].
	noNotification bool
	// recovered marks a turn of the last run, which ends by itself as soon as it can.
	recovered bool

	stream // guarded by task.live
}

// Start says what is stored in the write that begins a turn.
type Start struct {
	// ID is the turn's id. The host makes one if it is empty.
	ID string
	// Prompt is appended, unless it is nil or the session has a message with its id.
	Prompt *contract.Message
	// Earlier are prompts that are appended before it.
	Earlier    []contract.Message
	ClearDraft bool
	// Quiet says that the turn writes no reply, not even to say that it was cut short.
	Quiet bool
	// NoNotification keeps the turn's end out of the inbox.
	NoNotification bool
	// ProviderID and ModelID are recorded with the turn.
	ProviderID, ModelID string
	// Spent is what the turn that this one carries on had spent, or nil.
	Spent *contract.Spending
	// Also, if it is not nil, adds to the write. It must not touch the transcript or the summary.
	Also func(*storage.Tx) error
}

// Ended describes a turn that has ended.
type Ended struct {
	SessionID, TurnID string
	Status            contract.TurnStatus
	// Outside says that an outside agent ran it.
	Outside bool
}

// Begin begins a turn that this process runs. The caller must call [Turn.End]. The turn
// keeps the values of ctx, its peer among them, and not its cancellation.
func (s *Service) Begin(ctx context.Context, id string, start Start) (*Turn, error) {
	return s.begin(ctx, id, rpc.PeerOf(ctx), start)
}

// BeginTurn implements [contract.SessionBeginTurn].
func (s *Service) BeginTurn(_ context.Context, p contract.BeginTurnParams) (contract.BeginTurnResult, error) {
	turn, err := s.begin(context.Background(), p.SessionID, nil, Start{ProviderID: p.ProviderID, ModelID: p.ModelID})
	if err != nil {
		return contract.BeginTurnResult{}, err
	}
	return contract.BeginTurnResult{TurnID: turn.ID}, nil
}

func (s *Service) begin(ctx context.Context, id string, peer *rpc.Peer, start Start) (*Turn, error) {
	t := s.lock(id)
	defer t.unlock()
	if s.isClosing() {
		return nil, ErrClosed
	}
	if t.turn != nil {
		return nil, contract.CodeAgentBusy.Errorf("the task is running: wait for it, or stop it")
	}
	record := storage.Turn{ID: cmp.Or(start.ID, uuid.NewString()), SessionID: id, ProviderID: start.ProviderID, ModelID: start.ModelID, StartedAt: s.Now()}
	record.Hosted, record.Quiet = peer != nil, start.Quiet
	if start.Prompt != nil {
		start.Earlier = append(slices.Clip(start.Earlier), *start.Prompt)
	}
	var prompts []stored
	var draft contract.Draft
	err := s.store.Update(func(tx *storage.Tx) (err error) {
		if err = tx.PutTurn(record); err == nil {
			prompts, err = t.appendIn(tx, start.Earlier...)
		}
		if err == nil && start.ClearDraft {
			draft, err = tx.SetDraft(contract.Draft{SessionID: id})
		}
		if err == nil && start.Also != nil {
			err = start.Also(tx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	turn := t.adopt(ctx, record)
	turn.Peer, turn.DraftVersion, turn.noNotification = peer, draft.Version, start.NoNotification
	if start.Spent != nil {
		turn.meter.earlier = *start.Spent
	}
	t.emit(contract.Change{Type: contract.ChangeTurnStarted})
	t.emitAll(prompts)
	if start.ClearDraft {
		s.draftChanged(draft)
	}
	turn.Session, _ = t.changed() // the turn has begun, even if the store has closed since
	s.register(turn)
	return turn, nil
}

// adopt makes record the session's running turn.
func (t *task) adopt(ctx context.Context, record storage.Turn) *Turn {
	turn := &Turn{ID: record.ID, SessionID: t.id, Quiet: record.Quiet, task: t, record: record}
	turn.ctx, turn.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	t.live.Lock()
	defer t.live.Unlock()
	t.turn = turn
	return turn
}

// Context ends when the turn is stopped or ends, its session is deleted, or the host shuts
// down, in which case its cause is [ErrClosed].
func (turn *Turn) Context() context.Context { return turn.ctx }

// running reports whether the turn has not ended. It needs either of the task's locks.
func (turn *Turn) running() bool { return turn.task.turn == turn }

// Stop asks a session's turn to stop, and reports whether it has one. An outside agent's
// turn ends at once, as aborted.
func (s *Service) Stop(id string) bool {
	for _, hook := range s.onStop {
		hook(id)
	}
	t := s.lock(id)
	turn := t.turn
	t.unlock()
	if turn != nil {
		turn.Stop()
	}
	return turn != nil
}

// Stop is [Service.Stop] for this turn only.
func (turn *Turn) Stop() {
	turn.cancel(context.Canceled)
	if turn.Peer == nil && !turn.recovered {
		_ = turn.End(contract.TurnAborted, nil) // End logs a fault, and ends the turn all the same
	}
}

// Turns returns the turns that this process is running, oldest first, and a channel that
// is closed when that may have changed.
func (s *Service) Turns() ([]*Turn, <-chan struct{}) {
	all, changed := s.allTurns()
	return slices.DeleteFunc(all, func(turn *Turn) bool { return turn.Peer == nil }), changed
}

func (s *Service) allTurns() (turns []*Turn, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.turns), s.turnsChanged
}

func (s *Service) register(turn *Turn) {
	s.changeTurns(func() { s.turns = append(s.turns, turn) })
	if s.isClosing() { // Close may have looked already
		turn.cancel(ErrClosed)
	}
}

func (s *Service) changeTurns(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.turnsChanged)
	s.turnsChanged = make(chan struct{})
}

func (s *Service) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

// closeGrace is how long Close waits for agents to end their turns, before it ends them.
const closeGrace = 5 * time.Second

// Close stops every turn, keeps its text so far, and lets no more begin. Call it once.
func (s *Service) Close() {
	close(s.closing)
	turns, changed := s.allTurns()
	for _, turn := range turns {
		turn.cancel(ErrClosed)
		turn.Stop()
	}
	grace := time.After(closeGrace)
	for len(turns) > 0 {
		select {
		case <-changed:
		case <-grace:
			for _, turn := range turns {
				_ = turn.End(contract.TurnAborted, nil) // End logs a fault
			}
			return
		}
		turns, changed = s.allTurns()
	}
}
