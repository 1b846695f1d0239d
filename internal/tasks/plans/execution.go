package plans

import (
	"cmp"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

func executionOf(p contract.Proposal) contract.Execution {
	return contract.Execution{
		ID: p.ExecutionID, ProposalID: p.ID, SessionID: p.SessionID, Kind: p.Kind, Plan: p.Plan, Title: p.Title,
		Question: p.Question, Artifact: p.Artifact, TargetPermissionMode: p.TargetPermissionMode, State: p.ExecutionState,
	}
}

// QueuedExecutions serves plans.queuedExecutions.
func (s *Service) QueuedExecutions(filter contract.SessionFilter) (contract.ExecutionList, error) {
	list := contract.ExecutionList{Executions: []contract.Execution{}}
	waiting := s.find(filter.SessionID, func(p plan) bool { return p.ExecutionState == queued })
	slices.SortFunc(waiting, func(a, b plan) int { return cmp.Compare(a.ResolvedAt, b.ResolvedAt) })
	for _, p := range waiting {
		proposal, err := s.whole(p)
		if err != nil {
			return list, err
		}
		list.Executions = append(list.Executions, executionOf(proposal))
	}
	return list, nil
}

// ClaimExecution serves plans.claimExecution.
func (s *Service) ClaimExecution(ref contract.ExecutionRef) (contract.ExecutionResult, error) {
	return s.advance(ref.ExecutionID, func(p *plan) error {
		if p.ExecutionState != queued {
			return refuse("EXECUTION_STALE", "the plan's work is %s, not queued", p.ExecutionState)
		}
		p.ExecutionState = running
		return s.save(p, s.store.Update)
	})
}

// FinishExecution serves plans.finishExecution.
func (s *Service) FinishExecution(params contract.FinishExecutionParams) (contract.ExecutionResult, error) {
	if params.Status != completed && params.Status != interrupted {
		return contract.ExecutionResult{}, refuse("EXECUTION_STATUS_INVALID", "status must be completed or interrupted")
	}
	return s.advance(params.ExecutionID, func(p *plan) error {
		switch {
		case p.isExecuting():
			p.ExecutionState, p.ErrorCode = params.Status, params.ErrorCode
			s.end(p)
		case p.ExecutionState != params.Status:
			return refuse("EXECUTION_CONFLICT", "the plan's work was %s already", p.ExecutionState)
		}
		return nil
	})
}

// advance applies step to the plan of an execution, and announces any change that it saved.
func (s *Service) advance(executionID string, step func(*plan) error) (contract.ExecutionResult, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	found := s.find("", func(p plan) bool { return p.Status == approved && p.ExecutionID == executionID })
	if len(found) == 0 {
		return contract.ExecutionResult{}, refuse("EXECUTION_NOT_FOUND", "there is no such execution")
	}
	p := found[0]
	if err := step(&p); err != nil {
		return contract.ExecutionResult{}, err
	}
	proposal, err := s.whole(p)
	execution := executionOf(proposal)
	if p.Version != found[0].Version {
		s.announce(contract.PlanChange{SessionID: p.SessionID, Kind: contract.Nullable(p.Kind), ProposalID: p.ID, Execution: &execution})
	}
	return contract.ExecutionResult{Execution: execution}, err
}
