package editor_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/acp-go-sdk"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/editor"
	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	acptest.Main()
	os.Exit(m.Run())
}

// A client is an editor, made with the SDK, on the host of a rig. The rig is another window, and
// its task is the project's slot.
type client struct {
	acp.Client // the methods that Berth must never call
	r          *enginetest.Rig
	*acp.ClientSideConnection
	quit func()

	requests chan request
	forms    chan form
	// onUpdate, if set, is called first.
	onUpdate func()

	mu      sync.Mutex
	updates []acp.SessionUpdate
	changed chan struct{}
}

type request struct {
	acp.RequestPermissionRequest
	ctx    context.Context
	answer chan acp.RequestPermissionOutcome
}

type form struct {
	*acp.CreateElicitationForm
	answer chan map[string]acp.ElicitationContentValue
}

func newRig(t *testing.T, script string) *enginetest.Rig {
	t.Parallel()
	r := enginetest.New(t, script)
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	return r
}

func connect(r *enginetest.Rig, can acp.ClientCapabilities) *client {
	r.Helper()
	near, far := net.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = r.Host.Serve(r.Ctx, rpc.Lines(far, far), &rpc.Peer{Env: r.Env})
	}()
	host := contract.NewClient(rpc.Lines(near, near))
	must(contract.AppHandshake.Call(r.Ctx, host, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion}))

	stdin, toBerth := io.Pipe()
	fromBerth, stdout := io.Pipe()
	server, ended := editor.New(rpc.Lines(stdin, stdout), editor.Options{Log: hclog.NewNullLogger()}), make(chan struct{})
	go func() {
		defer close(ended)
		server.Close(server.Serve(r.Ctx, host, contract.Choices{}))
		host.Close()
		stdout.Close()
		<-served
	}()
	c := &client{r: r, requests: make(chan request, 8), forms: make(chan form, 1), changed: make(chan struct{}, 1)}
	c.quit = func() { toBerth.Close(); <-ended }
	r.Cleanup(c.quit)
	c.ClientSideConnection = acp.NewClientSideConnection(c, toBerth, fromBerth)
	c.SetLogger(discard)
	must(c.Initialize(r.Ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: can}))
	return c
}

// start returns an editor that has the rig's task open.
func start(t *testing.T, script string) (*enginetest.Rig, *client) {
	t.Helper()
	r := newRig(t, script)
	c := connect(r, acp.ClientCapabilities{})
	if id := c.open().SessionId; id != "task" {
		t.Fatalf("the new session is %s, and not the slot", id)
	}
	return r, c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c *client) open(servers ...acp.McpServer) acp.NewSessionResponse {
	return must(c.NewSession(c.r.Ctx, acp.NewSessionRequest{Cwd: c.r.Project, McpServers: append([]acp.McpServer{}, servers...)}))
}

func (c *client) load(id acp.SessionId) (acp.LoadSessionResponse, error) {
	return c.LoadSession(c.r.Ctx, acp.LoadSessionRequest{SessionId: id, Cwd: c.r.Project, McpServers: []acp.McpServer{}})
}

func (c *client) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	if c.onUpdate != nil {
		c.onUpdate()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.updates = append(c.updates, n.Update)
	select {
	case c.changed <- struct{}{}:
	default:
	}
	return nil
}

func (c *client) RequestPermission(ctx context.Context, p acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	asked := request{p, ctx, make(chan acp.RequestPermissionOutcome, 1)}
	c.requests <- asked
	select {
	case outcome := <-asked.answer:
		return acp.RequestPermissionResponse{Outcome: outcome}, nil
	case <-ctx.Done():
		return acp.RequestPermissionResponse{}, ctx.Err()
	}
}

func (c *client) CreateElicitation(_ context.Context, p acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	asked := form{p.Form, make(chan map[string]acp.ElicitationContentValue)}
	c.forms <- asked
	return acp.CreateElicitationResponse{Accept: &acp.CreateElicitationAccept{Action: "accept", Content: <-asked.answer}}, nil
}

func next[T any](c *client, from <-chan T) (value T) {
	c.r.Helper()
	select {
	case value = <-from:
	case <-c.r.Ctx.Done():
		c.r.Fatalf("nothing came; the editor shows:\n%s", c.screen())
	}
	return value
}

func (r request) choose(id string) {
	r.answer <- acp.NewRequestPermissionOutcomeSelected(acp.PermissionOptionId(id))
}

// send starts a prompt in a session. Its channel gets the stop reason, or "error CODE: MESSAGE".
func (c *client) send(id acp.SessionId, blocks ...acp.ContentBlock) <-chan string {
	end := make(chan string, 1)
	go func() {
		r, err := c.Prompt(c.r.Ctx, acp.PromptRequest{SessionId: id, Prompt: blocks})
		end <- string(r.StopReason) + textOf(err)
	}()
	return end
}

func textOf(err error) string {
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		return fmt.Sprintf("error %d: %s", refusal.Code, refusal.Message)
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func (c *client) say(text string) <-chan string { return c.send("task", acp.TextBlock(text)) }

func (c *client) ends(end <-chan string, parts ...string) {
	c.r.Helper()
	got := next(c, end)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			c.r.Fatalf("the prompt ended with %q, want %q; the editor shows:\n%s", got, part, c.screen())
		}
	}
}

func (c *client) chat(text string) {
	c.r.Helper()
	c.ends(c.say(text), "end_turn")
}

// screen returns the conversation as an editor would draw it: chunks joined, and calls in their last state.
func (c *client) screen() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []*strings.Builder
	var speaker string
	calls := map[acp.ToolCallId]*strings.Builder{}
	chunk := func(who string, content acp.ContentBlock) {
		if who != speaker {
			lines, speaker = append(lines, new(strings.Builder)), who
			lines[len(lines)-1].WriteString(who)
		}
		if content.Image != nil {
			content = acp.TextBlock("<" + content.Image.MimeType + ">")
		}
		lines[len(lines)-1].WriteString(content.Text.Text)
	}
	for _, u := range c.updates {
		switch {
		case u.UserMessageChunk != nil:
			chunk("user: ", u.UserMessageChunk.Content)
		case u.AgentThoughtChunk != nil:
			chunk("thought: ", u.AgentThoughtChunk.Content)
		case u.AgentMessageChunk != nil:
			chunk("agent: ", u.AgentMessageChunk.Content)
		case u.ToolCall != nil:
			line := new(strings.Builder)
			lines, speaker, calls[u.ToolCall.ToolCallId] = append(lines, line), "", line
			fmt.Fprintf(line, "%s: %s [%s]%s", u.ToolCall.Kind, u.ToolCall.Title, u.ToolCall.Status, c.drawn(u.ToolCall.Content))
		case u.ToolCallUpdate != nil:
			line, change := calls[u.ToolCallUpdate.ToolCallId], u.ToolCallUpdate
			content, _ := change.Content.Value()
			if title, whole := change.Title.Value(); whole {
				line.Reset()
				fmt.Fprintf(line, "%s: %s [%s]", *change.Kind.Ptr(), title, *change.Status.Ptr())
			}
			line.WriteString(c.drawn(content))
		}
	}
	var all []string
	for _, line := range lines {
		all = append(all, strings.Join(strings.Fields(line.String()), " "))
	}
	return strings.Join(all, "\n")
}

func (c *client) drawn(content []acp.ToolCallContent) (text string) {
	for _, part := range content {
		if d := part.Diff; d != nil {
			old := "new"
			if d.OldText != nil {
				old = fmt.Sprintf("%q", *d.OldText)
			}
			text += fmt.Sprintf(" %s %s => %q", strings.Replace(d.Path, string(contract.GroupOf(c.r.Project)), "PROJECT", 1), old, d.NewText)
		} else {
			text += " " + part.Content.Content.Text.Text
		}
	}
	return text
}

func (c *client) shows(lines ...string) {
	c.r.Helper()
	if got, want := c.screen(), strings.Join(lines, "\n"); got != want {
		c.r.Fatalf("the editor shows:\n%.3000s\nwant:\n%.3000s", got, want)
	}
}

func (c *client) awaitText(text string) {
	c.r.Helper()
	for !strings.Contains(c.screen(), text) {
		next(c, c.changed)
	}
}

// awaitUpdate returns the newest update that matches, once there is one.
func (c *client) awaitUpdate(matches func(acp.SessionUpdate) bool) acp.SessionUpdate {
	c.r.Helper()
	for ; ; next(c, c.changed) {
		c.mu.Lock()
		updates := slices.Clone(c.updates)
		c.mu.Unlock()
		for _, u := range slices.Backward(updates) {
			if matches(u) {
				return u
			}
		}
	}
}

var discard = slog.New(slog.DiscardHandler)
