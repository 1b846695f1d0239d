package agent

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

// An approval is a plan to carry out, for whoever asked for the plan.
type approval struct {
	contract.Execution
	from origin
}

func (r *run) submitPlan(m contract.Message) contract.ToolResult {
	var args struct{ Title, Markdown, Question string }
	if err := json.Unmarshal(m.ToolArgs, &args); err != nil {
		return failed(codeInvalid, "title, markdown and question must be strings")
	}
	session := r.turn.Session
	if session.Mode == contract.ModeAgent {
		return failed(codeInvalid, "this task is not in plan or goal mode: do the work itself")
	}
	a, from := r.Agent, r.origin // not r, which would keep its history alive
	submitted, err := r.Plans.Submit(contract.SubmitPlanParams{
		PlanCall: contract.PlanCall{SessionID: session.ID, TurnID: r.turn.ID, ToolCallID: m.ID, Kind: session.Mode},
		Title:    args.Title, Markdown: args.Markdown, Question: args.Question,
	}, func(execution contract.Execution) { a.approved(approval{execution, from}) })
	if err != nil {
		return failed(contract.CodeOf(err), err.Error())
	}
	return contract.ToolResult{OK: true, Content: marshal(struct {
		Status     string `json:"status"`
		ProposalID string `json:"proposalId"`
		Path       string `json:"path"`
	}{"submitted", submitted.Proposal.ID, submitted.Proposal.Artifact.RelativePath})}
}

// approved starts the work of a plan, at once or when the running turn ends.
func (a *Agent) approved(plan approval) {
	t := a.hold(plan.SessionID)
	defer a.release(t)
	t.approved = &plan
	if a.Sessions.TurnID(t.id) == "" {
		a.moveOn(t, contract.TurnCompleted, plan.from)
	}
}

// execute starts the approved plan, unless the user has stopped the task since approving it.
func (a *Agent) execute(t *task, previous contract.TurnStatus) error {
	plan := *t.approved
	t.approved = nil
	if _, err := a.Plans.ClaimExecution(contract.ExecutionRef{ExecutionID: plan.ID}); err != nil {
		return err
	}
	giveUp := func(err error) error {
		_, finishErr := a.Plans.FinishExecution(contract.FinishExecutionParams{ExecutionID: plan.ID, Status: "interrupted"})
		return errors.Join(err, finishErr)
	}
	if previous == contract.TurnAborted {
		return giveUp(nil)
	}
	prompt := a.newMessage(contract.RoleUser)
	prompt.Content = fmt.Sprintf("I approve the %s “%s” (%s). Carry it out, and check the result.", plan.Kind, plan.Title, plan.Artifact.RelativePath)
	r, err := a.begin(t, plan.from, sessions.Start{Prompt: &prompt})
	if err != nil {
		return giveUp(err)
	}
	r.execution = plan.ID
	a.launch(r, (*run).converse)
	return nil
}

func (r *run) finishExecution(status contract.TurnStatus, why *contract.Failure) {
	if r.execution == "" {
		return
	}
	params := contract.FinishExecutionParams{ExecutionID: r.execution, Status: "interrupted"}
	if status == contract.TurnCompleted {
		params.Status = "completed"
	} else if why != nil {
		params.ErrorCode = why.Code
	}
	if _, err := r.Plans.FinishExecution(params); err != nil {
		r.Log.Warn("finish a plan", "session", r.turn.SessionID, "error", err)
	}
}

// withdrawPlan takes back a proposal that the conversation has moved past.
func (a *Agent) withdrawPlan(id string) {
	if a.Sessions.Live(id).Plan == nil {
		return
	}
	if _, err := a.Plans.Abort(contract.BySession{SessionID: id}); err != nil {
		a.Log.Warn("withdraw a plan", "session", id, "error", err)
	}
}
