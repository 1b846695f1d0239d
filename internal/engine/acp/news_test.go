package acp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

const handedOver = "began a new session, and was given the transcript so far"

func (r rig) toldOnce(texts ...string) {
	r.Helper()
	for _, text := range texts {
		if request := r.LastRequest().Text(); strings.Count(request, text) != 1 {
			r.Errorf("want %q once in the request:\n%.4000s", text, request)
		}
	}
}

func TestAfterARestart(t *testing.T) {
	t.Parallel()
	for quirk, notices := range map[string][]string{"resumes": nil, "replays": nil, "forgetful": {handedOver}, "lost": {handedOver}} {
		t.Run(quirk, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			r := start(t, "", quirk, "env.HOME = '"+home+"'")
			r.Chat("apples")
			r.Restart()
			if quirk == "lost" {
				os.RemoveAll(filepath.Join(home, ".acptest"))
			}
			r.Chat("pears")
			r.Chat("plums")
			r.Shows("apples", "Reply 1.", "pears", "Reply 2.", "plums", "Reply 3.")
			r.toldOnce("apples", "Reply 1.", "pears", "Reply 2.", "plums")
			r.notices(notices...)
		})
	}
}

func TestSwitchingEnginesHandsOverWhatWasMissed(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	r.Configure(contract.ConfigureParams{Agent: contract.BuiltinAgent})
	r.Chat("apples")
	r.Configure(contract.ConfigureParams{Agent: "mine"})
	r.says("/status", "Mode default, model small.")
	r.has(r.last().Notices[0], "without the transcript")
	r.Chat("pears")
	r.has(r.last().Notices[0], handedOver)
	r.Configure(contract.ConfigureParams{Agent: contract.BuiltinAgent})
	r.Chat("plums")
	r.Configure(contract.ConfigureParams{Agent: "mine"})
	r.Chat("figs")
	r.has(r.last().Notices[0], "since its last turn")
	r.toldOnce("apples", "Reply 1.", "pears", "Reply 2.", "plums", "Reply 3.", "figs")
}

func TestARegeneratedReplyIsForgotten(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	r.Chat("apples")
	r.Chat("pears")
	enginetest.Call(r.Rig, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: "pears"})
	r.Ends("completed")
	r.Told("!Reply 2.")
	r.toldOnce("apples", "Reply 1.", "pears")
	r.notices(handedOver)
}

// Claude Code is known to keep a prompt that its model failed, and another agent is not.
func TestARetryDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, notices := range map[string][]string{"claude": nil, "mine": {handedOver}} {
		r := start(t, "text Yes.\n\nstatus 400 No credit.", fmt.Sprintf("[agents.claude]\ncommand = %q\nargs = [%q]", os.Args[0], acptest.Flag))
		r.Configure(contract.ConfigureParams{Agent: name})
		r.Chat("apples")
		r.fails("pears", "AGENT_FAILED", "No credit")
		enginetest.Call(r.Rig, contract.AgentRetry, r.By())
		r.Ends("completed")
		r.toldOnce("apples", "pears")
		r.notices(notices...)
	}
}

func TestTheUsersOwnCommandIsHeard(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	r.Chat("apples")
	enginetest.Call(r.Rig, contract.AgentShell, contract.PromptParams{SessionID: r.Task, Content: "echo $((6*7))"})
	r.Ends("completed")
	r.Chat("pears")
	r.toldOnce("apples", "42")
	r.notices()
}

func TestTheFirstPromptInAWorktreeIsNoHandOver(t *testing.T) {
	t.Parallel()
	for prompt, reply := range map[string]string{"apples": "Reply 1.", "/status": "Mode default, model small."} {
		r := start(t, "")
		gittest.Init(t, r.Project).Commit("first")
		r.Configure(contract.ConfigureParams{Workplace: contract.WorkplaceWorktree})
		r.says(prompt, reply)
		if prompt == "apples" {
			r.Told("apples", "This task works on berth/", "!<transcript>", "!did not finish")
		}
		r.Chat("pears")
		r.notices()
	}
}

func TestALongTranscriptKeepsItsEnds(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	r.Seed(400, 2000)
	r.Chat("pears")
	r.Told("message 0 ", "!message 100 ", "message 399 ", "pears")
	r.notices("Part of it was left out")
}
