package plans

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// Resolve serves plans.resolve.
func (s *Service) Resolve(params contract.ResolvePlanParams) (result contract.PlanResolved, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.expireDue()
	p, found := s.get(params.ProposalID)
	if !found {
		return result, refuse("NOT_FOUND", "there is no such plan")
	}
	if params.Action != contract.PlanApprove {
		params.TargetPermissionMode = ""
	}
	if err := checkAnswer(p, params); err != nil {
		return result, err
	}
	first := p.isPending()
	if first {
		if err := s.answer(&p, params); err != nil {
			return result, err
		}
		s.show(p.SessionID, nil)
	}
	proposal, err := s.whole(p)
	result = contract.PlanResolved{
		OK: true, Proposal: proposal, State: s.state(p.SessionID),
		Action: p.Action, TargetPermissionMode: contract.Nullable(p.TargetPermissionMode),
	}
	if p.Status == approved {
		result.Execution = new(executionOf(proposal))
	}
	if first {
		change := changeOf(proposal)
		change.Action, change.TargetPermissionMode, change.Execution = p.Action, p.TargetPermissionMode, result.Execution
		s.announce(change)
	}
	return result, err
}

// checkAnswer passes the first answer to a proposal, and a repeat of it.
func checkAnswer(p plan, a contract.ResolvePlanParams) error {
	approves := a.Action == contract.PlanApprove
	switch {
	case p.SessionID != a.SessionID || p.TurnID != a.TurnID || p.ToolCallID != a.ToolCallID:
		return refuse("APPROVAL_STALE", "sessionId, turnId and toolCallId must be those of the proposal")
	case !approves && a.Action != contract.PlanReject:
		return refuse("INVALID_ACTION", "action must be approve or reject")
	case p.Status == expired:
		return refuse("APPROVAL_TIMEOUT", "the plan had no answer for %.0f minutes: ask for it again", lifetime.Minutes())
	case approves && a.TargetPermissionMode == "":
		return refuse("PERMISSION_MODE_REQUIRED", "to approve, choose a permission mode: ask, accept-edits or auto")
	case approves && !slices.Contains(contract.PermissionModes(), a.TargetPermissionMode):
		return refuse("PERMISSION_MODE_INVALID", "the permission mode must be ask, accept-edits or auto")
	case !p.isPending() && (p.Action != a.Action || p.TargetPermissionMode != a.TargetPermissionMode):
		return refuse("APPROVAL_CONFLICT", "the plan was %s already", p.Status)
	case p.isPending() && a.Version != nil && *a.Version != p.Version:
		return refuse("APPROVAL_STALE", "the plan is at version %d: read it again", p.Version)
	}
	return nil
}

// answer stores the user's decision. An approval and the modes that it sets are one commit.
func (s *Service) answer(p *plan, a contract.ResolvePlanParams) error {
	p.Action, p.TargetPermissionMode, p.ResolvedAt = a.Action, a.TargetPermissionMode, s.store.Now()
	if a.Action == contract.PlanReject {
		p.Status = rejected
		return s.save(p, s.store.Update)
	}
	session, err := s.session(p.SessionID)
	if err != nil {
		return err
	}
	if err := checkArtifact(session.WorkingFolder(), p.Artifact); err != nil {
		return err
	}
	if len(s.find(p.SessionID, plan.isExecuting)) > 0 {
		return refuse("EXECUTION_ACTIVE", "the work of another plan has not finished")
	}
	p.Status, p.ExecutionID, p.ExecutionState = approved, uuid.NewString(), queued
	return s.save(p, func(put func(*storage.Tx) error) error {
		return s.sessions.SetMode(p.SessionID, contract.ModeAgent, p.TargetPermissionMode, put)
	})
}

// Withdraw interrupts a session's pending proposal, and returns its id, or "" if it has none.
func (s *Service) Withdraw(sessionID string) string {
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, p := range s.find("", func(p plan) bool { return p.isPending() && p.SessionID == sessionID }) {
		s.withdraw(p, interrupted, "PLAN_APPROVAL_INTERRUPTED")
		return p.ID
	}
	return ""
}

func (s *Service) startTimer(id string) *time.Timer {
	return time.AfterFunc(lifetime, func() {
		s.changing.Lock()
		defer s.changing.Unlock()
		if p, _ := s.get(id); p.isPending() {
			s.withdraw(p, expired, "PLAN_APPROVAL_TIMEOUT")
		}
	})
}

// expireDue catches up with the timers, which stand still while the machine sleeps.
func (s *Service) expireDue() {
	now := contract.TimeOf(time.Now())
	for _, p := range s.find("", func(p plan) bool { return p.isPending() && p.ExpiresAt <= now }) {
		s.withdraw(p, expired, "PLAN_APPROVAL_TIMEOUT")
	}
}

// withdraw ends a proposal that got no answer.
func (s *Service) withdraw(p plan, status, code string) {
	p.Status, p.ErrorCode, p.ResolvedAt = status, code, s.store.Now()
	s.end(&p)
	s.show(p.SessionID, nil)
	proposal, _ := s.whole(p) // the event is of use without the text
	s.announce(changeOf(proposal))
}

// end saves a plan that is over. Even on a full disk it must stop blocking its session, and
// what stays stored then reads as interrupted at the next start.
func (s *Service) end(p *plan) {
	if err := s.save(p, s.store.Update); contract.CodeOf(err) != contract.CodeNotFound {
		s.remember(*p)
	}
}
