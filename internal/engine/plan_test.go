package engine_test

import (
	"os/exec"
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

const write = `call Write {"path":"a","content":"x"}` + "\n\n"

// planning returns a rig whose task has submitted a plan under the permission mode ask.
func planning(t *testing.T, script string) *enginetest.Rig {
	t.Parallel()
	r := enginetest.New(t, submit+script)
	r.Configure(contract.ConfigureParams{Mode: contract.ModePlan, PermissionMode: contract.PermissionAsk})
	r.Chat("plan it")
	return r
}

func wantFates(r *enginetest.Rig, want ...contract.PlanFate) {
	r.Helper()
	var got []contract.PlanFate
	for _, m := range r.Detail().Messages {
		if m.Plan != nil && m.Role == contract.RoleTool {
			got = append(got, m.Plan.Fate)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the plans are %v, want %v", got, want)
	}
}

func TestAPlanWaitsAcrossARestart(t *testing.T) {
	r := planning(t, write+"text Done.")
	r.Restart()
	if d := r.Detail(); d.Status != contract.StatusWaiting || d.Live.Plan == nil || d.Live.Plan.Markdown != "Write a." || d.Live.Plan.ExpiresAt.Time().Year() != 9999 {
		t.Fatalf("the task is %s, with the plan %+v", d.Status, d.Live.Plan)
	}
	r.AnswerPlan(contract.PlanApprove)
	r.Ends("completed")
	if r.File("a") != "x" {
		t.Error("the work was not done")
	}
}

func TestAPlansCallShowsItsFate(t *testing.T) {
	r := planning(t, submit+submit+submit)
	wantFates(r, contract.PlanWaiting)
	r.AnswerPlan(contract.PlanReject)
	r.Chat("shorter")
	r.Chat("shorter still")
	enginetest.Call(r, contract.PlansAbort, r.By())
	r.Chat("once more")
	r.AnswerPlan(contract.PlanApprove)
	r.Ends("completed")
	wantFates(r, contract.PlanRejected, contract.PlanWithdrawn, contract.PlanWithdrawn, contract.PlanApproved)
}

func TestASubmissionLeavesGitClean(t *testing.T) {
	r := planning(t, "")
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = r.Project, r.Env
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init")
	if status := git("status", "--porcelain"); status != "" || r.File(r.Detail().Live.Plan.Artifact.RelativePath) != "Write a." {
		t.Errorf("git status says %q", status)
	}
}

func TestGoingBackPastAnApprovalReturnsToPlanning(t *testing.T) {
	resend := func(r *enginetest.Rig, id, text string) {
		enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: id, Content: text})
		r.Ends("completed")
	}
	rewind := func(r *enginetest.Rig, id string) {
		if done := enginetest.Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: id}); done.Mode != contract.ModePlan {
			r.Errorf("the rewind said %+v", done)
		}
	}
	for name, goBack := range map[string]func(r *enginetest.Rig, approval string){
		"rewind":        func(r *enginetest.Rig, _ string) { rewind(r, "plan it") },
		"resend":        func(r *enginetest.Rig, _ string) { resend(r, "plan it", "") },
		"edit approval": func(r *enginetest.Rig, approval string) { resend(r, approval, "No, wait.") },
		"rewind approval": func(r *enginetest.Rig, approval string) {
			rewind(r, approval)
			wantFates(r, contract.PlanWaiting)
			if r.Detail().Live.Plan == nil {
				r.Error("the plan does not wait again")
			}
		},
		"fork": func(r *enginetest.Rig, _ string) {
			r.Task = enginetest.Call(r, contract.SessionFork, contract.ForkParams{SessionID: r.Task, ThroughMessageID: "plan it"}).Session.ID
		},
		"version": func(r *enginetest.Rig, approval string) {
			resend(r, approval, "No, wait.")
			r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAuto})
			for _, index := range []int{1, 3} {
				enginetest.Call(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.Task, MessageID: r.Detail().Messages[3].ID, RevisionIndex: index})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := planning(t, "")
			r.AnswerPlan(contract.PlanApprove)
			r.Ends("completed")
			resend(r, r.Detail().Messages[3].ID, "")
			if mode := r.Detail().Mode; mode != contract.ModeAgent {
				t.Fatalf("regenerating the work left the task in the %s mode", mode)
			}
			goBack(r, r.Detail().Messages[3].ID)
			if d := r.Detail(); d.Mode != contract.ModePlan || d.PermissionMode != contract.PermissionAsk {
				t.Errorf("the task is in %s and %s", d.Mode, d.PermissionMode)
			}
		})
	}
}

func TestAnApprovalWithNoMarkCountsToo(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	r.Chat("first")
	r.Chat("I approve the goal “Add a” (.pi/goal/add-a-20260101-1200.md). Carry it out, and check the result.")
	enginetest.Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: "first"})
	if d := r.Detail(); d.Mode != contract.ModeGoal || d.PermissionMode != contract.PermissionInherit {
		t.Errorf("the task is in %s and %s", d.Mode, d.PermissionMode)
	}
}
