// Package plans takes a session through the plan and goal modes: a proposal is submitted and
// written into the project, the user approves or rejects it, and its work is claimed and
// finished.
//
// A plan from one of Berth's own turns is hosted: it waits until it is answered, across a
// restart too. An outside agent's follows the protocol: it expires, and the end of the host
// interrupts it. Work that was under way when the host ended is never replayed.
package plans

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// The statuses of a proposal, and the states of an execution.
const (
	pending     = "pending"
	approved    = "approved"
	rejected    = "rejected"
	expired     = "expired"
	interrupted = "interrupted"
	queued      = "queued"
	running     = "running"
	completed   = "completed"
)

// Proposals are stored apart from their text, so that all of them can be read at the start.
const (
	proposals storage.SessionTable[plan]   = "plans"
	texts     storage.SessionTable[string] = "plan-texts"
)

// Sessions is what plans read and change of a session.
type Sessions interface {
	Summary(id string) (contract.Session, error)
	// TurnID returns the id of the session's running turn, or "".
	TurnID(id string) string
	UpdateActivity(id string, change func(*contract.Activity))
	// SetMode sets the mode, and the permission mode unless that is empty, in one commit with also.
	SetMode(id string, mode contract.Mode, permissions contract.PermissionMode, also ...func(*storage.Tx) error) error
}

// A Service holds the plans of every session.
type Service struct {
	store    *storage.Store
	bus      *events.Bus
	sessions Sessions

	// changing is held for the whole of a change, calls to sessions included.
	changing sync.Mutex
	// mu guards plans. Nothing is called with it held, so sessions may call back.
	mu    sync.Mutex
	plans map[string]plan // by proposal id
}

// A plan is a proposal without its text.
type plan struct {
	contract.Proposal
	Hosted bool `json:"hosted,omitempty"`
	// Planning is the permission mode that the task had when a hosted plan was submitted.
	Planning contract.PermissionMode `json:"planning,omitempty"`

	// expiry is set while an outside agent's plan is pending.
	expiry *time.Timer
}

func (p plan) isPending() bool { return p.Status == pending }

func (p plan) isExecuting() bool { return p.ExecutionState == queued || p.ExecutionState == running }

// Open reads the stored plans.
func Open(store *storage.Store, bus *events.Bus, sessions Sessions) (*Service, error) {
	rows, err := storage.Read(store, proposals.All)
	s := &Service{store: store, bus: bus, sessions: sessions, plans: map[string]plan{}}
	for _, row := range rows {
		// The interruption follows from what is stored, and so needs no write of its own.
		p := row.Value
		switch {
		case p.isPending() && p.Hosted:
			proposal, _ := s.whole(p) // even with damaged text it must be there to reject
			s.show(p.SessionID, &proposal)
		case p.isPending():
			p.Status, p.ErrorCode, p.ResolvedAt = interrupted, "PLAN_APPROVAL_INTERRUPTED", p.UpdatedAt
			p.Version++
		case p.isExecuting():
			p.ExecutionState, p.ErrorCode = interrupted, "PLAN_EXECUTION_INTERRUPTED"
			p.Version++
		}
		s.plans[p.ID] = p
	}
	return s, err
}

// Close stops the timers of the pending proposals.
func (s *Service) Close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.drop(func(plan) bool { return true })
}

// Forget drops the plans of a deleted session.
func (s *Service) Forget(sessionID string) {
	s.drop(func(p plan) bool { return p.SessionID == sessionID })
}

func (s *Service) drop(match func(plan) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, p := range s.plans {
		if match(p) {
			p.stopTimer()
			delete(s.plans, id)
		}
	}
}

func (p plan) stopTimer() {
	if p.expiry != nil {
		p.expiry.Stop()
	}
}

// Busy reports whether a session, or with "" any session, has a pending proposal or a live
// execution. Its configuration must not change while it does.
func (s *Service) Busy(sessionID string) bool {
	return len(s.find(sessionID, func(p plan) bool { return p.isPending() || p.isExecuting() })) > 0
}

// find returns the matching plans of a session, or with "" of every session, oldest first.
func (s *Service) find(sessionID string, match func(plan) bool) []plan {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []plan
	for _, p := range s.plans {
		if (sessionID == "" || p.SessionID == sessionID) && match(p) {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b plan) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	return found
}

func (s *Service) get(id string) (plan, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, ok := s.plans[id]
	return p, ok
}

func (s *Service) remember(p plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !p.isPending() {
		p.stopTimer()
		p.expiry = nil
	}
	s.plans[p.ID] = p
}

// save stores the next version of a plan, through commit.
func (s *Service) save(p *plan, commit func(func(*storage.Tx) error) error) error {
	p.Version, p.UpdatedAt = p.Version+1, s.store.Now()
	err := commit(func(tx *storage.Tx) error { return proposals.Put(tx, p.SessionID, p.ID, *p) })
	if err == nil {
		s.remember(*p)
	}
	return err
}

// whole returns a plan's proposal with its text.
func (s *Service) whole(p plan) (contract.Proposal, error) {
	err := s.store.View(func(tx *storage.Tx) (err error) {
		p.Markdown, _, err = texts.Get(tx, p.SessionID, p.ID)
		return err
	})
	p.Plan = p.Markdown
	return p.Proposal, err
}

func (s *Service) session(id string) (contract.Session, error) {
	session, err := s.sessions.Summary(id)
	if contract.CodeOf(err) == contract.CodeNotFound {
		err = refuse("SESSION_NOT_FOUND", "%v", err)
	}
	return session, err
}

// state returns where a session is in its planning.
func (s *Service) state(sessionID string) string {
	session, err := s.sessions.Summary(sessionID)
	switch {
	case len(s.find(sessionID, plan.isPending)) > 0:
		return "awaiting_approval"
	case err != nil || session.Mode == contract.ModeAgent:
		return "inactive"
	}
	return "planning"
}

// announce fills in the state of a change, and sends it to every connection.
func (s *Service) announce(change contract.PlanChange) {
	change.State = s.state(change.SessionID)
	events.Announce(s.bus, contract.PlansChanged, change)
}

// show puts a pending proposal, or nil, before the user.
func (s *Service) show(sessionID string, proposal *contract.Proposal) {
	s.sessions.UpdateActivity(sessionID, func(a *contract.Activity) { a.Plan = proposal })
}

func changeOf(p contract.Proposal) contract.PlanChange {
	return contract.PlanChange{SessionID: p.SessionID, Kind: contract.Nullable(p.Kind), ProposalID: p.ID, Proposal: &p}
}

func refuse(code, format string, values ...any) error {
	return contract.ErrorCode("PLAN_"+code).Errorf(format, values...)
}
