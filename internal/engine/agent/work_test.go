package agent_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func needsBash(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for bash")
	}
}

func (r *rig) approval() contract.PermissionRequest {
	return r.awaitActivity(func(a *contract.Activity) bool { return len(a.Approvals) > 0 }).Approvals[0]
}

func TestEditAcrossARestartThenRewind(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			const edit = `call Edit {"path":"a.txt","old_string":"old","new_string":"new"}` + "\n"
			r := newRig(t, "think Look.\n"+`call Read {"path":"a.txt"}`+"\n"+edit+"\n"+edit+`call Write {"path":"b.txt","content":"b"}`+"\n\ntext Done.")
			r.write("a.txt", "old text")
			r.use(protocol)
			r.configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk, ThinkingLevel: "low"})
			r.send("fix it")
			r.approval()
			r.restart()
			call(r, contract.AgentRetry, r.by())
			for range 2 {
				call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: r.approval().RequestID, Decision: contract.AllowOnce})
			}
			r.ends("completed")
			r.shows("fix it", "Read", "Edit[interrupted]", "Edit", "Write", "Done.")
			r.told("old text", "Changed a.txt", "!hunks")
			if last := r.lastRequest(); last.Thinking == "" || protocol != contract.ProtocolGemini && last.Messages[1].Thinking != "Look." {
				t.Errorf("the reasoning did not go back: %s", last.Body)
			}

			r.write("b.txt", "the user's")
			rewind := contract.RewindParams{SessionID: r.task, MessageID: "fix it", Preview: true}
			preview := call(r, contract.AgentRewind, rewind)
			if len(preview.Files) != 2 || preview.Prompt.Content != "fix it" || preview.Messages != 8 || r.file("a.txt") != "new text" {
				t.Fatalf("the preview is %+v", preview)
			}
			rewind.Preview = false
			call(r, contract.AgentRewind, rewind)
			r.shows()
			if r.file("a.txt") != "old text" || r.file("b.txt") != "the user's" {
				t.Errorf("the files hold %q and %q", r.file("a.txt"), r.file("b.txt"))
			}
		})
	}
}

func TestBadCallsAreAnsweredAndNotRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call Write {"path":"a","content":"cu`+"\ncall Launch {}\n\n"+`call Write {"path":"a","content":"whole?"}`+"\nlength\n\n"+`call Write {"path":"a","content":"x"}`+"\ntext Then\ncut")
	r.send("go")
	r.ends("STREAM_CUT")
	r.shows("go", "Write[error]", "Launch[error]", "Write[error]", "Then[error]")
	r.told("not a JSON object", "cut off by the output limit")
	if r.file("a") != "absent" {
		t.Error("a call was run")
	}
}

func TestARepeatedFailureStopsTheModel(t *testing.T) {
	t.Parallel()
	const read, write = `call Read {"path":"none"}` + "\n\n", `call Write {"path":"a","content":"x"}` + "\n\n"
	r := newRig(t, read+read+write+"always\ncall Glob\n"+read)
	r.send("go")
	r.ends("REPEATED_FAILURE")
	r.shows("go", "Read[error]", "Read[error]", "Write", "Glob", "Read[error]", "Glob", "Read[error]", "Glob", "Read[error]", "[error]")
}

func TestUnattendedDeniesWithoutAsking(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call Write {"path":"a","content":"x"}`)
	r.configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.task, Content: "go", Unattended: true})
	r.ends("completed")
	r.shows("go", "Write[denied]", "Reply 2.")
}

func TestCommands(t *testing.T) {
	needsBash(t)
	t.Parallel()
	r := newRig(t, `call Bash {"command":"echo $COLOUR-$OPENAI_API_KEY-end; sleep 600"}`+"\ncall Glob")
	r.env = append(r.env, "COLOUR=teal", "OPENAI_API_KEY=sk-secret")
	r.connect()
	shell := contract.PromptParams{SessionID: r.task, Content: "echo $((6*7))", MessageID: "sum"}
	call(r, contract.AgentShell, shell)
	r.ends("completed")
	call(r, contract.AgentShell, shell)
	r.send("go")
	r.await(func(c contract.Change) bool { return strings.Contains(c.Text, "-end") })
	refused(r, contract.AgentShell, contract.PromptParams{SessionID: r.task, Content: "true"}, contract.CodeAgentBusy)
	call(r, contract.AgentAbort, r.by())
	r.ends("aborted")
	r.chat("and?")
	r.shows("Bash", "go", "Bash[aborted]", "and?", "Reply 2.")
	r.told("$ echo $((6*7))\n42", "teal--end")
}

const submit = `call SubmitPlan {"title":"Add a","markdown":"Write a.","question":"Go?"}` + "\n\n"

func (r *rig) answerPlan(action contract.PlanAction) {
	plan := r.detail().Live.Plan
	call(r, contract.PlansResolve, contract.ResolvePlanParams{
		ProposalID: plan.ID, SessionID: r.task, TurnID: plan.TurnID, ToolCallID: plan.ToolCallID, Action: action, TargetPermissionMode: contract.PermissionAcceptEdits,
	})
}

func TestAPlanIsRejectedThenApproved(t *testing.T) {
	for _, mode := range []contract.Mode{contract.ModePlan, contract.ModeGoal} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			const write = `call Write {"path":"a","content":"x"}` + "\n\n"
			r := newRig(t, write+submit+submit+submit+write+"text Done.")
			r.configure(contract.ConfigureParams{Mode: mode})
			r.chat("plan it")
			r.told("in " + string(mode) + " mode")
			if tools := r.lastRequest().Tools; r.file("a") != "absent" || slices.Contains(tools, contract.ToolWrite) {
				t.Fatalf("the model could write, with %v", tools)
			}
			r.answerPlan(contract.PlanReject)
			r.chat("shorter")
			r.chat("shorter still") // withdraws the pending one
			r.answerPlan(contract.PlanApprove)
			r.ends("completed")
			r.told("I approve", "!SubmitPlan once")
			if r.file("a") != "x" {
				t.Error("the work was not done")
			}
			r.configure(contract.ConfigureParams{Mode: mode}) // no execution is left to block it
		})
	}
}

func TestAPlanIsNotReplayedAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, submit+"text Starting\nsilence")
	r.configure(contract.ConfigureParams{Mode: contract.ModePlan})
	r.chat("plan it")
	r.answerPlan(contract.PlanApprove)
	r.awaitText()
	r.restart()
	queued := call(r, contract.PlansQueuedExecutions, contract.SessionFilter{}).Executions
	if d := r.detail(); d.Status != contract.StatusIdle || len(queued) > 0 || len(r.model.Requests()) != 2 {
		t.Errorf("the task is %s, with %v queued", d.Status, queued)
	}
}

func TestRevisions(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	show := func(index int) {
		call(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.task, MessageID: r.detail().Messages[2].ID, RevisionIndex: index})
	}
	r.chat("one")
	r.chat("two")
	call(r, contract.AgentResend, contract.ResendParams{SessionID: r.task, MessageID: r.detail().Messages[3].ID})
	r.ends("completed")
	r.told("!Reply 2.")
	r.chat("three")
	call(r, contract.AgentResend, contract.ResendParams{SessionID: r.task, MessageID: r.detail().Messages[2].ID, Content: "deux"})
	r.ends("completed")
	r.shows("one", "Reply 1.", "deux", "Reply 5.")
	show(1)
	r.shows("one", "Reply 1.", "two", "Reply 2.")
	show(2)
	r.shows("one", "Reply 1.", "two", "Reply 3.", "three", "Reply 4.")
	show(3)
	r.shows("one", "Reply 1.", "deux", "Reply 5.")
	prompt := r.detail().Messages[2]
	if prompt.RevisionCount != 3 || prompt.ActiveRevision != 3 || prompt.RevisionRootID != "two" {
		t.Errorf("the prompt is %+v", prompt)
	}
	refused(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.task, MessageID: prompt.ID, RevisionIndex: 4}, contract.CodeNotFound)
}
