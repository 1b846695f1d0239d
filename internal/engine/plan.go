package engine

import (
	"errors"
	"fmt"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

// An approval is a plan to carry out, for whoever asked for the plan.
type approval struct {
	contract.Execution
	from Origin
}

// SubmitPlan puts a plan before the user, as the tool call with this id. The engine then ends
// the turn. If the user approves, the scheduler starts another to carry the plan out.
func (turn *Turn) SubmitPlan(callID, title, markdown, question string) (contract.Proposal, error) {
	s, from := turn.scheduler, turn.Origin
	submitted, err := s.Plans.Submit(contract.SubmitPlanParams{
		PlanCall: contract.PlanCall{SessionID: turn.Session.ID, TurnID: turn.ID, ToolCallID: callID, Kind: turn.Session.Mode},
		Title:    title, Markdown: markdown, Question: question,
	}, func(execution contract.Execution) { s.approved(approval{execution, from}) })
	return submitted.Proposal, err
}

// approved starts the work of a plan, at once or when the running turn ends.
func (s *Scheduler) approved(plan approval) {
	t := s.lock(plan.SessionID)
	defer s.unlock(t)
	t.approved = &plan
	if s.Sessions.TurnID(t.id) == "" {
		s.moveOn(t, contract.TurnCompleted, plan.from)
	}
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
	turn, err := s.begin(t, plan.from, sessions.Start{Prompt: &prompt})
	if err != nil {
		return giveUp(err)
	}
	turn.execution = plan.ID
	s.launch(turn, s.Engine.Run)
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

// withdrawPlan takes back a proposal that the conversation has moved past.
func (s *Scheduler) withdrawPlan(id string) {
	if s.Sessions.Live(id).Plan == nil {
		return
	}
	if _, err := s.Plans.Abort(contract.BySession{SessionID: id}); err != nil {
		s.Log.Warn("withdraw a plan", "session", id, "error", err)
	}
}
