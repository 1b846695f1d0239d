package editor_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

func mkdirFor(t *testing.T, file string) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestNewSessionsFollowTheNewTaskRule(t *testing.T) {
	r, c := start(t, "")
	second, other := c.open().SessionId, connect(r, acp.ClientCapabilities{})
	third := other.open().SessionId
	if second == "task" || third == "task" || third == second {
		t.Fatalf("three open threads have the ids task, %s and %s", second, third)
	}

	// An empty task is used again once its thread is closed, though newer empty ones are open.
	must(c.CloseSession(r.Ctx, acp.CloseSessionRequest{SessionId: "task"}))
	if id := other.open().SessionId; id != "task" {
		t.Errorf("after a close, the new session is %s", id)
	}
	other.quit()
	for { // the host lets go just after the connection's end
		if _, err := contract.SessionHold.Call(r.Ctx, r.Client, contract.HoldParams{SessionID: string(third), Alone: true}); contract.CodeOf(err) != contract.CodeConflict {
			break
		}
	}
	enginetest.Call(r, contract.SessionRelease, contract.BySession{SessionID: string(third)})
	if id := c.open().SessionId; id != third {
		t.Errorf("after an editor has gone, the new session is %s, want %s", id, third)
	}

	// Once the latest task has a message, an older empty one is left alone.
	c.ends(c.send(third, acp.TextBlock("Hello")), "end_turn")
	if id := c.open().SessionId; slices.Contains([]acp.SessionId{"task", second, third}, id) {
		t.Errorf("the new session is the old %s", id)
	}
	_, err := c.NewSession(r.Ctx, acp.NewSessionRequest{Cwd: "relative", McpServers: []acp.McpServer{}})
	if got := textOf(err); !strings.Contains(got, "error -32602: cwd must be") {
		t.Errorf("a relative cwd gave %q", got)
	}
}

func TestListResumeAndDelete(t *testing.T) {
	r := newRig(t, "")
	for i := range 60 {
		enginetest.Call(r, contract.SessionCreate, contract.CreateParams{ID: fmt.Sprint("t", i), ProjectPath: r.Project})
	}
	enginetest.Call(r, contract.SessionCreate, contract.CreateParams{ID: "elsewhere", ProjectPath: t.TempDir()})
	enginetest.Call(r, contract.SessionCreate, contract.CreateParams{ID: "temporary"})
	r.Chat("Old words")
	c := connect(r, acp.ClientCapabilities{})
	must(c.DeleteSession(r.Ctx, acp.DeleteSessionRequest{SessionId: "t0"}))
	list := func(query acp.ListSessionsRequest) (all []acp.SessionInfo) {
		for {
			page := must(c.ListSessions(r.Ctx, query))
			if all, query.Cursor = append(all, page.Sessions...), page.NextCursor; query.Cursor == nil {
				return all
			}
		}
	}
	if here, all := list(acp.ListSessionsRequest{Cwd: &r.Project}), list(acp.ListSessionsRequest{}); len(here) != 60 || len(all) != 61 || *here[0].Title != "Old words" {
		t.Errorf("%d sessions are listed here and %d in all, from %+v", len(here), len(all), here[0])
	}
	if deleted := enginetest.Call(r, contract.SessionGet, contract.GetParams{ID: "t0"}).Session; deleted == nil || !deleted.Archived {
		t.Errorf("the task that the editor deleted is %+v", deleted)
	}

	must(c.ResumeSession(r.Ctx, acp.ResumeSessionRequest{SessionId: "task", Cwd: r.Project}))
	c.chat("New words")
	c.shows("agent: Reply 2.")
	r.Told("Old words")
	if _, err := c.load("missing"); !strings.Contains(textOf(err), "error -32002: there is no task") {
		t.Errorf("loading a missing task gave %v", err)
	}
}

func TestAResumedThreadHearsOfARewind(t *testing.T) {
	r := newRig(t, "")
	r.Chat("Hello")
	c := connect(r, acp.ClientCapabilities{})
	must(c.ResumeSession(r.Ctx, acp.ResumeSessionRequest{SessionId: "task", Cwd: r.Project}))
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: "Hello"})
	c.awaitText("gone back")
}

func TestDeletingAThreadStopsItsTurn(t *testing.T) {
	r, c := start(t, "text So far\nhold")
	end := c.say("Hello")
	c.awaitText("So far")
	must(c.DeleteSession(r.Ctx, acp.DeleteSessionRequest{SessionId: "task"}))
	c.ends(end, "cancelled")
	r.Ends("aborted")
	c.ends(c.say("Anyone?"), "not open")
}

func TestALongReplayWaitsForASlowEditor(t *testing.T) {
	r := newRig(t, "")
	const count = 1400 // the SDK hangs up with 1,024 unread
	r.Seed(count, 10)
	huge := strings.Repeat("é", 400_000)
	enginetest.Call(r, contract.SessionAppendMessage, contract.AppendParams{SessionID: r.Task, Message: contract.Message{ID: "huge", Role: contract.RoleUser, Content: huge, CreatedAt: "now"}})
	c := connect(r, acp.ClientCapabilities{})
	stalled := time.After(time.Second)
	c.onUpdate = func() {
		if stalled != nil {
			<-stalled
			stalled = nil
		}
	}
	must(c.load("task"))
	if screen := c.screen(); strings.Count(screen, "\n") != count || !strings.HasSuffix(screen, "user: "+huge) {
		t.Errorf("the editor has %d lines, and %d bytes", strings.Count(screen, "\n")+1, len(screen))
	}
}

func TestModesAndModels(t *testing.T) {
	r := newRig(t, "models small large\n\n"+write+"text Done.")
	c := connect(r, acp.ClientCapabilities{})
	opened := c.open()
	var modes []acp.SessionModeId
	for _, m := range opened.Modes.AvailableModes {
		modes = append(modes, m.Id)
	}
	if got := fmt.Sprint(opened.Modes.CurrentModeId, modes); got != "ask[ask accept-edits auto plan goal]" {
		t.Errorf("the modes are %s", got)
	}
	if !offers(opened.ConfigOptions, "openai/large") {
		c.awaitOffer("openai/large")
	}
	must(c.set("model", "openai/large"))
	if got := must(c.set("thinking", "high")); !strings.HasPrefix(got, "mode=ask model=openai/large thinking=high") {
		t.Errorf("the options are %s", got)
	}
	if _, err := c.set("mode", "fast"); !strings.Contains(textOf(err), "choose one of ask, accept-edits") {
		t.Errorf("an unknown mode gave %v", err)
	}

	// During a turn the permission mode can change, and answers what waits. The model cannot.
	end := c.say("Write it")
	asked := next(c, c.requests)
	if _, err := c.set("model", "openai/small"); err == nil {
		t.Error("the model changed during a turn")
	}
	must(c.set("mode", "auto"))
	next(c, asked.ctx.Done())
	c.ends(end, "end_turn")
	if last := r.LastRequest(); last.Model != "large" || r.File("new.txt") != "hello\n" {
		t.Errorf("the model was %s, and the file is %q", last.Model, r.File("new.txt"))
	}

	r.Configure(contract.ConfigureParams{Mode: contract.ModePlan})
	c.awaitUpdate(func(u acp.SessionUpdate) bool {
		return u.ConfigOptionUpdate != nil && strings.HasPrefix(currentOf(u.ConfigOptionUpdate.ConfigOptions), "mode=plan")
	})
	if got := must(c.set("mode", "ask")); !strings.HasPrefix(got, "mode=ask") || r.Detail().Mode != contract.ModeAgent {
		t.Errorf("the options are %s", got)
	}
}

// set returns the options afterwards.
func (c *client) set(id, value string) (string, error) {
	reply, err := c.SetSessionConfigOption(c.r.Ctx, acp.SetSessionConfigOptionRequest{ValueId: &acp.SetSessionConfigOptionValueId{
		SessionId: "task", ConfigId: acp.SessionConfigId(id), Value: acp.SessionConfigValueId(value),
	}})
	return currentOf(reply.ConfigOptions), err
}

func (c *client) awaitOffer(value acp.SessionConfigValueId) {
	c.awaitUpdate(func(u acp.SessionUpdate) bool {
		return u.ConfigOptionUpdate != nil && offers(u.ConfigOptionUpdate.ConfigOptions, value)
	})
}

func currentOf(options []acp.SessionConfigOption) (text string) {
	for _, o := range options {
		text += fmt.Sprintf("%s=%s ", o.Select.Id, o.Select.CurrentValue)
	}
	return text
}

func offers(options []acp.SessionConfigOption, value acp.SessionConfigValueId) bool {
	return slices.ContainsFunc(options, func(o acp.SessionConfigOption) bool {
		return slices.ContainsFunc(*o.Select.Options.Ungrouped, func(v acp.SessionConfigSelectOption) bool { return v.Value == value })
	})
}

func TestTheEditorsServersAreForOneTask(t *testing.T) {
	r := newRig(t, "call mcp__mine__getenv {\"text\":\"TOKEN\"}\n\ncall mcp__mine__getenv {}\n\ntext Done.")
	c, command := connect(r, acp.ClientCapabilities{}), mcptest.Command("small")
	const literal = "shown-${NOT_A_VARIABLE}"
	server := &acp.McpServerStdio{Name: "mine", Command: command.Command, Args: command.Args, Env: []acp.EnvVariable{{Name: "TOKEN", Value: literal}, {Name: "KEY", Value: "hunter2"}}}
	c.open(acp.McpServer{Stdio: server})
	other := c.open().SessionId
	has := func() bool { return slices.Contains(r.LastRequest().Tools, "mcp__mine__getenv") }

	end := c.say("Use it")
	next(c, c.requests).choose("allow-once")
	asked := next(c, c.requests)
	if content, _ := asked.ToolCall.Content.Value(); strings.Contains(c.drawn(content), "{}") {
		t.Errorf("a request with no arguments shows %s", c.drawn(content))
	}
	asked.choose("deny")
	c.ends(end, "end_turn")
	r.Told("[" + literal + "]")
	if c.ends(c.send(other, acp.TextBlock("Hello")), "end_turn"); has() {
		t.Error("another task of the project has the server")
	}
	r.Ends("completed")
	if r.Chat("From the terminal"); !has() {
		t.Error("the task lacks the server in a turn from another window")
	}
	must(c.CloseSession(r.Ctx, acp.CloseSessionRequest{SessionId: "task"}))
	if r.Chat("After the close"); has() {
		t.Error("the server outlived the thread")
	}

	c.quit()
	r.Restart()
	_ = filepath.WalkDir(r.Data, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && info.Size() < 8<<20 { // larger files are Badger's new, empty ones
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("hunter2")) {
				t.Errorf("%s has the secret", path)
			}
		}
		return nil
	})
	if servers := enginetest.Call(r, contract.MCPList, contract.MCPListParams{Path: r.Project}).Servers; len(servers) > 0 {
		t.Errorf("stored: %+v", servers)
	}
}

func TestAnEditorsLauncherNeedsTrust(t *testing.T) {
	r := newRig(t, "")
	r.WriteFile("server.sh", "touch started\n")
	c := connect(r, acp.ClientCapabilities{})
	c.open(acp.McpServer{Stdio: &acp.McpServerStdio{Name: "local", Command: "sh", Args: []string{"server.sh"}, Env: []acp.EnvVariable{}}})
	c.awaitText("until you trust them")
	if c.chat("Hello"); r.File("started") != "absent" {
		t.Error("the project's file ran")
	}
}
