package agent_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestTheFirstRequestIsSmall(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	r.Chat("hello")
	request := r.LastRequest()
	t.Logf("%d bytes, with %v", len(request.Body), request.Tools)
	if len(request.Body) >= 12_000 || len(request.Tools) < 8 {
		t.Error("want under 12 KB, with every built-in tool")
	}
}

func TestALoopIsStoppedAndPollingIsNot(t *testing.T) {
	needsBash(t)
	t.Parallel()
	r := enginetest.New(t, strings.Repeat(`call Bash {"command":"sleep 0; test -f ready"}`+"\n\n", 4)+"text Waited.\n\nalways\n"+`call Read {"path":"f"}`)
	r.WriteFile("f", "text")
	r.Chat("poll")
	r.Send("loop")
	r.Ends("REPEATED_CALL")
	r.Told("You have made this call before")
	if n := len(r.Model.Requests()); n != 5+8 {
		t.Errorf("%d requests were made", n)
	}
}

func TestTheUserSeesTheTodoList(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, `call TodoWrite {"todos":[{"content":"Read","status":"completed"},{"step":"Fix","status":"in-progress"},{"content":"Test"}]}`)
	r.Configure(contract.ConfigureParams{Mode: contract.ModePlan, PermissionMode: contract.PermissionAsk})
	r.Chat("go")
	card := r.Detail().Messages[2].Card()
	if card.Output != "[x] Read\n[>] Fix\n[ ] Test" || card.Summary != "1 of 3 done" || card.Subject != "Fix" || !card.StartsOpen() {
		t.Errorf("the card is %+v", card)
	}
}

func TestGrantsEndWhenModesAreChosen(t *testing.T) {
	needsBash(t)
	t.Parallel()
	const touch = `call Bash {"command":"touch a"}` + "\n\n"
	r := enginetest.New(t, touch+`call SubmitPlan {"title":"T","markdown":"M","question":"Q"}`+"\n\n"+touch)
	allow := func() {
		enginetest.Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: r.Approval().RequestID, Decision: contract.AllowSession})
		r.Ends("completed")
	}
	granted := func() bool { return len(enginetest.Call(r, contract.PermissionsListSessionGrants, r.By()).Grants) > 0 }
	r.Configure(contract.ConfigureParams{Mode: contract.ModePlan, PermissionMode: contract.PermissionAsk})
	r.Send("plan")
	allow()
	r.AnswerPlan(contract.PlanApprove)
	allow() // it asks again
	if r.Configure(contract.ConfigureParams{ThinkingLevel: "low"}); !granted() {
		t.Error("another choice ended the grant")
	}
	if r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAcceptEdits}); granted() {
		t.Error("choosing the same permission mode again left the grant")
	}
}

func TestAbortStopsAnOutsideAgentsCommand(t *testing.T) {
	needsBash(t)
	t.Parallel()
	r := enginetest.New(t, "")
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	enginetest.Call(r, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: r.Task})
	done := make(chan contract.ToolResult)
	go func() {
		defer close(done)
		done <- enginetest.Call(r, contract.ToolsExecute, contract.ExecuteParams{
			ToolCallRef: contract.ToolCallRef{SessionID: r.Task, ToolCallID: "c"}, ToolName: "Bash", Mode: contract.ModeAgent,
			Args: json.RawMessage(`{"command":"sleep 600"}`), ExpectedCommandShellID: "bash", ExpectedCommandShellDialect: "posix",
		})
	}()
	enginetest.Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: r.Approval().RequestID, Decision: contract.AllowOnce})
	enginetest.Call(r, contract.AgentAbort, r.By())
	if result := <-done; result.ErrorCode != "TOOL_ABORTED" {
		t.Errorf("the command ended with %s", result.Content)
	}
}
