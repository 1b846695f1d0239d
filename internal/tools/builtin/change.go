package builtin

import (
	"context"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/edits"
	"github.com/berth/berth/internal/tools/files"
)

// change completes the action of a tool that changes a file. Once the change is made, finish may
// add to its result.
func (s *Source) change(call tools.Call, action tools.Action, plan edits.Plan, finish func(edits.Applied, *tools.Result)) (tools.Action, error) {
	// The user is spared a call that is bound to fail, unless its failure would tell the model
	// what a file holds that it may not read unasked.
	if action.Place.Root != files.External && !s.deniedReads(call.Task)(action.Place) {
		if _, err := plan(); err != nil {
			return action, err
		}
	}
	proposal := &edits.Proposal{Plan: plan}
	action.Diff = proposal.Diff
	action.Run = func(context.Context) (tools.Result, error) {
		applied, err := proposal.Apply(s.Review, call, action.Place)
		if err != nil {
			return tools.Result{}, err
		}
		result := tools.Result{Text: "Changed " + applied.Path + ".", Details: applied}
		finish(applied, &result)
		return result, nil
	}
	return action, nil
}
