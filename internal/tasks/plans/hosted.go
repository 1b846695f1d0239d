package plans

import "github.com/berth/berth/pkg/contract"

// Mark returns how a plan stands, with the id of the call that submitted it, if it is hosted.
func (s *Service) Mark(proposalID string) (mark contract.PlanMark, callID string, hosted bool) {
	p, _ := s.get(proposalID)
	mark = contract.PlanMark{ProposalID: p.ID, Kind: p.Kind, Fate: contract.PlanWithdrawn, PermissionMode: p.Planning}
	switch p.Status {
	case pending:
		mark.Fate = contract.PlanWaiting
	case approved:
		mark.Fate = contract.PlanApproved
	case rejected:
		mark.Fate = contract.PlanRejected
	}
	return mark, p.ToolCallID, p.Hosted
}

// Reopen takes back the approval of a session's hosted plan, which then waits for an answer
// again, and reports whether it could. A fork's plans belong to the original.
func (s *Service) Reopen(sessionID, proposalID string) bool {
	s.changing.Lock()
	defer s.changing.Unlock()
	p, _ := s.get(proposalID)
	if !p.Hosted || p.SessionID != sessionID || p.Status != approved || s.Busy(sessionID) {
		return false
	}
	p.Status, p.Action, p.TargetPermissionMode, p.ResolvedAt = pending, "", "", 0
	p.ExecutionID, p.ExecutionState, p.ErrorCode = "", "", ""
	proposal, err := s.whole(p)
	if err != nil || s.save(&p, s.store.Update) != nil {
		return false
	}
	proposal.Version, proposal.UpdatedAt = p.Version, p.UpdatedAt
	s.show(sessionID, &proposal)
	s.announce(changeOf(proposal))
	return true
}
