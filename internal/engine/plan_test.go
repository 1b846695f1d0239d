package engine_test

import (
	"slices"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

const submit = `call SubmitPlan {"title":"Add a","markdown":"Write a.","question":"Go?"}` + "\n\n"

func TestAPlanIsRejectedThenApproved(t *testing.T) {
	for _, mode := range []contract.Mode{contract.ModePlan, contract.ModeGoal} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			const write = `call Write {"path":"a","content":"x"}` + "\n\n"
			r := enginetest.New(t, write+submit+submit+submit+write+"text Done.")
			r.Configure(contract.ConfigureParams{Mode: mode})
			r.Chat("plan it")
			r.Told("in " + string(mode) + " mode")
			if tools := r.LastRequest().Tools; r.File("a") != "absent" || slices.Contains(tools, contract.ToolWrite) {
				t.Fatalf("the model could write, with %v", tools)
			}
			r.AnswerPlan(contract.PlanReject)
			r.Chat("shorter")
			r.Chat("shorter still") // withdraws the pending one
			r.AnswerPlan(contract.PlanApprove)
			r.Ends("completed")
			r.Told("I approve", "!SubmitPlan once")
			if r.File("a") != "x" {
				t.Error("the work was not done")
			}
			r.Configure(contract.ConfigureParams{Mode: mode}) // no execution is left to block it
		})
	}
}

func TestAPlanIsNotReplayedAfterARestart(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, submit+"text Starting\nsilence")
	r.Configure(contract.ConfigureParams{Mode: contract.ModePlan})
	r.Chat("plan it")
	r.AnswerPlan(contract.PlanApprove)
	r.AwaitText()
	r.Restart()
	queued := enginetest.Call(r, contract.PlansQueuedExecutions, contract.SessionFilter{}).Executions
	if d := r.Detail(); d.Status != contract.StatusIdle || len(queued) > 0 || len(r.Model.Requests()) != 2 {
		t.Errorf("the task is %s, with %v queued", d.Status, queued)
	}
}
