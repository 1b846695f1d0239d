package agent

import (
	"context"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

type planArgs struct {
	Title    string `json:"title" jsonschema_description:"A few words."`
	Markdown string `json:"markdown" alias:"plan" jsonschema_description:"The whole plan, complete in itself."`
	Question string `json:"question" jsonschema_description:"One sentence that asks for approval."`
}

type planDetails struct {
	Status     string `json:"status"`
	ProposalID string `json:"proposalId"`
	Path       string `json:"path"`
}

// submitPlan is the source of the tool that ends a turn of planning. It is bound to its turn.
func submitPlan(turn *engine.Turn) tools.Source {
	planning := turn.Session.Mode != contract.ModeAgent
	prepare := func(_ context.Context, call tools.Call, args planArgs) (tools.Action, error) {
		if !planning {
			return tools.Action{}, tools.CodeInvalid.Errorf("this task is not in plan or goal mode: do the work itself")
		}
		return tools.Action{Subject: args.Title, Run: func(context.Context) (tools.Result, error) {
			proposal, err := turn.SubmitPlan(call.ID, args.Title, args.Markdown, args.Question)
			if err != nil {
				return tools.Result{}, err
			}
			details := planDetails{"submitted", proposal.ID, proposal.Artifact.RelativePath}
			return tools.Result{Note: "Submitted for approval, as " + details.Path + ".", Details: details, EndsTurn: true}, nil
		}}, nil
	}
	tool := tools.Define(contract.ToolSubmitPlan, tools.Own, contract.CardPlan,
		"Submit the plan or goal for the user's approval. This ends your turn.", prepare).
		Essential("title", "markdown", "question")
	tool.Hidden = !planning
	return tools.Set{tool}
}
