package acp_test

import (
	"os/exec"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func (r rig) resolve(request contract.PermissionRequest, decision contract.Decision, words string) {
	enginetest.Call(r.Rig, contract.PermissionsResolve, contract.ResolveParams{RequestID: request.RequestID, Decision: decision, Message: words})
}

func TestBerthsModeAndRulesAnswer(t *testing.T) {
	t.Parallel()
	r := start(t, `call Write {"path":"a","content":"x\n"}
call Bash {"command":"ls"}
call Bash {"command":"make"}
call Write {"path":".git/config","content":"x\n"}

text Done.

call Bash {"command":"rm a"}
call Bash {"command":"cp a b"}`)
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAcceptEdits})
	r.Send("go")
	command := r.Approval()
	r.resolve(command, contract.Deny, "")
	edit := r.Approval()
	r.resolve(edit, contract.Deny, "")
	r.Ends("completed")
	if command.Command != "make" || command.ToolName != contract.ToolBash || edit.Path != ".git/config" || edit.Diff.Additions != 1 {
		t.Errorf("the requests were %+v and %+v", command, edit)
	}

	enginetest.Call(r.Rig, contract.PermissionsAddRule, contract.RuleRef{Path: r.Project, Command: "rm *", Deny: true})
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAuto})
	r.Chat("again")
	if r.File("a") != "x\n" || r.File("b") != "x\n" {
		t.Errorf("a is %q and b is %q", r.File("a"), r.File("b"))
	}
}

func TestOnlyTheUserLetsAnAgentLeaveAChosenMode(t *testing.T) {
	t.Parallel()
	r := start(t, "call Proceed {}\n\ntext Done.\n\ncall Proceed {}")
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAuto})
	r.Chat("go")
	r.Configure(contract.ConfigureParams{AgentMode: "default"})
	r.Send("plan first")
	request := r.Approval()
	r.has(request.Reason, `It would leave its mode "default".`)
	r.resolve(request, contract.Deny, "")
	r.Ends("completed")
}

func TestWordsOfADenialReachTheAgent(t *testing.T) {
	t.Parallel()
	r := start(t, `call Bash {"command":"touch a"}`)
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	r.Send("go")
	r.resolve(r.Approval(), contract.Deny, "use b")
	r.Ends("completed")
	r.has(r.LastRequest().Prompt(), "touch a", "use b")
	r.cards("command|touch a|denied|denied|the user denied this call, and said: use b")
}

func TestUnaskedEditIsInTheChangesAndCanBeUndone(t *testing.T) {
	t.Parallel()
	r := start(t, `call Bash {"command":"echo new > a"}`, "modeless")
	r.WriteFile("a", "old\n")
	if output, err := exec.Command("git", "init", r.Project).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	r.Chat("go")
	r.notices("may change files and run commands without your approval")
	r.has(string(enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task}).Patch), "-old", "+new")
	enginetest.Call(r.Rig, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: "go"})
	if r.File("a") != "old\n" {
		t.Errorf("after the rewind a is %q", r.File("a"))
	}
}
