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
