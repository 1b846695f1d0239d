package agent_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

func needsBash(t *testing.T) {
	if runtime.GOOS == "windows" {
		testscripts.Skip(t, "the commands are written for bash")
	}
}

func TestEditAcrossARestartThenRewind(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			const edit = `call Edit {"path":"a.txt","old_string":"old","new_string":"new"}` + "\n"
			r := enginetest.New(t, "think Look.\n"+`call Read {"path":"a.txt"}`+"\n"+edit+"\n"+edit+`call Write {"path":"b.txt","content":"b"}`+"\n\ntext Done.")
			r.WriteFile("a.txt", "old text")
			r.Use(protocol)
			r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk, ThinkingLevel: "low"})
			r.Send("fix it")
			r.Approval()
			r.Restart()
			enginetest.Call(r, contract.AgentRetry, r.By())
			for range 2 {
				enginetest.Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: r.Approval().RequestID, Decision: contract.AllowOnce})
			}
			r.Ends("completed")
			r.Shows("fix it", "Read", "Edit[interrupted]", "Edit", "Write", "Done.")
			r.Told("old text", "Changed a.txt", "!hunks")
			if last := r.LastRequest(); last.Thinking == "" || protocol != contract.ProtocolGemini && last.Messages[1].Thinking != "Look." {
				t.Errorf("the reasoning did not go back: %s", last.Body)
			}

			r.WriteFile("b.txt", "the user's")
			rewind := contract.RewindParams{SessionID: r.Task, MessageID: "fix it", Preview: true}
			preview := enginetest.Call(r, contract.AgentRewind, rewind)
			if len(preview.Files) != 2 || preview.Prompt.Content != "fix it" || preview.Messages != 8 || r.File("a.txt") != "new text" {
				t.Fatalf("the preview is %+v", preview)
			}
			rewind.Preview = false
			enginetest.Call(r, contract.AgentRewind, rewind)
			r.Shows()
			if r.File("a.txt") != "old text" || r.File("b.txt") != "the user's" {
				t.Errorf("the files hold %q and %q", r.File("a.txt"), r.File("b.txt"))
			}
		})
	}
}

func TestBadCallsAreAnsweredAndNotRun(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, `call Write {"path":"a","content":"cu`+"\ncall Launch {}\n\n"+`call Write {"path":"a","content":"whole?"}`+"\nlength\n\n"+`call Write {"path":"a","content":"x"}`+"\ntext Then\ncut")
	r.Send("go")
	r.Ends("STREAM_CUT")
	r.Shows("go", "Write[error]", "Launch[error]", "Write[error]", "Then[error]")
	r.Told("not a JSON object", "cut off by the output limit")
	if r.File("a") != "absent" {
		t.Error("a call was run")
	}
}

func TestARepeatedFailureStopsTheModel(t *testing.T) {
	t.Parallel()
	const read, write = `call Read {"path":"none"}` + "\n\n", `call Write {"path":"a","content":"x"}` + "\n\n"
	r := enginetest.New(t, read+read+write+"always\ncall Glob\n"+read)
	r.Send("go")
	r.Ends("REPEATED_FAILURE")
	r.Shows("go", "Read[error]", "Read[error]", "Write", "Glob", "Read[error]", "Glob", "Read[error]", "Glob", "Read[error]", "[error]")
}

func TestUnattendedDeniesWithoutAsking(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, `call Write {"path":"a","content":"x"}`)
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "go", Unattended: true})
	r.Ends("completed")
	r.Shows("go", "Write[denied]", "Reply 2.")
}

func TestCommands(t *testing.T) {
	needsBash(t)
	t.Parallel()
	r := enginetest.New(t, `call Bash {"command":"echo $COLOUR-$OPENAI_API_KEY-end; sleep 600"}`+"\ncall Glob")
	r.Env = append(r.Env, "COLOUR=teal", "OPENAI_API_KEY=sk-secret")
	r.Connect()
	shell := contract.PromptParams{SessionID: r.Task, Content: "echo $((6*7))", MessageID: "sum"}
	enginetest.Call(r, contract.AgentShell, shell)
	r.Ends("completed")
	enginetest.Call(r, contract.AgentShell, shell)
	r.Send("go")
	r.Await(func(c contract.Change) bool { return strings.Contains(c.Text, "-end") })
	enginetest.Refused(r, contract.AgentShell, contract.PromptParams{SessionID: r.Task, Content: "true"}, contract.CodeAgentBusy)
	enginetest.Call(r, contract.AgentAbort, r.By())
	r.Ends("aborted")
	r.Chat("and?")
	r.Shows("Bash", "go", "Bash[aborted]", "and?", "Reply 2.")
	r.Told("$ echo $((6*7))\n42", "teal--end")
}
