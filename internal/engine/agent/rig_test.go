package agent_test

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

// A rig is a real host with one task in a project, a scripted model, and one client.
type rig struct {
	testing.TB
	ctx     context.Context
	model   *modeltest.Server
	data    string
	project string
	env     []string
	task    string

	host   *host.Host
	client *contract.Client

	mu      sync.Mutex
	unread  []contract.Change
	arrived chan struct{}
}

func newRig(t testing.TB, script string) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	r := &rig{TB: t, ctx: ctx, model: modeltest.New(t, script), data: t.TempDir(), project: t.TempDir(), task: "task"}
	r.env = []string{"OPENAI_BASE_URL=" + r.model.URL, "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	r.open()
	call(r, contract.SessionCreate, contract.CreateParams{ID: r.task, ProjectPath: r.project, Choices: contract.Choices{PermissionMode: contract.PermissionAuto}})
	return r
}

func (r *rig) open() {
	h, err := host.Open(host.Config{DataDir: r.data})
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { h.Close() })
	r.host = h
	r.connect()
}

// connect replaces the client with one that has r.env.
func (r *rig) connect() {
	if r.client != nil {
		r.client.Close()
		<-r.client.Done()
	}
	near, far := net.Pipe()
	go r.host.Serve(r.ctx, rpc.Lines(far, far), &rpc.Peer{Env: r.env}) //nolint:errcheck // the client sees any fault
	r.unread, r.arrived = nil, make(chan struct{}, 1)
	r.client = contract.NewClient(rpc.Lines(near, near), r.listen)
	call(r, contract.AppHandshake, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	call(r, contract.EventsSubscribe, contract.None{})
}

func (r *rig) restart() {
	if err := r.host.Close(); err != nil {
		r.Fatal(err)
	}
	r.open()
}

func (r *rig) listen(n contract.RawEvent) {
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

// await reads the task's changes up to the next one that matches.
func (r *rig) await(matches func(contract.Change) bool) (change contract.Change) {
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
		case <-r.ctx.Done():
			r.Fatal("the change never came")
		}
	}
}

func (r *rig) awaitText() {
	r.await(func(c contract.Change) bool { return c.Type == contract.ChangeText })
}

func (r *rig) awaitActivity(matches func(*contract.Activity) bool) *contract.Activity {
	r.Helper()
	return r.await(func(c contract.Change) bool { return c.Activity != nil && matches(c.Activity) }).Activity
}

// ends waits for the turn's end, which must have the given status or failure code.
func (r *rig) ends(want string) contract.Change {
	r.Helper()
	end := r.await(func(c contract.Change) bool { return c.Type == contract.ChangeTurnEnded })
	if string(end.Status) != want && (end.Error == nil || end.Error.Code != want) {
		r.Fatalf("the turn ended as %s (%+v), want %s", end.Status, end.Error, want)
	}
	return end
}

func call[P, R any](r *rig, method contract.Method[P, R], params P) R {
	r.Helper()
	result, err := method.Call(r.ctx, r.client, params)
	if err != nil {
		r.Fatalf("%s: %v", method, err)
	}
	return result
}

func refused[P, R any](r *rig, method contract.Method[P, R], params P, want contract.ErrorCode) {
	r.Helper()
	if _, err := method.Call(r.ctx, r.client, params); contract.CodeOf(err) != want {
		r.Fatalf("%s: got %v (%s), want %s", method, err, contract.CodeOf(err), want)
	}
}

func (r *rig) by() contract.BySession { return contract.BySession{SessionID: r.task} }

// send uses the text as the prompt's id too.
func (r *rig) send(text string) contract.PromptResult {
	r.Helper()
	return call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.task, Content: text, MessageID: fmt.Sprintf("%.20s", text)})
}

func (r *rig) chat(text string) {
	r.Helper()
	r.send(text)
	r.ends("completed")
}

func (r *rig) configure(p contract.ConfigureParams) {
	if p.ID = r.task; p.Mode == "" {
		p.Mode = contract.ModeAgent
	}
	call(r, contract.SessionConfigure, p)
}

// use gives the task a stored provider that speaks protocol to the scripted model.
func (r *rig) use(protocol string) {
	created := call(r, contract.ProvidersCreate, contract.ProviderParams{Name: protocol, Protocol: protocol, BaseURL: &r.model.URL, SecretValue: "sk-secret"})
	r.configure(contract.ConfigureParams{ProviderID: created.Provider.ID, ModelID: modeltest.Model})
}

func (r *rig) detail() *contract.SessionDetail {
	return call(r, contract.SessionGet, contract.GetParams{ID: r.task}).Session
}

// shows checks the transcript. A message is its text, or its tool's name, then its status
// in brackets unless it is complete. Replies that only call tools are left out.
func (r *rig) shows(want ...string) {
	r.Helper()
	var got []string
	for _, m := range r.detail().Messages {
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

func (r *rig) lastRequest() modeltest.Request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

// told checks the text of the last request. A text that starts with ! must be absent.
func (r *rig) told(texts ...string) {
	r.Helper()
	got := r.lastRequest().Text()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(got, text) == absent {
			r.Fatalf("want %q (absent: %v) in the request:\n%.4000s", text, absent, got)
		}
	}
}

func (r *rig) write(name, content string) {
	if err := os.WriteFile(filepath.Join(r.project, name), []byte(content), 0o600); err != nil {
		r.Fatal(err)
	}
}

// file returns a project file's content, or "absent".
func (r *rig) file(name string) string {
	data, err := os.ReadFile(filepath.Join(r.project, name))
	if err != nil {
		return "absent"
	}
	return string(data)
}

// seed fills the transcript with prompts, replies and Read calls of about size bytes each.
func (r *rig) seed(count, size int) {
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
	call(r, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: r.task, Messages: messages})
}
