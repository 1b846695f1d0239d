package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func put(r *enginetest.Rig, name, text string) {
	if err := os.MkdirAll(filepath.Dir(filepath.Join(r.Project, name)), 0o700); err != nil {
		r.Fatal(err)
	}
	r.WriteFile(name, text)
}

func awaitHolds(r *enginetest.Rig, names ...string) {
	for _, name := range names {
		if err := r.Model.AwaitHold(r.Ctx, name); err != nil {
			r.Fatal(err)
		}
	}
}

const twoSubagents = `when begin
call Task {"prompt":"left"}
call Task {"subagent_type":"explore","prompt":"right"}
usage 100 0

when left
text "Left "
hold left
text report.
usage 20 0

when right
text "Right "
hold right
text report.
usage 3 0

when begin
text Both.
usage 1000 0`

func TestSubagentsWorkAtOnceInFreshContexts(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, twoSubagents)
	r.WriteFile("AGENTS.md", "Use tabs.")
	r.Send("begin")
	awaitHolds(r, "left", "right")
	r.Told("You are a subagent", "Use tabs.", "!begin")
	if got := r.LastRequest().Tools; !slices.Contains(got, "Grep") || slices.ContainsFunc(got, func(name string) bool {
		return slices.Contains([]string{"Task", "Bash", "Edit", "Write", "WebFetch", "TodoWrite", "Job"}, name)
	}) {
		t.Errorf("the subagent that explores has %v", got)
	}
	r.Model.Release("right")
	r.Await(func(c contract.Change) bool { return c.Message != nil && c.Message.Card().Summary == "done, 0 calls" })
	r.Model.Release("left")
	r.Ends("completed")
	r.Shows("begin", "Right report.", "Left report.", "Task", "Task", "Both.")
	if m := r.LastRequest().Messages; len(m) != 4 || m[2].Text != "Left report." || m[3].Text != "Right report." {
		t.Errorf("the parent read %+v", m)
	}
	if spent := r.Detail().Spent; spent.Requests != 4 || spent.InputTokens != 1123 {
		t.Errorf("the task has spent %+v", spent)
	}
}

func TestStopAndTheHostsEndReachEverySubagent(t *testing.T) {
	t.Parallel()
	for status, end := range map[contract.MessageStatus]func(*enginetest.Rig){"aborted": (*enginetest.Rig).Stop, "interrupted": (*enginetest.Rig).Restart} {
		r := enginetest.New(t, twoSubagents)
		r.Send("begin")
		r.AwaitText()
		r.AwaitText()
		end(r)
		cut := slices.DeleteFunc(r.Detail().Messages, func(m contract.Message) bool { return m.Status != status })
		if len(cut) != 4 || !strings.HasSuffix(cut[0].Content, "t ") || cut[0].ParentToolCallID == "" {
			t.Errorf("these are %s: %+v", status, cut)
		}
		enginetest.Call(r, contract.AgentRetry, r.By())
		r.Ends("completed")
		r.Told("before it was stopped")
	}
}

const editingSubagent = `when begin
call Task {"agent":"fixer","prompt":"mend"}

when mend
call Write {"path":"f","content":"new"}
call Task {"prompt":"deeper"}
call Bash {"command":"touch g"}

when mend
status 400 No more.`

func TestASubagentAsksTheUserAndItsEditsAreUndone(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, editingSubagent)
	put(r, ".claude/agents/fixer.md", "---\ndescription: Mends.\ntools: Write, Task\npermissionMode: bypassPermissions\n---\nYou mend.")
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	r.Send("begin")
	enginetest.Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: r.Approval().RequestID, Decision: contract.AllowOnce})
	r.Ends("completed")
	r.Told("the subagent failed", "No more")
	r.Shows("begin", "Write", "Task[error]", "Bash[error]", "[error]", "Task[error]", "Reply 4.")
	if r.File("f") != "new" || !strings.Contains(r.Model.Requests()[1].System, "You mend.") {
		t.Errorf("f is %q", r.File("f"))
	}
	if enginetest.Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: "begin"}); r.File("f") != "absent" {
		t.Error("the rewind left the subagent's file")
	}
}

func TestASubagentIsHeldToItsParentsModeAndRules(t *testing.T) {
	t.Parallel()
	for mode, rules := range map[contract.Mode][]contract.Rule{"plan": nil, "agent": {{Pattern: "Write", Deny: true}, {Pattern: "touch *", Deny: true}}} {
		r := enginetest.New(t, editingSubagent)
		put(r, ".berth/agents/fixer.md", "---\ndescription: Mends.\n---\n")
		r.Configure(contract.ConfigureParams{Mode: mode})
		enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "begin", Unattended: true, Rules: rules})
		r.Ends("completed")
		r.Shows("begin", "Write[denied]", "Task[error]", "Bash[denied]", "[error]", "Task[error]", "Reply 4.")
	}
}

func TestASubfoldersInstructionsArriveWithTheFirstWorkThere(t *testing.T) {
	needsBash(t)
	t.Parallel()
	const read = `call Read {"path":"web/a"}` + "\n"
	r := enginetest.New(t, "text Hi.\n\n"+read+read+"\ntext Read.\n\n"+read+`call Bash {"command":"cd api; true"}`)
	put(r, "web/a", "text")
	put(r, "web/AGENTS.md", "Web rule.")
	put(r, "api/CLAUDE.md", "API rule.")
	r.Chat("one")
	r.Told("!rule.")
	r.Chat("two")
	r.Told("Web rule.", "!API rule.")
	r.Restart()
	r.Chat("three")
	if r.Told("API rule."); strings.Count(r.LastRequest().Text(), "Web rule.") != 1 {
		t.Errorf("the model read:\n%s", r.LastRequest().Text())
	}
}
