//go:build interop

package interop

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	os.Exit(m.Run())
}

// An outsider is a real agent that runs a task's turns. Berth finds it on PATH, with no settings.
type outsider struct {
	name, spec, program string
	// setUp points it at the scripted model, and returns what its environment needs.
	setUp func(home historian, model string) []string
	// command and write are its calls, with verbs for a command, and for a path and a line.
	command, write string
	// plan is its call that makes a to-do list of one item. planTitle is all that it then reports, if it hides the list.
	plan, planTitle string
	// otherModel is one that it offers, and that the scripted model is then asked for.
	otherModel string
	// echo is its call of the MCP server's tool.
	echo string
	// loggedOut is like setUp, but gives it no key. login is what Berth then says to run.
	loggedOut func(home historian, model string) []string
	login     string
	// hidesExit says that it reports a command as completed, whatever its exit status.
	hidesExit bool
}

var outsiders = []outsider{{
	name: "claude", spec: "@agentclientprotocol/claude-agent-acp@0.117.1", program: "claude-agent-acp",
	setUp: func(_ historian, model string) []string {
		return []string{"ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	},
	command: `Bash {"command":%q}`, write: `Write {"file_path":%q,"content":"%s\n"}`, otherModel: "haiku",
	plan: `TodoWrite {"todos":[{"content":"Peel","activeForm":"Peel","status":"in_progress"}]}`,
	loggedOut: func(_ historian, model string) []string {
		return []string{"ANTHROPIC_BASE_URL=" + model, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	},
	echo: "mcp__small__echo", login: "claude-agent-acp --cli auth login",
}, {
	name: "codex", spec: "@agentclientprotocol/codex-acp@2.13.0", program: "codex-acp",
	setUp:   historian.setUpCodex,
	command: `exec_command {"cmd":%q,"sandbox_permissions":"require_escalated","justification":"A test"}`,
	write:   `exec_command {"cmd":"apply_patch <<'END'\n*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\nEND"}`, otherModel: "gpt-6.2-sol",
	plan: `update_plan {"plan":[{"step":"Peel","status":"in_progress"}]}`,
	loggedOut: func(home historian, model string) []string {
		home.write(".codex/config.toml", fmt.Sprintf("analytics.enabled = false\nopenai_base_url = %q\nchatgpt_base_url = %[1]q", model))
		return nil
	},
	echo: "mcp__small/echo", login: "codex-acp cli login",
}, {
	name: "opencode", spec: "opencode-ai@1.19.5", program: "opencode",
	setUp:   historian.setUpOpencode,
	command: `bash {"command":%q,"description":"A test"}`, write: `write {"filePath":%q,"content":"%s\n"}`, otherModel: "scripted/other",
	plan: `todowrite {"todos":[{"content":"Peel","status":"in_progress","priority":"high"}]}`,
	loggedOut: func(home historian, model string) []string {
		env := home.setUpOpencode(model)
		// It would fall back to a free model of its makers'.
		home.write(".config/opencode/opencode.json", `{"disabled_providers":["opencode"]}`)
		return env
	},
	echo: "small_echo", login: "opencode auth login",
}, {
	name: "gemini", spec: "@google/gemini-cli@0.72.0", program: "gemini",
	setUp: func(home historian, model string) []string {
		home.write(".gemini/settings.json", `{"privacy":{"usageStatisticsEnabled":false},"security":{"auth":{"selectedType":"gemini-api-key"}}}`)
		// Only Gemini 2 gets the tool for to-do lists.
		return []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + model, "GEMINI_MODEL=gemini-2.5-pro", "GEMINI_CLI_TRUST_WORKSPACE=true"}
	},
	command: `run_shell_command {"command":%q}`, write: `write_file {"file_path":%q,"content":"%s\n"}`, otherModel: "gemini-3.8-flash",
	plan: `write_todos {"todos":[{"description":"Peel","status":"in_progress"}]}`, planTitle: "Set 1 todo(s)",
	loggedOut: func(home historian, _ string) []string {
		home.write(".gemini/settings.json", `{"privacy":{"usageStatisticsEnabled":false}}`)
		return nil
	},
	echo: "mcp_small_echo", login: "gemini", hidesExit: true,
}}

// A trial is one task of an outsider's. Each step goes on from the one before.
type trial struct {
	*enginetest.Rig
	outsider
}

func TestOutsideAgents(t *testing.T) {
	for _, agent := range outsiders {
		t.Run(agent.name, func(t *testing.T) {
			program := npm(t, agent.spec, agent.program)
			if !offline(t) {
				return
			}
			r := trial{enginetest.New(t, "lenient"), agent}
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			env, home := scratchEnv(t)
			r.Ctx, r.Env = ctx, append(env, "PATH="+strings.Join([]string{filepath.Dir(program), conda(t, node), os.Getenv("PATH")}, ":"))
			r.Connect()
			if output, err := exec.Command("git", "init", r.Project).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			server := mcptest.Command("small")
			r.WriteConfig(fmt.Sprintf("[mcp.small]\ncommand = %q\nargs = [%q, %q]", server.Command, server.Args[0], server.Args[1]))
			r.Configure(contract.ConfigureParams{Agent: agent.name, PermissionMode: contract.PermissionAsk})
			defer func() {
				if t.Failed() {
					for _, m := range r.Detail().Messages {
						t.Logf("%s %s %q %s %s %q", m.Role, m.Status, m.Content, m.ToolResult, m.Error, m.Notices)
					}
				}
			}()
			r.needsLogin(historian{T: t, home: home})
			r.Env = append(r.Env, agent.setUp(historian{T: t, home: home}, r.Model.URL)...)
			r.Connect()
			for _, step := range []func(){r.describes, r.works, r.exits, r.thinks, r.plans, r.sees, r.callsServer, r.isDenied, r.stops, r.restarts, r.rewinds, r.fails, r.changesModel} {
				step()
			}
		})
	}
}

func (r trial) script(format string, args ...any) {
	if err := r.Model.Add(fmt.Sprintf(format, args...)); err != nil {
		r.Fatal(err)
	}
}

func (r trial) answer(decision contract.Decision, words string) contract.PermissionRequest {
	r.Helper()
	change := r.Await(func(c contract.Change) bool {
		return c.Type == contract.ChangeTurnEnded || c.Activity != nil && len(c.Activity.Approvals) > 0
	})
	if change.Activity == nil {
		r.Fatalf("the turn ended with no request for approval: %+v", change.Error)
	}
	request := change.Activity.Approvals[0]
	enginetest.Call(r.Rig, contract.PermissionsResolve, contract.ResolveParams{RequestID: request.RequestID, Decision: decision, Message: words})
	return request
}

func (r trial) lastCard() contract.Card {
	for _, m := range slices.Backward(r.Detail().Messages) {
		if m.Role == contract.RoleTool {
			return m.Card()
		}
	}
	return contract.Card{}
}

// conversation returns the messages of the last request that offered tools. Agents also ask for titles.
func (r trial) conversation() (text string) {
	for _, request := range r.Model.Requests() {
		if len(request.Tools) > 0 {
			request.System = ""
			text = request.Text()
		}
	}
	return text
}

// heard checks how often the model last read each text.
func (r trial) heard(times int, texts ...string) {
	r.Helper()
	for _, text := range texts {
		if n := strings.Count(r.conversation(), text); n != times {
			r.Errorf("the model read %q %d times, want %d", text, n, times)
		}
	}
}

func (r trial) handOvers() (n int) {
	for _, m := range r.Detail().Messages {
		n += strings.Count(strings.Join(m.Notices, ""), "was given the transcript")
	}
	return n
}

func (r trial) needsLogin(home historian) {
	r.Env = append(r.Env, r.loggedOut(home, r.Model.URL)...)
	r.Connect()
	r.Send("Grapes?")
	if why := r.Ends("error").Error; why.Code != "AGENT_LOGIN_REQUIRED" || !strings.Contains(why.Message, r.login) {
		r.Errorf("with no login the turn failed with %+v", why)
	}
}

func (r trial) callsServer() {
	r.script(`call %s {"text":"kiwis"}`, r.echo)
	r.Send("Melons?")
	r.answer(contract.AllowOnce, "")
	r.Ends("completed")
	if card := r.lastCard(); !strings.Contains(card.Output, "Echo: kiwis") {
		r.Errorf("the server's card is %+v", card)
	}
}

func (r trial) describes() {
	list := enginetest.Call(r.Rig, contract.AgentsList, contract.AgentListParams{CommandScope: contract.CommandScope{SessionID: r.Task}, Discover: r.name})
	info := list.Agents[slices.IndexFunc(list.Agents, func(a contract.AgentInfo) bool { return a.Name == r.name })]
	if info.Unavailable != "" || info.MayNotAsk || info.Model == "" || min(len(info.Models), len(info.Modes), len(info.Commands)) == 0 {
		r.Errorf("the agent is %+v", info)
	}
}

func (r trial) works() {
	r.script("text Looking.\ncall "+r.command+"\n\ncall "+r.write+"\n\ntext Quinces.", "touch a; echo $((6*7))", filepath.Join(r.Project, "b"), "new")
	file := enginetest.Call(r.Rig, contract.AttachmentsPut, contract.File{Name: "list.txt", Data: []byte("medlars")}).Attachment
	enginetest.Call(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "Apples?", Attachments: []contract.Attachment{file}})
	command := r.answer(contract.AllowOnce, "")
	edit := r.answer(contract.AllowOnce, "")
	r.Ends("completed")
	if command.Command != "touch a; echo $((6*7))" || edit.Path != "b" || edit.Diff == nil || edit.Diff.Additions != 1 {
		r.Errorf("the requests were %+v and %+v", command, edit)
	}
	var cards []string
	for _, m := range r.Detail().Messages {
		if c := m.Card(); m.Role == contract.RoleTool {
			cards = append(cards, fmt.Sprint(c.Kind, " ", c.Status, " ", strings.TrimSpace(c.Output), c.Proposed != nil))
		}
	}
	if want := []string{"command complete 42false", "edit complete true"}; !slices.Equal(cards, want) {
		r.Errorf("the cards are %q, want %q", cards, want)
	}
	if patch := enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task}).Patch; !strings.Contains(string(patch), "+new") {
		r.Errorf("the changes are %q", patch)
	}
	if spent := r.Detail().Spent; spent.Tokens() == 0 || (spent.CostUSD > 0) != (r.name == "claude") {
		r.Errorf("the task has spent %+v", spent)
	}
	r.heard(1, "medlars")
}

func (r trial) exits() {
	r.script("call "+r.command, "touch e; exit 2")
	r.Send("Cherries?")
	r.answer(contract.AllowOnce, "")
	r.Ends("completed")
	if card := r.lastCard(); card.Unsure != r.hidesExit || (card.Status == contract.MessageError) == r.hidesExit {
		r.Errorf("the card of a command that failed is %+v", card)
	}
}

func (r trial) thinks() {
	r.script("think Are they ripe?\ntext They are.")
	r.Chat("Mangoes?")
	if !slices.ContainsFunc(r.Detail().Messages, func(m contract.Message) bool { return strings.Contains(m.Thinking, "Are they ripe?") }) {
		r.Error("no reply has its thinking")
	}
}

func (r trial) plans() {
	r.script("call %s", r.plan)
	r.Send("Oranges?")
	if r.planTitle != "" { // to Berth it is then a call like any other
		r.answer(contract.AllowOnce, "")
	}
	r.Ends("completed")
	card := r.lastCard()
	listed := card.Kind == contract.CardTodo && strings.Contains(card.Output, "[>] Peel")
	if listed != (r.planTitle == "") || !listed && card.Tool != r.planTitle {
		r.Errorf("the plan's card is %+v, and the tools are %q", card, r.LastRequest().Tools)
	}
}

func (r trial) sees() {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))); err != nil {
		r.Fatal(err)
	}
	file := enginetest.Call(r.Rig, contract.AttachmentsPut, contract.File{Name: "fruit.png", Data: picture.Bytes()}).Attachment
	enginetest.Call(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "Lemons?", Attachments: []contract.Attachment{file}})
	r.Ends("completed")
	if !slices.ContainsFunc(r.Model.Requests(), func(request modeltest.Request) bool {
		return slices.ContainsFunc(request.Messages, func(m modeltest.Message) bool { return len(m.Images) > 0 })
	}) {
		r.Errorf("the model saw no image in %s", r.conversation())
	}
}

func (r trial) isDenied() {
	for _, words := range []string{"", "Try sloes."} {
		r.script("call "+r.command, "touch c")
		r.Send("Pears? " + words[:min(len(words), 3)])
		r.answer(contract.Deny, words)
		r.Ends("completed")
		if card := r.lastCard(); card.Status != contract.MessageDenied || r.File("c") != "absent" {
			r.Errorf("after a denial the card is %+v, and the file %q", card, r.File("c"))
		}
	}
	r.heard(1, "Try sloes.")
}

func (r trial) stops() {
	r.script("text Counting\nsilence")
	r.Send("Plums?")
	r.Await(func(c contract.Change) bool { return strings.Contains(c.Text, "Counting") })
	r.Stop()
	r.script("when Sloes?\nhold")
	r.Send("Sloes?")
	if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
		r.Fatal(err)
	}
	r.Stop()
	r.script("call "+r.command, "touch c")
	r.Send("Damsons?")
	r.Approval()
	r.Stop()
	if card := r.lastCard(); card.Status != contract.MessageAborted || r.File("c") != "absent" {
		r.Errorf("after a stop the card is %+v, and the file %q", card, r.File("c"))
	}
}

func (r trial) restarts() {
	before, cost := r.handOvers(), r.Detail().Spent.CostUSD
	r.Restart()
	r.script("usage 100000 1\ncall "+r.command, "touch d")
	r.Send("Figs?")
	r.answer(contract.AllowOnce, "") // it still asks
	r.Ends("completed")
	r.heard(1, "Apples?", "Quinces.", "Plums?", "Sloes?", "Damsons?", "Figs?")
	if r.handOvers() != before {
		r.Error("the agent did not carry its own session on")
	}
	// Only Claude Code knows a price. Its default model's is $4 for a million tokens.
	if more := r.Detail().Spent.CostUSD - cost; cost > 0 && (more < 0.4 || more > 0.5) {
		r.Errorf("the turn cost $%.2f, after $%.2f", more, cost)
	}
}

func (r trial) rewinds() {
	enginetest.Call(r.Rig, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: "Figs?"})
	before := r.handOvers()
	r.Chat("Dates?")
	r.heard(1, "Apples?", "Quinces.", "Dates?")
	r.heard(0, "Figs?")
	if r.handOvers() == before || r.File("d") != "absent" {
		r.Errorf("after %d hand-overs the file is %q", r.handOvers(), r.File("d"))
	}
}

// Claude Code tries a refused request again in other ways, so the model never gives in.
func (r trial) fails() {
	r.script("when Limes?\nalways\nstatus 400 No credit.")
	r.Send("Limes?")
	if why := r.Ends("error").Error; !strings.Contains(why.Message, "No credit.") {
		r.Errorf("the turn failed with %+v", why)
	}
	enginetest.Call(r.Rig, contract.AgentRetry, r.By())
	r.AwaitIdle()
	r.heard(1, "Apples?", "Limes?")
}

func (r trial) changesModel() {
	r.Configure(contract.ConfigureParams{AgentModel: r.otherModel})
	r.Send("Olives?")
	r.AwaitIdle()
	if !slices.ContainsFunc(r.Model.Requests(), func(request modeltest.Request) bool {
		return strings.Contains(request.Model, filepath.Base(r.otherModel)) && strings.Contains(request.Prompt(), "Olives?")
	}) {
		r.Errorf("the model was %s", r.LastRequest().Model)
	}
}
