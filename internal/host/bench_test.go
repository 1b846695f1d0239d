package host

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

var storedTasks = flag.Int("tasks", 1000, "how many tasks of 20 messages BenchmarkCalls stores")

// greet returns a connection after its handshake, for a benchmark that decodes no reply.
func greet(h *Host) contract.Conn {
	conn := dial(h, &rpc.Peer{})
	must(0, conn.WriteFrame([]byte(`{"id":1,"method":"app.handshake","params":{"protocolVersion":9}}`)))
	must(conn.ReadFrame())
	return conn
}

func roundTrip(conn contract.Conn, method, params string) {
	must(0, conn.WriteFrame(fmt.Appendf(nil, `{"id":1,"method":%q,"params":%s}`, method, params)))
	if reply := must(conn.ReadFrame()); strings.Contains(string(reply[:32]), "error") {
		panic(string(reply))
	}
}

// BenchmarkEventTo50Clients times an event from its cause until the last client has decoded it.
func BenchmarkEventTo50Clients(b *testing.B) {
	const clients = 50
	h := open(b, b.TempDir())
	must(h.sessions.Create(b.Context(), contract.CreateParams{ID: "s"}))
	turn := must(h.sessions.Begin(b.Context(), "s", sessions.Start{}))
	var arrived sync.WaitGroup
	for range clients {
		client := connect(b, h, &rpc.Peer{Renderer: true})
		client.Listen(func(n contract.RawEvent) {
			if update, _ := contract.AgentEvent.Decode(n); update.Event.Type == contract.ChangeRow {
				arrived.Done()
			}
		})
	}
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		arrived.Add(clients)
		turn.Open(contract.Message{ID: "row", Role: contract.RoleAssistant, Content: "a few words of a reply"})
		arrived.Wait()
		times = append(times, time.Since(began))
	}
	must(0, turn.End(contract.TurnAborted, nil))
	slices.Sort(times)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkDelta shows that a piece of a reply costs the same however long the reply is.
func BenchmarkDelta(b *testing.B) {
	h := open(b, b.TempDir())
	connect(b, h, &rpc.Peer{}).call("session.create", `{"id":"s"}`)
	turn := must(h.sessions.Begin(b.Context(), "s", sessions.Start{}))
	turn.Open(contract.Message{ID: "row", Role: contract.RoleAssistant})
	for b.Loop() {
		turn.Text("row", "x")
	}
	must(0, turn.End(contract.TurnAborted, nil))
}

func sampleMessage(i int) contract.Message {
	m := contract.Message{ID: uuid.NewString(), Role: contract.RoleAssistant, CreatedAt: "2026-01-02T03:04:05.678Z", Status: contract.MessageComplete}
	text := strings.Repeat(m.ID[:6]+" word ", 35)
	if m.Content = text; i%4 == 2 {
		m.Role, m.Content, m.ToolName, m.ToolCallID = contract.RoleTool, "", contract.ToolRead, m.ID
		m.ToolArgs, m.ToolResult = json.RawMessage(`{"path":"main.go"}`), json.RawMessage(`{"content":"`+text+text+`"}`)
	}
	return m
}

func importParams(id, project string, messages int) string {
	p := contract.ImportParams{Session: contract.ImportedSession{ID: id, Title: "A task of some length", ProjectPath: project}}
	for i := range messages {
		p.Messages = append(p.Messages, sampleMessage(i))
	}
	return string(must(json.Marshal(p)))
}

// BenchmarkCalls times calls from the request's first byte to the reply's last.
func BenchmarkCalls(b *testing.B) {
	dir, project := b.TempDir(), b.TempDir()
	h := open(b, dir)
	conn := greet(h)
	for i := range *storedTasks {
		roundTrip(conn, "session.import", importParams(fmt.Sprint(i), project, 20))
	}
	roundTrip(conn, "session.import", importParams("long", project, 10_000))
	must(0, h.Close())

	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			h := must(Open(Config{DataDir: dir}))
			greet(h)
			b.StopTimer()
			must(0, h.Close())
			b.StartTimer()
		}
	})
	conn = greet(open(b, dir))
	template := importParams("ID", project, 20)
	fixed := func(params string) func() string { return func() string { return params } }
	for _, call := range []struct {
		name, method string
		params       func() string
	}{
		{"list all", "session.list", fixed(`{}`)},
		{"list sidebar", "session.list", fixed(`{"perGroup":true,"limit":50,"archived":false,"drafts":true}`)},
		{"get 10000", "session.get", fixed(`{"id":"long"}`)},
		{"get newest 50", "session.get", fixed(`{"id":"long","messageLimit":50}`)},
		{"create", "session.create", fixed(`{"projectPath":` + quote(project) + `}`)},
		{"append", "session.appendMessage", func() string {
			return `{"sessionId":"0","message":` + string(must(json.Marshal(sampleMessage(1)))) + `}`
		}},
		{"import 20", "session.import", func() string { return strings.Replace(template, "ID", uuid.NewString(), 1) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				roundTrip(conn, call.method, call.params())
			}
		})
	}
}

// BenchmarkProjects lists twenty projects, as a window does at launch and after each turn.
func BenchmarkProjects(b *testing.B) {
	for _, servers := range []int{0, 10} {
		b.Run(fmt.Sprint(servers, " servers"), func(b *testing.B) {
			file, text := filepath.Join(b.TempDir(), "config.toml"), "alerts = true\n"
			for n := range servers {
				text += fmt.Sprintf("[mcp.s%d]\ncommand = %q\nargs = ['-y', 'server']\n", n, []string{"npx", "/usr/bin/server"}[n%2])
			}
			must(0, os.WriteFile(file, []byte(text), 0o600))
			h := must(Open(Config{DataDir: b.TempDir(), ConfigFile: file}))
			defer h.Close()
			conn := greet(h)
			for range 20 {
				roundTrip(conn, "workspace.set", `{"path":`+quote(b.TempDir())+`}`)
			}
			for b.Loop() {
				roundTrip(conn, "projects.list", `{}`)
			}
		})
	}
}
