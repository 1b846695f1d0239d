package acp_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestAFaultFailsOnlyItsTurn(t *testing.T) {
	t.Parallel()
	codex := updates(`{"sessionUpdate":"session_info_update","_meta":{"codex":{"threadStatus":{"type":"systemError"}}}}`) + `text {"error":{"message":"No credit."}}`
	for name, c := range map[string]struct {
		script, prompt, code string
		traits, want         []string
	}{
		"dies at once":     {"", "hi", "AGENT_FAILED", []string{"dies"}, []string{"mine exited with status 2", "no licence"}},
		"never answers":    {"", "hi", "AGENT_FAILED", []string{"mute", "start_timeout = 3"}, []string{"did not answer within 3s"}},
		"needs a login":    {"", "hi", "AGENT_LOGIN_REQUIRED", []string{"loggedout"}, []string{"needs a login", "in a terminal"}},
		"crashes":          {"", "/crash", "AGENT_FAILED", nil, []string{"exited with status 3", "out of memory"}},
		"hangs":            {"", "/hang", "AGENT_FAILED", []string{"silence_timeout = 1"}, []string{"sent nothing for 1s"}},
		"gives no reason":  {"", "/fail \x1b[31mat line 7\x1b[0m.", "AGENT_FAILED", nil, []string{"mine failed: Internal error", "stdout: at line 7."}},
		"garbles an error": {"", `/fail {"jsonrpc":"2.0","id":4,"error":"No credit"}`, "AGENT_FAILED", nil, []string{"not of the protocol", "No credit"}},
		"says nothing":     {`text ""`, "hi", "EMPTY_REPLY", nil, []string{"no answer"}},
		"is cut off":       {"text So\nlength", "hi", "OUTPUT_LIMIT", nil, []string{"output limit"}},
		"hides an error":   {codex, "hi", "AGENT_FAILED", nil, []string{"mine failed: No credit."}},
		"is refused":       {"status 400 No credit", "hi", "AGENT_FAILED", nil, []string{"No credit"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, c.script, c.traits...)
			r.fails(c.prompt, c.code, c.want...)
			if last := r.last(); !last.IsError || c.prompt == "/crash" && last.Content != "So far" {
				t.Errorf("the transcript ends with %+v", last)
			}
			r.setUp()
			r.Chat("again")
			r.toldOnce("again")
		})
	}
}

func TestTheReplyAfterARetryStandsAlone(t *testing.T) {
	t.Parallel()
	r := start(t, "text So far\ndrop")
	r.fails("hi", "AGENT_FAILED")
	enginetest.Call(r.Rig, contract.AgentRetry, r.By())
	r.Ends("completed")
	r.Shows("hi", "So far[error]", "Reply 2.")
	if m := r.Detail().Messages; m[2].Continues(&m[1]) {
		t.Error("the two replies are read as one")
	}
}

func TestStopEndsAnAgentThatIgnoresIt(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	r.Send("/hang")
	r.AwaitText()
	r.Stop()
	r.Chat("again")
	r.Shows("/hang", "Wait[aborted]", "again", "Reply 1.")
}

func TestStopDuringTheStart(t *testing.T) {
	t.Parallel()
	r := start(t, "", "mute")
	r.Send("hi")
	r.Stop()
	r.setUp()
	r.Chat("again")
	r.toldOnce("hi\n", "again")
}

func TestACommandThatFailedDoesNotRunWithTheNextPrompt(t *testing.T) {
	t.Parallel()
	r := start(t, "", "dies")
	r.fails("/env HOME", "AGENT_FAILED")
	r.setUp()
	r.says("hi", "Reply 1.")
	r.toldOnce("/env HOME")
}

func TestRubbishIsSkipped(t *testing.T) {
	t.Parallel()
	r := start(t, "text One\ntext Two", "noisy")
	r.says("hi", "OneTwo")
}

func TestABurstLosesNothing(t *testing.T) {
	r := start(t, "")
	if got := r.reply("/burst 100000"); got != strings.Repeat("x", 100_000) {
		t.Errorf("the reply has %d bytes", len(got))
	}
}

func TestALimitOfStepsIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	enginetest.Refused(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "hi", MaxSteps: 3}, contract.CodeInvalidParams)
}

func TestAgentWithNoModelsNeedsALogin(t *testing.T) {
	t.Parallel()
	r := start(t, "", "modelless")
	r.Chat("Of an agent that Berth does not know, that says nothing.")
	r.setUpAs("opencode", "modelless")
	r.Configure(contract.ConfigureParams{Agent: "opencode"})
	r.fails("hi", "AGENT_LOGIN_REQUIRED", "no models", "opencode auth login")
	if info := r.info("opencode", ""); info.Model != "" {
		t.Errorf("what it offered with no login is kept: %+v", info)
	}
}
