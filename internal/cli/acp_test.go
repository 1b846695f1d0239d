//go:build unix

package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}` + "\n"

// An acpEditor is berth acp with the SDK's client on it.
type acpEditor struct {
	*process
	conn  *acp.ClientSideConnection
	input io.Closer
	said  *screen
	ctx   context.Context
}

// listener keeps the agent's words.
type listener struct {
	acp.Client
	said *screen
}

func (l listener) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	if chunk := n.Update.AgentMessageChunk; chunk != nil {
		fmt.Fprint(l.said, chunk.Content.Text.Text)
	}
	return nil
}

func (u *user) acp(args ...string) acpEditor {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	u.t.Cleanup(cancel)
	e := acpEditor{process: u.command(append([]string{"acp"}, args...)...), said: new(screen), ctx: ctx}
	in, err := e.StdinPipe()
	if err != nil {
		u.t.Fatal(err)
	}
	out, w := io.Pipe()
	e.input, e.Stdout = in, io.MultiWriter(&e.stdout, w)
	e.start()
	go func() {
		<-e.exited
		w.Close()
	}()
	e.conn = acp.NewClientSideConnection(listener{said: e.said}, in, out)
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	if _, err := e.conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}); err != nil {
		u.t.Fatalf("%v\n%s", err, &e.stderr)
	}
	return e
}

func (e acpEditor) open(servers ...acp.McpServer) (acp.SessionId, error) {
	opened, err := e.conn.NewSession(e.ctx, acp.NewSessionRequest{Cwd: e.Dir, McpServers: append([]acp.McpServer{}, servers...)})
	return opened.SessionId, err
}

// prompt returns the reason why the turn stopped, or the error.
func (e acpEditor) prompt(id acp.SessionId, text string) string {
	reply, err := e.conn.Prompt(e.ctx, acp.PromptRequest{SessionId: id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
	if err != nil {
		return err.Error()
	}
	return string(reply.StopReason)
}

func TestACPAnswersAPipe(t *testing.T) {
	p := newUser(t).command("acp")
	p.Stdin = strings.NewReader("hello\n" + `{"id":null,"error":{"code":-32700,"message":"Never answered"}}` + "\n" + initialize)
	lines := strings.Split(strings.TrimSpace(p.start().exits(0)), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "-32700") || !strings.Contains(lines[1], "type /providers") {
		t.Errorf("stdout has %q", lines)
	}
}

func TestACPSaysWhatToSetUp(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "PATH="+t.TempDir())
	e := u.acp()
	if _, err := e.open(); err == nil || !strings.Contains(err.Error(), "-32000") || !strings.Contains(err.Error(), "/providers") {
		t.Fatalf("a first session gave %v", err)
	}
	if _, err := e.conn.Authenticate(e.ctx, acp.AuthenticateRequest{MethodId: "provider"}); err == nil {
		t.Error("it authenticated with no provider")
	}
	s := u.rpc()
	s.stores("")
	call(s, contract.ProvidersCreate, contract.ProviderParams{Name: "mine", BaseURL: &u.withModel("").model.URL})
	if _, err := e.conn.Authenticate(e.ctx, acp.AuthenticateRequest{MethodId: "provider"}); err != nil {
		t.Fatal(err)
	}
	if id, err := e.open(); err != nil || e.prompt(id, "Hello") != "end_turn" {
		t.Errorf("%v; the editor has %q", err, e.said)
	}
	if _, err := u.acp("--agent", "nobody").open(); err == nil || !strings.Contains(err.Error(), "nobody") {
		t.Errorf("an unknown agent gave %v", err)
	}
	lost := u.acp("-m", "nowhere/scripted")
	if _, err := lost.open(); err == nil || !strings.Contains(err.Error(), "nowhere") {
		t.Errorf("a start that failed gave %v", err)
	}
	lost.exits(1, "nowhere")
	u.start("acp", "-m", "scripted").exits(2, "PROVIDER/MODEL")
}

func TestACPSurvivesItsOwner(t *testing.T) {
	u := newUser(t).withModel("text So far\nhold\n\ntext , and on.")
	owner := u.rpc()
	e, server := u.acp(), mcptest.Command("small")
	id, err := e.open(acp.McpServer{Stdio: &acp.McpServerStdio{Name: "mine", Command: server.Command, Args: server.Args, Env: []acp.EnvVariable{}}})
	if err != nil {
		t.Fatal(err)
	}
	end := make(chan string)
	go func() { end <- e.prompt(id, "Hello") }()
	e.prints(e.said, "So far")
	owner.kill()
	if got := <-end; !strings.Contains(got, "cut short") {
		t.Errorf("the turn that was lost ended with %s", got)
	}
	if got := e.prompt(id, "/retry"); got != "end_turn" || !strings.HasSuffix(e.said.String(), ", and on.") || strings.Count(e.said.String(), "So far") != 1 {
		t.Errorf("the retry ended with %s, and the editor has %q", got, e.said)
	}
	if tools := u.model.Requests()[1].Tools; !slices.Contains(tools, "mcp__mine__echo") {
		t.Errorf("the new owner lacks the editor's server: %v", tools)
	}

	// It is the owner now, and the task is carried on in a terminal.
	u.start("run", "--continue", "More").exits(0)
	e.prints(e.said, "Reply 3.")
	e.input.Close()
	for line := range strings.Lines(e.exits(0)) {
		if !json.Valid([]byte(line)) {
			t.Errorf("stdout has %q", line)
		}
	}
}

// BenchmarkACPInitialize measures from the start of berth acp to its answer. The target is 50 ms.
func BenchmarkACPInitialize(b *testing.B) {
	var total time.Duration
	env := []string{"BE_BERTH=1", "HOME=" + b.TempDir(), "BERTH_DATA_DIR=" + b.TempDir()}
	for b.Loop() {
		cmd := exec.Command(os.Args[0], "acp")
		cmd.Env = env
		in, _ := cmd.StdinPipe() // Start reports their faults
		out, _ := cmd.StdoutPipe()
		began := time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		fmt.Fprint(in, initialize)
		answer, err := bufio.NewReader(out).ReadString('\n')
		total += time.Since(began)
		if in.Close(); cmd.Wait() != nil || !strings.Contains(answer, `"protocolVersion":1`) {
			b.Fatalf("the answer is %q: %v", answer, err)
		}
	}
	b.ReportMetric(0, "ns/op") // which would count the exit too
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/initialize")
}

func TestBerthAsItsOwnAgentOnOneDataFolder(t *testing.T) {
	u := newUser(t).withModel("text From within.")
	config := filepath.Join(t.TempDir(), "config.toml")
	text := fmt.Sprintf("agent = \"loop\"\n[agents.loop]\ncommand = %[1]q\nargs = [\"acp\"]\n"+
		"[agents.inner]\ncommand = %[1]q\nargs = [\"acp\", \"--agent\", \"berth\"]\n", u.self())
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "BERTH_CONFIG="+config)
	if got := u.start("run", "--agent", "inner", "Hello").exits(0); !strings.Contains(got, "From within.") {
		t.Errorf("the reply is %q", got)
	}
	u.start("run", "Hello").exits(1, "its own agent without end")
}
