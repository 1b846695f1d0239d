package durability

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"testing"
	"time"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// dataEnv makes the test binary a host on its standard streams, for the folder that it names.
const dataEnv = "BERTH_TEST_DATA"

func TestMain(m *testing.M) {
	dir := os.Getenv(dataEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	h, err := host.Open(host.Config{DataDir: dir})
	if err == nil {
		err = errors.Join(h.Serve(context.Background(), rpc.Lines(os.Stdin, os.Stdout), &rpc.Peer{}), h.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A process is a running host, with a client.
type process struct {
	*testing.T
	*contract.Client
	cmd    *exec.Cmd
	stdin  io.Closer
	stderr bytes.Buffer
}

// spawn starts a host, and does not wait for it.
func spawn(t *testing.T, dir string) *process {
	p := &process{T: t, cmd: exec.Command(os.Args[0])}
	p.cmd.Env, p.cmd.Stderr = []string{dataEnv + "=" + dir, "GORACE=atexit_sleep_ms=0"}, &p.stderr
	stdin, stdout := must(p.cmd.StdinPipe()), must(p.cmd.StdoutPipe())
	must(0, p.cmd.Start())
	p.stdin, p.Client = stdin, contract.NewClient(rpc.Lines(stdout, stdin), func(contract.RawEvent) {})
	t.Cleanup(p.kill)
	return p
}

func start(t *testing.T, dir string) *process {
	t.Helper()
	p := spawn(t, dir)
	p.do("app.handshake", `{"protocolVersion":9}`)
	return p
}

// kill ends the host at once, and fails the test if it had crashed or complained.
func (p *process) kill() {
	p.Helper()
	if p.cmd.ProcessState != nil {
		return
	}
	_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	if p.stderr.Len() > 0 {
		p.Errorf("the host said:\n%.3000s", &p.stderr)
	}
}

func (p *process) quit() {
	p.Helper()
	if err := errors.Join(p.stdin.Close(), p.cmd.Wait()); err != nil {
		p.Fatalf("the host ended with %v:\n%.3000s", err, &p.stderr)
	}
}

// call makes a call that must succeed.
func call[P, R any](p *process, method contract.Method[P, R], params P) R {
	p.Helper()
	result, err := method.Call(p.Context(), p.Client, params)
	if err != nil {
		p.Fatalf("%s: %v", method, err)
	}
	return result
}

// do is call for JSON.
func (p *process) do(method, params string) (result any) {
	p.Helper()
	if err := p.Call(p.Context(), method, json.RawMessage(params), &result); err != nil {
		p.Fatalf("%s %.200s: %v", method, params, err)
	}
	return result
}

// gives makes a call whose result must contain the JSON want.
func (p *process) gives(method, params, want string) {
	p.Helper()
	var part any
	must(0, json.Unmarshal([]byte(want), &part))
	if got := p.do(method, params); !contains(got, part) {
		p.Errorf("%s %s:\n got %.3000s\nwant %s", method, params, must(json.Marshal(got)), want)
	}
}

// contains compares JSON values, of which got's objects may have more members.
func contains(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, member := range want {
			ok = ok && contains(object[name], member)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		ok = ok && len(list) == len(want)
		for i := range want {
			ok = ok && contains(list[i], want[i])
		}
		return ok
	}
	return reflect.DeepEqual(got, want)
}

func (p *process) task(id string) *contract.SessionDetail {
	p.Helper()
	return call(p, contract.SessionGet, contract.GetParams{ID: id}).Session
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// findings returns what is wrong with a store that no host has open.
func findings(t *testing.T, dir string) []storage.Finding {
	s := must(storage.Open(dir, storage.Options{}))
	defer func() { must(0, s.Close()) }()
	return must(s.Check(t.Context())).Findings
}

func expectSound(t *testing.T, dir string) {
	t.Helper()
	if found := findings(t, dir); len(found) > 0 {
		t.Fatalf("the store is not sound: %v", found)
	}
}

func said(id, content string) contract.Message {
	return contract.Message{ID: id, Role: contract.RoleUser, Content: content, CreatedAt: "2026-01-02T03:04:05.678Z"}
}

// serveModel returns the address of an OpenAI-style server whose replies are what reply sends.
func serveModel(t *testing.T, reply func(ctx context.Context, send func(text string))) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the request's context would outlive the client
		w.Header().Set("Content-Type", "text/event-stream")
		reply(r.Context(), func(text string) {
			fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":%q}}]}\n\n", text)
			_ = http.NewResponseController(w).Flush()
		})
		fmt.Fprint(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// addTalk adds a provider for the server at url and the task "talk" on it, and returns the provider's id.
func (p *process) addTalk(url string) string {
	p.do("providers.create", `{"name":"Local","baseUrl":"`+url+`","defaultModelId":"tiny","secretValue":"not-a-real-key"}`)
	id := call(p, contract.ProvidersList, contract.ProviderQuery{}).Providers[0].ID
	p.do("session.create", `{"id":"talk","title":"talk","modelId":"tiny","providerId":"`+id+`"}`)
	return id
}
