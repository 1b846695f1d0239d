package mcp_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

func add(r *enginetest.Rig, name, kind string) {
	enginetest.Call(r, contract.MCPAdd, contract.MCPAddParams{MCPRef: contract.MCPRef{Name: name}, Server: mcptest.Command(kind)})
}

func list(r *enginetest.Rig, start bool) []contract.MCPStatus {
	return enginetest.Call(r, contract.MCPList, contract.MCPListParams{Path: r.Project, Start: start}).Servers
}

func TestAToolThatIsFoundJoinsTheTurn(t *testing.T) {
	// This model's thinking is void once the tools change.
	r := enginetest.New(t, "think Look.\ncall ToolSearch {\"query\":\"widget_042\"}\n\nthink Use.\ncall mcp__big__widget_042 {\"text\":\"oats\"}\n\ntext Done.")
	created := enginetest.Call(r, contract.ProvidersCreate, contract.ProviderParams{Name: "a", Protocol: "anthropic", BaseURL: &r.Model.URL, SecretValue: "sk"})
	r.Configure(contract.ConfigureParams{ProviderID: created.Provider.ID, ModelID: "claude-sonnet-5", ThinkingLevel: "high"})
	add(r, "big", "many")
	list(r, true)
	r.Chat("Turn it")
	r.Told("OATS")
	if first := r.Model.Requests()[0]; slices.Contains(first.Tools, "mcp__big__widget_042") || !slices.Contains(r.LastRequest().Tools, "mcp__big__widget_042") {
		t.Errorf("the tools were %v, and then %v", first.Tools, r.LastRequest().Tools)
	}
}

func TestResourcesAreMentioned(t *testing.T) {
	r := enginetest.New(t, "")
	add(r, "s", "small")
	list(r, true)
	r.WriteFile("today.txt", "")
	for query, want := range map[string][]string{"toda": {"today.txt", "s:notes://today"}, "s:pix": {"s:notes://pixel"}} {
		if got := enginetest.Call(r, contract.FilesComplete, contract.CompleteParams{ProjectPath: r.Project, Query: query, Limit: 8}); !slices.Equal(got.Paths, want) {
			t.Errorf("@%s offers %v", query, got.Paths)
		}
	}
	r.Chat("See @s:notes://today, and (@s:notes://pixel). Not @other:notes://today or me@s:notes://none.")
	r.Told("Buy oats.")
	if images := r.LastRequest().Messages[0].Images; len(images) != 1 {
		t.Errorf("the images are %v", images)
	}
	enginetest.Refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "See @s:notes://none"}, contract.CodeNotFound)
}

func TestAnEditedPromptTakesTheResourcesThatItMentions(t *testing.T) {
	r := enginetest.New(t, "hold\ntext One.")
	add(r, "s", "small")
	r.Send("first")
	r.Send("queued")
	enginetest.Call(r, contract.QueueUpdate, contract.QueueParams{SessionID: r.Task, MessageID: "queued", Content: "See @s:notes://today"})
	if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
		t.Fatal(err)
	}
	r.Model.Release("")
	r.AwaitIdle()
	r.Told("Buy oats.")

	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: "first", Content: "Read @s:notes://today"})
	r.AwaitIdle()
	r.Told("Buy oats.", "!See ")
}

func TestARelinkedProjectKeepsItsServersAndWhatWasTurnedOff(t *testing.T) {
	r := enginetest.New(t, "")
	enginetest.Call(r, contract.MCPAdd, contract.MCPAddParams{MCPRef: contract.MCPRef{Path: r.Project, Name: "own"}, Server: mcptest.Command("small")})
	add(r, "unwanted", "small")
	enginetest.Call(r, contract.CommandsRun, contract.RunParams{
		CommandScope: contract.CommandScope{SessionID: r.Task}, Name: "mcp", Answer: contract.DialogAnswer{Dialog: "server:unwanted", Button: "off"},
	})
	moved := t.TempDir()
	enginetest.Call(r, contract.ProjectsRelink, contract.RelinkParams{Path: r.Project, NewPath: moved})
	r.Project = moved
	if servers := list(r, false); len(servers) != 2 || servers[0].State != contract.MCPIdle || servers[1].State != contract.MCPOff {
		t.Errorf("the servers are %+v", servers)
	}
}

func TestLaunchAndNewTaskStartNoServer(t *testing.T) {
	r := enginetest.New(t, "")
	for i := range 10 {
		add(r, fmt.Sprint("s", i), "dies")
	}
	r.Restart()
	enginetest.Call(r, contract.ProjectsList, contract.None{})
	enginetest.Call(r, contract.SessionCreate, contract.CreateParams{ProjectPath: r.Project})
	servers := list(r, false)
	if len(servers) != 10 || slices.ContainsFunc(servers, func(s contract.MCPStatus) bool { return s.State != contract.MCPIdle }) {
		t.Errorf("the servers are %+v", servers)
	}
}

func TestAReplySaysOnceThatAServersToolsWereMissing(t *testing.T) {
	r := enginetest.New(t, "")
	add(r, "s", "dies")
	list(r, true)
	r.Chat("One")
	r.Chat("Two")
	var notices []string
	for _, m := range r.Detail().Messages {
		notices = append(notices, m.Notices...)
	}
	if want := []string{"The model got no tools from the MCP server s: it exited with status 2 (see /mcp)."}; !slices.Equal(notices, want) {
		t.Errorf("the notices are %q", notices)
	}
}
