package editor_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
)

func TestATaskWithAnOutsideAgent(t *testing.T) {
	r := newRig(t, write+"text Written.")
	r.WriteConfig(fmt.Sprintf("[agents.mine]\ncommand = %[1]q\nargs = [%[2]q]\n[agents.bold]\ncommand = %[1]q\nargs = [%[2]q, \"modeless\"]", must(os.Executable()), acptest.Flag))
	c, server := connect(r, acp.ClientCapabilities{}), mcptest.Command("small")
	opened := c.open(acp.McpServer{Stdio: &acp.McpServerStdio{Name: "lent", Command: server.Command, Args: server.Args, Env: []acp.EnvVariable{}}})
	if !offers(opened.ConfigOptions, "mine") {
		t.Fatalf("the agent is not on offer: %s", currentOf(opened.ConfigOptions))
	}
	if got := must(c.set("agent", "mine")); strings.Contains(got, "thinking") || !strings.Contains(got, "agent=mine") {
		t.Errorf("the options are %s", got)
	}
	c.awaitOffer("large")
	must(c.set("model", "large"))
	c.chat("/status")
	if screen := c.screen(); !strings.Contains(screen, "large") || !strings.Contains(screen, "lent") {
		t.Errorf("the agent lacks its model or the editor's server:\n%s", screen)
	} else if strings.Contains(screen, "without your approval") {
		t.Errorf("a warning that held only until the agent had run is there for good:\n%s", screen)
	}

	end := c.say("Write it")
	asked := next(c, c.requests)
	if content, _ := asked.ToolCall.Content.Value(); !strings.Contains(c.drawn(content), `PROJECT/new.txt new => "hello\n"`) {
		t.Errorf("the request shows %s", c.drawn(content))
	}
	asked.choose("allow-once")
	c.ends(end, "end_turn")
	if screen := c.screen(); r.File("new.txt") != "hello\n" || !strings.Contains(screen, `[completed] PROJECT/new.txt new => "hello\n"`) {
		t.Errorf("the editor shows:\n%s", screen)
	}
	c.chat(" /burst 3000")
	c.ends(c.say(" /crash"), "error -32603")

	// The mode never says that the user is asked where they are not.
	if got := must(c.set("agent_mode", "free")); !strings.HasPrefix(got, "mode=auto") {
		t.Errorf("in a mode that does not ask, the options are %s", got)
	}
	if got := must(c.set("mode", "ask")); !strings.HasPrefix(got, "mode=ask") || !strings.Contains(got, "agent_mode=inherit") {
		t.Errorf("the options are %s", got)
	}
	must(c.set("agent", "bold"))
	c.awaitUpdate(func(u acp.SessionUpdate) bool {
		return u.ConfigOptionUpdate != nil && strings.Contains(currentOf(u.ConfigOptionUpdate.ConfigOptions), "agent=bold") && !offers(u.ConfigOptionUpdate.ConfigOptions, "ask")
	})
	c.awaitText("hands the transcript")
}

func TestAnAgentThatNeverStartsHoldsNothingUp(t *testing.T) {
	r := newRig(t, "")
	r.WriteConfig(fmt.Sprintf("agent = \"claude\"\n[agents.claude]\ncommand = %q\nargs = [%q, \"mute\"]", must(os.Executable()), acptest.Flag))
	r.WriteFile(".mcp.json", `{"mcpServers":{"theirs":{"command":"true"}}}`)
	c := connect(r, acp.ClientCapabilities{})
	c.open()
	c.awaitText("loads this project's .mcp.json")
	c.chat("/usage")

	// Only the agent could say whether it has this command. A cancel may overtake the prompt, so it is repeated.
	end := c.say("/status")
	for len(end) == 0 && r.Ctx.Err() == nil {
		_ = c.Cancel(r.Ctx, acp.CancelNotification{SessionId: "task"})
		must(c.ListSessions(r.Ctx, acp.ListSessionsRequest{}))
	}
	c.ends(end, "cancelled")
	c.chat("/agent berth")
	c.chat("Hello")
}

func TestAnAgentsCommandWithTheNameOfAWindows(t *testing.T) {
	r := newRig(t, `call Update {"sessionUpdate":"available_commands_update","availableCommands":[{"name":"compact","description":"Its own"}]}`)
	r.WriteConfig(fmt.Sprintf("agent = \"mine\"\n[agents.mine]\ncommand = %q\nargs = [%q]", must(os.Executable()), acptest.Flag))
	c := connect(r, acp.ClientCapabilities{})
	c.open()
	c.awaitOffer("large")
	c.chat("Hello")
	c.chat("/compact briefly")
	if screen := c.screen(); strings.TrimSpace(r.LastRequest().Prompt()) != "/compact briefly" || strings.Contains(screen, "user:") {
		t.Errorf("the agent was sent %q, and the editor shows:\n%s", r.LastRequest().Prompt(), screen)
	}
}
