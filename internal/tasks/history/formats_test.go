package history_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/tasks/history"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

var samples = []struct {
	from, file, title string
	// times are the minutes at which the task was made and last changed.
	times    string
	messages string
	skipped  []string
}{
	{"claude", "claude.jsonl", "Repair the sum", "10:04 10:34", `
user: Fix the sum +image
assistant: Looking. <Test first.>
command Bash(go test) [exit 1] "FAIL" error
read Read(sum.png) [] "A picture." +image
user: Keep it small
assistant: 
edit Edit(sum.go) [+1 -1] "" @@ -7,1 +7,1 @@
assistant: Fixed. �
usercommand Bash(ls) [] "sum.go"
summary: The sum was fixed. keeps -1
user: /review main
assistant: 
todo TodoWrite() [1 of 2 done] "[x] Read\n[ ] Push"
assistant: 
 mcp__git.hub__push(to main) [denied] "The user doesn't want to proceed." denied
user: Try again
assistant:  error{"code":"IMPORTED","message":"API Error: 529"}
user: And again
assistant: 
search Grep(TODO) [interrupted] "" interrupted`,
		[]string{"1 damaged or unfinished line", "1 prompt that had been taken back, with what followed"}},
	{"codex", "codex.jsonl", "Fix the sum", "10:01 10:28", `
user: Fix the sum +image
assistant: Looking. <Test first.>
command exec_command(go test) [exit 1] "FAIL" error
command shell(ls) [exit 0] "sum.go"
assistant: 
edit apply_patch(sum.go, NOTES) [+2 -1] "" Update /src/app/sum.go
assistant: 
fetch web_search(go sum) [] ""
assistant: Fixed.
summary: The sum was fixed. keeps -1
user: Go on
assistant: Well, aborted`,
		[]string{"1 tool result with no call", "1 prompt that had been taken back, with what followed"}},
	{"codex", "codex-oldest.jsonl", "Fix the sum", "10:00 10:00", `
user: Fix the sum
assistant: 
command local_shell(go test) [] "ok"
assistant: 
 lookup({not json) [] ""
assistant: Fixed.`, nil},
	{"pi", "pi.jsonl", "Repair the sum", "10:01 10:11", `
user: Fix the sum
assistant: Looking. <Test first.>
command bash(go test) [exit 1] "FAIL" error
edit edit(sum.go) [+1 -1] "" 
usercommand Bash(ls) [exit 0] "sum.go"
user: Go on +image
assistant:  error{"code":"IMPORTED","message":"Overloaded"}
summary: The sum was fixed. keeps 5`,
		[]string{"1 prompt that had been taken back, with what followed"}},
	{"pi", "pi-v1.jsonl", "Fix the sum", "10:01 10:04", `
user: Fix the sum
assistant: Fixed.
user: Go on
summary: The sum was fixed. keeps 2`, nil},
	{"opencode", "opencode.json", "Repair the sum", "10:00 10:06", `
user: Fix the sum +image
assistant: Looking. <Test first.>
command bash(go test) [exit 1] "FAIL" error
edit edit(sum.go) [+1 -1] "" @@ -7,1 +7,1 @@
edit write(/etc/sum) [denied] "The user rejected permission." denied
summary: The sum was fixed. keeps -1
user: Go on
assistant: 
read read(a.go) [interrupted] "" interrupted`,
		[]string{"1 prompt that had been taken back, with what followed"}},
}

func TestFormats(t *testing.T) {
	for _, s := range samples {
		for form, save := range map[string]func(string) string{
			"plain": func(text string) string { return text },
			"windows": func(text string) string {
				return "\ufeff" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n\r\n")
			},
		} {
			t.Run(s.file+"/"+form, func(t *testing.T) {
				r := newRig(t)
				report := r.imports(s.from, r.put(s.file, save(sample(t, s.file))))
				task := r.only()
				r.same(strings.Split(s.messages, "\n")[1:], outline(task))
				r.reports(report, append([]string{history.Summary(report)}, s.skipped...)...)
				times := task.CreatedAt.Time().Format("15:04 ") + task.UpdatedAt.Time().Format("15:04")
				r.same([]any{s.title, contract.Group("/src/app"), s.times, len(task.Messages)}, []any{task.Title, task.Group, times, report.Messages})
				if reply := task.Messages[1]; reply.Thinking != "" {
					r.same(int64(115), reply.Usage.TotalTokens)
				}
				r.same(1, len(enginetest.Call(r.Rig, contract.SearchQuery, contract.SearchParams{Query: "FIX THE SUM"}).Hits))
			})
		}
	}
}

// The scripted model fails the test if it is sent a history that the real API would refuse.
func TestAnyModelCarriesOn(t *testing.T) {
	for _, s := range samples {
		t.Run(s.file, func(t *testing.T) {
			r := newRig(t)
			text := strings.ReplaceAll(sample(t, s.file), "/src/app", filepath.ToSlash(r.Project))
			for _, protocol := range []string{modeltest.OpenAI, modeltest.Responses, modeltest.Anthropic, modeltest.Gemini} {
				// With a blank summary, the whole transcript is sent.
				for summary, told := range map[string]string{"The sum was fixed.": "", "": "Fix the sum"} {
					r.imports(s.from, r.put(s.file, strings.ReplaceAll(text, "The sum was fixed.", summary)))
					r.Task = r.only().ID
					p := contract.ProviderParams{Name: protocol, Protocol: protocol, BaseURL: &r.Model.URL, SecretValue: "key"}
					switch protocol {
					case modeltest.Responses:
						p.Protocol, p.APIStyle = contract.ProtocolOpenAI, new("responses")
					case modeltest.OpenAI:
						p.Protocol = contract.ProtocolCompatible
					}
					provider := enginetest.Call(r.Rig, contract.ProvidersCreate, p).Provider
					r.Configure(contract.ConfigureParams{ProviderID: provider.ID, ModelID: modeltest.Model, ThinkingLevel: "low"})
					r.carryOn(r.Task, "What next?")
					r.same(protocol, r.LastRequest().Protocol)
					r.Told(told, "What next?")
					if messages := r.Detail().Messages; !strings.HasPrefix(messages[len(messages)-1].Content, "Reply ") {
						t.Fatalf("%s: %q", protocol, outline(r.Detail()))
					}
					enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task})
				}
			}
		})
	}
}

func TestTheUsualFolders(t *testing.T) {
	r := newRig(t)
	r.put(".claude/projects/-src-app/s1.jsonl", sample(t, "claude.jsonl")+`{"type":"custom-title","customTitle":"A\nname"}`)
	r.put(".claude/projects/-src-app/agent-1.jsonl", sample(t, "claude.jsonl"))
	r.put(".claude/projects/-src-app/s1/subagents/x.jsonl", sample(t, "claude.jsonl"))
	r.put(".claude/projects/-src-app/empty.jsonl", "")
	r.put(".claude/projects/-src-app/other.jsonl", sample(t, "pi.jsonl"))
	r.put(".claude/history.jsonl", `{"display":"not a session"}`)
	r.reports(r.imports("Claude Code", ""), "Imported 1 new task from Claude Code, with 19 messages.", "1 damaged or unfinished line",
		"1 file in another format", "1 prompt that had been taken back, with what followed", "2 transcripts of a subagent", "1 session with no messages")

	packer, _ := zstd.NewWriter(nil)
	packed := string(packer.EncodeAll([]byte(sample(t, "codex-oldest.jsonl")), nil))
	r.put("moved/archived_sessions/rollout-0.jsonl.zst", packed)
	r.put("moved/sessions/2026/03/01/rollout-1.jsonl", sample(t, "codex.jsonl"))
	r.put("moved/sessions/2026/03/01/rollout-1.jsonl.zst", "never read")
	r.put("moved/sessions/2026/03/01/rollout-2.jsonl.zst", packed[:40])
	r.put("moved/sessions/2026/03/01/rollout-3.jsonl", `{"type":"session_meta","payload":{"id":"s3","source":{"subagent":"review"}}}`)
	r.put("moved/session_index.jsonl", `{"id":"s1","thread_name":"Old"}`+"\n"+`{"id":"s1","thread_name":"B name"}`)
	r.Env = append(r.Env, "CODEX_HOME="+filepath.Join(r.home, "moved"))
	r.Connect()
	report := r.imports("codex", "")
	r.reports(report, "Imported 2 new tasks from Codex, with 17 messages.", "1 file that could not be read to the end",
		"1 tool result with no call", "1 prompt that had been taken back, with what followed", "1 transcript of a subagent")
	r.same(true, report.Skipped[0].Failed)

	r.put(".pi/agent/sessions/--src-app--/1_s1.jsonl", sample(t, "pi.jsonl"))
	r.imports("pi", "")
	var got []any
	for _, task := range r.tasks() {
		got = append(got, task.Title, task.Archived)
	}
	r.same([]any{"A name", false, "B name", false, "Fix the sum", true, "Repair the sum", false}, got)
}

func TestOddCountsAndAnotherOrderCostNoMessage(t *testing.T) {
	r := newRig(t)
	r.imports("opencode", r.put("s.json", `{"messages":[{"parts":[{"type":"text","text":"Kept"}],
		"info":{"role":"assistant","time":{"created":1.7e12},"tokens":{"input":10.0,"output":"n/a"}}}],"info":{"id":"s"}}`))
	r.same([]string{"assistant: Kept"}, outline(r.only()))
}

// claudeLines joins lines into a session, each the child of the one before it.
func claudeLines(members ...string) (text string) {
	for i, m := range members {
		text += fmt.Sprintf(`{"sessionId":"s","uuid":"%d","parentUuid":"%d",%s}`+"\n", i+1, i, m)
	}
	return text
}

func TestOddMembersCostNoMessage(t *testing.T) {
	r := newRig(t)
	report := r.imports("claude", r.put("s.jsonl", claudeLines(
		`"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"find"}]}`,
		`"type":"user","message":{"content":[{"type":"tool_result","content":[{"type":"search_result","source":"a page","content":"Found"}],"tool_use_id":"t"}]}`)))
	r.same([]string{"assistant: ", `search find() [] "Found"`}, outline(r.only()))
	r.reports(report, history.Summary(report), "1 part of a message, in a form that berth does not know")

	// A number counts however it is spelled, and a count that is missing makes no other negative.
	respell := strings.NewReplacer(`"num_turns":1`, `"num_turns":1.0`, `"exitCode":0`, `"exitCode":"0"`, `"exit": 1`, `"exit": 1.0`, `"input_tokens":110`, `"input_tokens":null`)
	for _, s := range samples {
		if text := sample(t, s.file); respell.Replace(text) != text {
			r := newRig(t)
			r.imports(s.from, r.put(s.file, respell.Replace(text)))
			r.same(strings.Split(s.messages, "\n")[1:], outline(r.only()))
			r.same(true, r.only().Messages[1].Usage.InputTokens >= 0)
		}
	}
}

func TestOnlyWhatWasTypedIsAPromptAndOnce(t *testing.T) {
	r := newRig(t)
	r.imports("claude", r.put("s.jsonl", claudeLines(
		`"type":"user","message":{"content":"<system-reminder>Be brief.</system-reminder>\nClose the <div>"}`,
		`"type":"assistant","message":{"id":"1","content":"Working."}`,
		`"type":"queue-operation","operation":"remove","content":"First"`,
		`"type":"queue-operation","operation":"remove","content":"Second"`,
		`"type":"attachment","attachment":{"type":"queued_command","prompt":"First"}`,
		`"type":"attachment","attachment":{"type":"queued_command","prompt":"Second"}`,
		`"type":"assistant","message":{"id":"2","content":"Closed."}`,
		`"type":"user","message":{"content":"<task-notification>done</task-notification>\nRead the output file to retrieve the result: /tmp/1"}`,
		`"type":"attachment","attachment":{"type":"queued_command","prompt":"First"}`,
		`"type":"user","message":{"content":"<ide_ is a prefix>"}`)))
	r.same([]string{"user: Close the <div>", "assistant: Working.", "user: First", "user: Second", "assistant: Closed.", "user: First", "user: <ide_ is a prefix>"}, outline(r.only()))
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ from, path, want string }{
		{"cursor", "", "name one of claude, codex, pi, opencode"},
		{"claude", "", "there are no sessions of Claude Code in " + filepath.Join(r.home, ".claude")},
		{"opencode", "", "opencode export ID"},
		{"pi", "here", "relative"},
		{"pi", filepath.Join(r.home, "absent"), "there is no file or folder"},
		{"pi", r.put("a.jsonl", sample(t, "claude.jsonl")), "is not a session of pi"},
		{"codex", r.put("b.jsonl", sample(t, "pi.jsonl")), "is not a session of Codex"},
		{"claude", r.put("c.jsonl", sample(t, "codex.jsonl")), "is not a session of Claude Code"},
		{"opencode", r.put("d.db", "SQLite format 3\x00"), "is not a session of opencode"},
	} {
		_, err := contract.HistoryImport.Call(r.Ctx, r.Client, contract.HistoryParams{From: c.from, Path: c.path})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s at %q: got %v, want %q", c.from, c.path, err, c.want)
		}
	}
	r.same(0, len(r.tasks()))
}
