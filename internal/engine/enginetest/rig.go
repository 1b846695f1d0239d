// Package enginetest runs engines in a real host, for tests. [Conform] is the suite that every
// engine passes.
package enginetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

// A Rig is a real host with one task in a project, a scripted model, and one client.
type Rig struct {
	testing.TB
	Ctx     context.Context
	Model   *modeltest.Server
	Data    string
	Project string
	Env     []string
	Task    string
	// ConfigFile is the user's config.toml.
	ConfigFile string

	Host   *host.Host
	Client *contract.Client

	mu      sync.Mutex
	unread  []contract.Change
	arrived chan struct{}
}

// New returns a rig whose model follows a [modeltest] script. Nothing in its task needs approval.
func New(t testing.TB, script string) *Rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	r := &Rig{TB: t, Ctx: ctx, Model: modeltest.New(t, script), Data: t.TempDir(), Project: t.TempDir(), Task: "task"}
	r.Env = []string{"OPENAI_BASE_URL=" + r.Model.URL, "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	r.ConfigFile = filepath.Join(t.TempDir(), "config.toml")
	r.open()
	Call(r, contract.SessionCreate, contract.CreateParams{ID: r.Task, ProjectPath: r.Project, Choices: contract.Choices{PermissionMode: contract.PermissionAuto}})
	return r
}

func (r *Rig) open() {
	h, err := host.Open(host.Config{DataDir: r.Data, ConfigFile: r.ConfigFile})
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { h.Close() })
	r.Host = h
	r.Connect()
}

// Connect replaces the client with one that has r.Env.
func (r *Rig) Connect() {
	if r.Client != nil {
		r.Client.Close()
		<-r.Client.Done()
	}
	near, far := net.Pipe()
	go r.Host.Serve(r.Ctx, rpc.Lines(far, far), &rpc.Peer{Env: r.Env}) //nolint:errcheck // the client sees any fault
	r.unread, r.arrived = nil, make(chan struct{}, 1)
	r.Client = contract.NewClient(rpc.Lines(near, near), r.listen)
	Call(r, contract.AppHandshake, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	Call(r, contract.EventsSubscribe, contract.None{})
}

// Restart closes the host, and opens its data folder again.
func (r *Rig) Restart() {
	if err := r.Host.Close(); err != nil {
		r.Fatal(err)
	}
	r.open()
}

func (r *Rig) listen(n contract.RawEvent) {
	if update, ok := contract.AgentEvent.Decode(n); ok && update.SessionID == "task" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unread = append(r.unread, update.Event)
		select {
		case r.arrived <- struct{}{}:
		default:
		}
	}
}

// Await reads the task's changes up to the next one that matches.
func (r *Rig) Await(matches func(contract.Change) bool) (change contract.Change) {
	r.Helper()
	for {
		r.mu.Lock()
		i := slices.IndexFunc(r.unread, matches)
		if i >= 0 {
			change, r.unread = r.unread[i], r.unread[i+1:]
		} else {
			r.unread = nil
		}
		r.mu.Unlock()
		if i >= 0 {
			return change
		}
		select {
		case <-r.arrived:
		case <-r.Ctx.Done():
			r.Fatal("the change never came")
		}
	}
}

// AwaitText waits for a reply or a command to stream some text.
func (r *Rig) AwaitText() {
	r.Await(func(c contract.Change) bool { return c.Type == contract.ChangeText })
}

// AwaitActivity waits for an activity that matches.
func (r *Rig) AwaitActivity(matches func(*contract.Activity) bool) *contract.Activity {
	r.Helper()
	return r.Await(func(c contract.Change) bool { return c.Activity != nil && matches(c.Activity) }).Activity
}

// Ends waits for the turn's end, which must have the given status or failure code.
func (r *Rig) Ends(want string) contract.Change {
	r.Helper()
	end := r.Await(func(c contract.Change) bool { return c.Type == contract.ChangeTurnEnded })
	if string(end.Status) != want && (end.Error == nil || end.Error.Code != want) {
		r.Fatalf("the turn ended as %s (%+v), want %s", end.Status, end.Error, want)
	}
	return end
}

// Call makes a call that must succeed.
func Call[P, R any](r *Rig, method contract.Method[P, R], params P) R {
	r.Helper()
	result, err := method.Call(r.Ctx, r.Client, params)
	if err != nil {
		r.Fatalf("%s: %v", method, err)
	}
	return result
}

// Refused makes a call that must fail with the given code.
func Refused[P, R any](r *Rig, method contract.Method[P, R], params P, want contract.ErrorCode) {
	r.Helper()
	if _, err := method.Call(r.Ctx, r.Client, params); contract.CodeOf(err) != want {
		r.Fatalf("%s: got %v (%s), want %s", method, err, contract.CodeOf(err), want)
	}
}

// By names the task in the params of a call.
func (r *Rig) By() contract.BySession { return contract.BySession{SessionID: r.Task} }

// Send uses the text as the prompt's id too.
func (r *Rig) Send(text string) contract.PromptResult {
	r.Helper()
	return Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: text, MessageID: fmt.Sprintf("%.20s", text)})
}

// Steer is [Rig.Send] for a prompt that a running turn is to read.
func (r *Rig) Steer(text string) {
	r.Helper()
	Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: text, MessageID: text, Steer: true})
}

// Stop stops the turn, and waits for its end.
func (r *Rig) Stop() {
	r.Helper()
	Call(r, contract.AgentAbort, r.By())
	r.Ends("aborted")
}

// AwaitIdle waits until the host runs no turn.
func (r *Rig) AwaitIdle() {
	r.Helper()
	for turns, changed := r.Host.Turns(); len(turns) > 0; turns, changed = r.Host.Turns() {
		select {
		case <-changed:
		case <-r.Ctx.Done():
			r.Fatal("the host never fell idle")
		}
	}
}

// Chat sends a prompt, and waits for its turn to complete.
func (r *Rig) Chat(text string) {
	r.Helper()
	r.Send(text)
	r.Ends("completed")
}

// Configure changes the task's choices. Its mode is agent unless p has one.
func (r *Rig) Configure(p contract.ConfigureParams) {
	if p.ID = r.Task; p.Mode == "" {
		p.Mode = contract.ModeAgent
	}
	Call(r, contract.SessionConfigure, p)
}

// Use gives the task a stored provider that speaks protocol to the scripted model.
func (r *Rig) Use(protocol string) {
	created := Call(r, contract.ProvidersCreate, contract.ProviderParams{Name: protocol, Protocol: protocol, BaseURL: &r.Model.URL, SecretValue: "sk-secret"})
	r.Configure(contract.ConfigureParams{ProviderID: created.Provider.ID, ModelID: modeltest.Model})
}

// Detail returns the task with its whole transcript.
func (r *Rig) Detail() *contract.SessionDetail {
	return Call(r, contract.SessionGet, contract.GetParams{ID: r.Task}).Session
}

// Shows checks the transcript. A message is its text, or its tool's name, then its status
// in brackets unless it is complete. Replies that only call tools are left out.
func (r *Rig) Shows(want ...string) {
	r.Helper()
	var got []string
	for _, m := range r.Detail().Messages {
		text := m.Content + m.ToolName
		if m.Status != "" && m.Status != contract.MessageComplete {
			text += "[" + string(m.Status) + "]"
		}
		if text != "" {
			got = append(got, text)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the transcript is\n%q, want\n%q", got, want)
	}
}

// LastRequest returns what the model was sent last.
func (r *Rig) LastRequest() modeltest.Request {
	requests := r.Model.Requests()
	return requests[len(requests)-1]
}

// Told checks the text of the last request. A text that starts with ! must be absent.
func (r *Rig) Told(texts ...string) {
	r.Helper()
	got := r.LastRequest().Text()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(got, text) == absent {
			r.Fatalf("want %q (absent: %v) in the request:\n%.4000s", text, absent, got)
		}
	}
}

// WriteFile writes a file of the project.
func (r *Rig) WriteFile(name, content string) {
	if err := os.WriteFile(filepath.Join(r.Project, name), []byte(content), 0o600); err != nil {
		r.Fatal(err)
	}
}

// WriteConfig replaces the user's config.toml.
func (r *Rig) WriteConfig(text string) {
	if err := os.WriteFile(r.ConfigFile, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

// File returns a project file's content, or "absent".
func (r *Rig) File(name string) string {
	data, err := os.ReadFile(filepath.Join(r.Project, name))
	if err != nil {
		return "absent"
	}
	return string(data)
}

// Seed fills the transcript with prompts, replies and Read calls of about size bytes each.
func (r *Rig) Seed(count, size int) {
	var messages []contract.Message
	for i := range count {
		text := fmt.Sprintf("message %d %s", i, strings.Repeat("lorem ", size/6))
		m := contract.Message{ID: fmt.Sprint("seed", i), Role: []contract.Role{"user", "assistant", "tool", "assistant"}[i%4], Content: text, CreatedAt: "then"}
		if m.Role == contract.RoleTool {
			m.Content, m.ToolName, m.ToolArgs = "", contract.ToolRead, json.RawMessage(`{"path":"a.go"}`)
			m.ToolResult = json.RawMessage(`{"details":{"content":"` + text + `"}}`)
		}
		messages = append(messages, m)
	}
	Call(r, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: r.Task, Messages: messages})
}

// Approval waits for a request for approval.
func (r *Rig) Approval() contract.PermissionRequest {
	return r.AwaitActivity(func(a *contract.Activity) bool { return len(a.Approvals) > 0 }).Approvals[0]
}

// AnswerPlan answers the pending plan. An approval accepts edits.
func (r *Rig) AnswerPlan(action contract.PlanAction) {
	plan := r.Detail().Live.Plan
	Call(r, contract.PlansResolve, contract.ResolvePlanParams{
		ProposalID: plan.ID, SessionID: r.Task, TurnID: plan.TurnID, ToolCallID: plan.ToolCallID, Action: action, TargetPermissionMode: contract.PermissionAcceptEdits,
	})
}
