package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// An approval is a plan to carry out.
type approval struct {
	contract.Execution
	from Origin
	mark contract.PlanMark
}

// SubmitPlan puts a plan before the user, as the tool call with this id. The engine then ends
// the turn. If the user approves, the scheduler starts another to carry the plan out.
func (turn *Turn) SubmitPlan(callID, title, markdown, question string) (contract.Proposal, error) {
	if turn.within != nil {
		return contract.Proposal{}, contract.CodeConflict.Errorf("only the task's own agent can submit a plan: put yours in your report")
	}
	proposal, err := turn.scheduler.Plans.SubmitHosted(contract.SubmitPlanParams{
		PlanCall: contract.PlanCall{SessionID: turn.Session.ID, TurnID: turn.ID, ToolCallID: callID, Kind: turn.Session.Mode},
		Title:    title, Markdown: markdown, Question: question,
	})
	if err == nil {
		turn.mu.Lock()
		defer turn.mu.Unlock()
		turn.proposal = proposal.ID
	}
	return proposal, err
}

// endPlanning finishes with the plan that an ending turn has submitted, if any. The user may
// have answered before its call was saved, when there was no row to mark.
func (s *Scheduler) endPlanning(t *task, turn *Turn) {
	turn.mu.Lock()
	defer turn.mu.Unlock()
	if turn.proposal != "" {
		t.planner = turn.Peer
		s.showFate(t, turn.proposal)
	}
}

// showFate writes what became of a hosted plan on the call that submitted it, and returns that.
func (s *Scheduler) showFate(t *task, proposalID string) (mark contract.PlanMark, hosted bool) {
	mark, callID, hosted := s.Plans.Mark(proposalID)
	if !hosted {
		return mark, false
	}
	if mark.Fate != contract.PlanWaiting {
		t.planner = nil
	}
	err := s.Sessions.UpdateMessage(t.id, callID, func(m *contract.Message) bool {
		old := m.Plan
		m.Plan = &mark
		return old == nil || *old != mark
	})
	if err != nil {
		s.Log.Warn("record the fate of a plan", "session", t.id, "error", err)
	}
	return mark, true
}

// ResolvePlan implements [contract.PlansResolve]. The work of a plan that one of the scheduler's
// turns submitted starts at once, or when the running turn ends.
func (s *Scheduler) ResolvePlan(ctx context.Context, p contract.ResolvePlanParams) (contract.PlanResolved, error) {
	t := s.lock(p.SessionID)
	defer s.unlock(t)
	// The work has the environment in which the plan was made, if that is still known.
	from := Origin{Peer: cmp.Or(t.planner, rpc.PeerOf(ctx))}
	if t.turn != nil {
		from.Peer = t.turn.Peer
	}
	pending := s.Sessions.Live(t.id).Plan
	result, err := s.Plans.Resolve(p)
	if err != nil || pending == nil || pending.ID != p.ProposalID { // a repeated answer starts nothing
		return result, err
	}
	if mark, hosted := s.showFate(t, p.ProposalID); hosted && result.Execution != nil {
		t.approved = &approval{*result.Execution, from, mark}
		if s.Sessions.TurnID(t.id) == "" {
			s.moveOn(t, contract.TurnCompleted, from)
		}
	}
	return result, nil
}

// AbortPlan implements [contract.PlansAbort].
func (s *Scheduler) AbortPlan(_ context.Context, p contract.BySession) (contract.PlanAborted, error) {
	t := s.lock(p.SessionID)
	defer s.unlock(t)
	return contract.PlanAborted{OK: true, Changed: s.withdrawPlan(t)}, nil
}

// withdrawPlan takes back a task's pending plan, and reports whether it had one.
func (s *Scheduler) withdrawPlan(t *task) bool {
	id := s.Plans.Withdraw(t.id)
	if id != "" {
		s.showFate(t, id)
	}
	return id != ""
}

// execute starts the approved plan, unless the user has stopped the task since approving it.
func (s *Scheduler) execute(t *task, previous contract.TurnStatus) error {
	plan := *t.approved
	t.approved = nil
	if _, err := s.Plans.ClaimExecution(contract.ExecutionRef{ExecutionID: plan.ID}); err != nil {
		return err
	}
	giveUp := func(err error) error {
		_, finishErr := s.Plans.FinishExecution(contract.FinishExecutionParams{ExecutionID: plan.ID, Status: "interrupted"})
		return errors.Join(err, finishErr)
	}
	if previous == contract.TurnAborted {
		return giveUp(nil)
	}
	prompt := s.newMessage(contract.RoleUser)
	prompt.Content = fmt.Sprintf("I approve the %s “%s” (%s). Carry it out, and check the result.", plan.Kind, plan.Title, plan.Artifact.RelativePath)
	prompt.Plan = &plan.mark
	turn, err := s.begin(t, plan.from, sessions.Start{Prompt: &prompt})
	if err != nil {
		return giveUp(err)
	}
	turn.execution = plan.ID
	s.launch(turn, s.answer)
	return nil
}

func (s *Scheduler) finishExecution(turn *Turn, status contract.TurnStatus, why *contract.Failure) {
	if turn.execution == "" {
		return
	}
	params := contract.FinishExecutionParams{ExecutionID: turn.execution, Status: "interrupted"}
	if status == contract.TurnCompleted {
		params.Status = "completed"
	} else if why != nil {
		params.ErrorCode = why.Code
	}
	if _, err := s.Plans.FinishExecution(params); err != nil {
		s.Log.Warn("finish a plan", "session", turn.Session.ID, "error", err)
	}
}

// backToPlanning gives a task the modes that it had before the first approval among the
// messages that are about to leave its transcript, if there is one. It comes before they
// leave, so that no failure leaves a task free to write with no plan.
func (s *Scheduler) backToPlanning(t *task, leaving []contract.Message) error {
	if mark := sessions.FirstApproval(leaving); mark != nil {
		return s.Sessions.SetMode(t.id, mark.Kind, mark.PermissionMode)
	}
	return nil
}
