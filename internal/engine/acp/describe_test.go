package acp_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestModesModelsAndCommands(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	if info := r.info("mine", ""); !info.MayNotAsk || len(info.Modes) > 0 || !strings.Contains(info.Warnings[0], "has not run yet") {
		t.Errorf("before it has run, the agent is %+v", info)
	}
	r.info("mine", "mine")
	r.Restart()
	info := r.info("mine", "")
	modes := []contract.AgentOption{{ID: "default", Label: "Careful"}, {ID: "free", Label: "Free", MayNotAsk: true}}
	if !slices.Equal(info.Modes, modes) || info.Model != "small" || len(info.Models) != 2 || len(info.Commands) != 2 || info.MayNotAsk || len(info.Warnings) > 0 {
		t.Errorf("the agent is %+v", info)
	}

	r.says("/status", "Mode default, model small.")
	r.Configure(contract.ConfigureParams{AgentMode: "free", AgentModel: "large"})
	r.says("/status", "Mode free, model large.")
	r.Configure(contract.ConfigureParams{AgentMode: contract.InheritFromAgent, AgentModel: contract.InheritFromAgent})
	r.says("/status", "Mode default, model small.")
	r.says("/free", "Free.")
	if mode := r.Detail().AgentMode; mode != "free" {
		t.Errorf("after the agent changed its mode, the task's is %q", mode)
	}
	r.Configure(contract.ConfigureParams{AgentModel: "huge"})
	r.fails("hi", "AGENT_FAILED", `no model "huge"`, "/model")
}

func TestAnAgentThatWillNotAskIsSentNothing(t *testing.T) {
	t.Parallel()
	r := start(t, "", "stubborn")
	r.fails("hi", "AGENT_FAILED", "would not take the mode default")
	if len(r.Model.Requests()) > 0 {
		t.Error("the prompt was sent")
	}
}

func TestAskModeNamesTheMode(t *testing.T) {
	t.Parallel()
	start(t, "", "ask_mode = 'free'").says("/status", "Mode free, model small.")
}

func TestMissingAgents(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	r.Env = []string{"PATH=" + t.TempDir()}
	r.Connect()
	r.WriteConfig("agents.mine.command = './agent'\nagents.spaced.command = 'npx agent'\nagents.empty.args = []")
	if err := os.WriteFile(r.Project+"/agent", []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, advice := range map[string]string{"claude": "npm install -g", "mine": "whole path", "spaced": "in args", "empty": "needs a command"} {
		r.has(r.info(name, "").Unavailable, advice)
	}
	enginetest.Refused(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "hi"}, "AGENT_MISSING")

	r.WriteConfig("")
	r.mkdir(".berth")
	r.WriteFile(".berth/config.toml", "agents.mine.command = '/bin/sh'")
	enginetest.Refused(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "hi"}, contract.CodeNotFound)
}

func TestANameThatIsTakenIsAMistake(t *testing.T) {
	t.Parallel()
	r := start(t, "", "[agents.Berth]\ncommand = 'sh'\n[agents.Claude]\ncommand = 'sh'\n[agents.inherit]\ncommand = 'sh'")
	problems := enginetest.Call(r.Rig, contract.ConfigGet, contract.ByPath{Path: r.Project}).Problems
	if len(problems) != 3 {
		t.Fatalf("the problems are %+v", problems)
	}
	r.has(problems[1].Message, "write [agents.claude]")
	r.says("/status", "Mode default, model small.")
}

func TestServersAndTrust(t *testing.T) {
	t.Parallel()
	r := start(t, "", `[mcp]
own = { command = "/bin/own", args = ["${HOME:-none}x"] }
web = { url = "http://127.0.0.1:1" }
narrow = { command = "/bin/narrow", enabled_tools = ["a"] }`)
	r.WriteFile(".mcp.json", `{"mcpServers":{"theirs":{"command":"/bin/theirs"}}}`)
	r.has(strings.Join(r.info("claude", "").Warnings, ""), ".mcp.json")
	if status := r.reply("/status"); !strings.Contains(status, "Server own [/") || strings.Count(status, "Server ") != 1 {
		t.Errorf("the agent says %q", status)
	}
	r.notices("server narrow", "server web")

	digest := enginetest.Call(r.Rig, contract.ConfigGet, contract.ByPath{Path: r.Project}).Trust.Digest
	enginetest.Call(r.Rig, contract.ConfigTrust, contract.TrustParams{Path: r.Project, Digest: digest})
	r.has(r.reply("/status"), "Server theirs")
	if warnings := r.info("claude", "").Warnings; len(warnings) > 0 {
		t.Errorf("a trusted file brings %q", warnings)
	}
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	r := start(t, "", "env.COLOUR = 'blue'")
	r.Use("anthropic")
	r.Configure(contract.ConfigureParams{Agent: "mine"})
	r.says("/env COLOUR", "COLOUR=blue")
	r.says("/env ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY=")
}

func TestATaskWithNoProject(t *testing.T) {
	t.Parallel()
	r := start(t, `call Bash {"command":"pwd"}`)
	r.Task = enginetest.Call(r.Rig, contract.SessionCreate, contract.CreateParams{Choices: contract.Choices{Agent: "mine"}}).Session.ID
	r.Send("where")
	r.AwaitIdle()
	r.has(r.LastRequest().Text(), "scratch")
}
