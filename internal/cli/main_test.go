//go:build unix

package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/plugin"
	"github.com/berth/berth/testscripts/modeltest"
)

const patience = time.Minute

// TestMain makes the test binary berth, and its renderer too.
func TestMain(m *testing.M) {
	mcptest.Main()
	acptest.Main()
	switch {
	case os.Getenv(plugin.CookieKey) != "":
		plugin.Serve(render)
	case os.Getenv("BE_BERTH") != "":
		os.Exit(Main("v1.2.3", os.Args[1:]))
	}
	os.Exit(m.Run())
}

// render does what its options say, and then waits to be shut down.
func render(ctx context.Context, host *plugin.Host) error {
	options := host.Launch.Options
	if err := host.Bench.Flush(ctx); err != nil {
		return err
	}
	if options["raw"] != "" && host.Launch.State == nil {
		in, out, err := host.Terminal()
		if err == nil {
			_, err = term.MakeRaw(int(in.Fd()))
		}
		if err != nil {
			return err
		}
		fmt.Fprint(out, "\x1b[?1049h\x1b[?25l")
	}
	if prompt := options["prompt"]; prompt != "" && host.Launch.State == nil {
		win := host.Bench.NewWindow(host.Launch.Group)
		win.SetDraft(prompt)
		win.Send()
	}
	_ = host.SaveState(true)
	_, refused := contract.SecretsGetForRuntime.Call(ctx, host.Client, contract.SecretRef{SecretRef: "any"})
	host.Notice(fmt.Sprintf("\x1b[31mgroup=%s model=%s secrets=%s restarted=%t pid=%d.",
		host.Launch.Group, host.Launch.Model, contract.CodeOf(refused), host.Launch.State != nil, os.Getpid()))
	<-ctx.Done()
	return nil
}

// A user has a data folder, a project, and maybe a model server.
type user struct {
	t             *testing.T
	data, project string
	env           []string
	model         *modeltest.Server
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return &user{t: t, data: t.TempDir(), project: t.TempDir(), env: []string{
		"BE_BERTH=1", "GORACE=atexit_sleep_ms=0", "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"),
	}}
}

func (u *user) withModel(script string) *user {
	u.model = modeltest.New(u.t, script)
	u.env = append(u.env, "OPENAI_BASE_URL="+u.model.URL)
	return u
}

func (u *user) self() string {
	self, err := os.Executable()
	if err != nil {
		u.t.Fatal(err)
	}
	return self
}

// A process is a berth command that a test runs.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr screen
	exited         chan struct{}
}

func (u *user) command(args ...string) *process {
	p := &process{Cmd: exec.Command(u.self(), args...), t: u.t, exited: make(chan struct{})}
	p.Dir, p.Env = u.project, append([]string{"BERTH_DATA_DIR=" + u.data}, u.env...)
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal of go test
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.Wait()
	}()
	p.t.Cleanup(p.kill)
	return p
}

func (u *user) start(args ...string) *process { return u.command(args...).start() }

func (p *process) signal(sig syscall.Signal) { _ = p.Process.Signal(sig) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// exits waits for the end, and checks the status and that stderr has each of parts.
func (p *process) exits(status int, parts ...string) (stdout string) {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.signal(syscall.SIGQUIT)
		<-p.exited
	}
	if got := p.ProcessState.ExitCode(); got != status {
		p.t.Errorf("%q exited with %d, want %d\n%s", p.Args[1:], got, status, &p.stderr)
	}
	for _, part := range parts {
		if !strings.Contains(p.stderr.String(), part) {
			p.t.Errorf("%q did not say %q:\n%s", p.Args[1:], part, &p.stderr)
		}
	}
	return p.stdout.String()
}

func (p *process) prints(s *screen, text string) {
	p.t.Helper()
	if !eventually(func() bool { return strings.Contains(s.String(), text) }) {
		p.t.Fatalf("%q never printed %q:\n%s\n%s", p.Args[1:], text, &p.stdout, &p.stderr)
	}
}

func eventually(holds func() bool) bool {
	for limit := time.Now().Add(patience); !holds(); <-time.After(2 * time.Millisecond) {
		if time.Now().After(limit) {
			return false
		}
	}
	return true
}

type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// A session is berth rpc with a client on it. Closing the client ends its input.
type session struct {
	*process
	*contract.Client
}

func (u *user) rpc() session {
	u.t.Helper()
	p := u.command("rpc")
	in, err := p.StdinPipe()
	if err != nil {
		u.t.Fatal(err)
	}
	out, w := io.Pipe()
	p.Stdout = w
	p.start()
	go func() {
		<-p.exited
		w.Close()
	}()
	s := session{p, contract.NewClient(rpc.Lines(struct{ io.Reader }{out}, in))}
	call(s, contract.AppHandshake, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	return s
}

func call[P, R any](s session, method contract.Method[P, R], params P) R {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	result, err := method.Call(ctx, s.Client, params)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", string(method), err, &s.stderr)
	}
	return result
}

// transcripts returns each task's messages as "status: content", oldest task first.
func (s session) transcripts() string {
	var tasks []string
	for _, task := range call(s, contract.SessionList, contract.ListParams{}).Sessions {
		var lines []string
		for _, m := range call(s, contract.SessionGet, contract.GetParams{ID: task.ID}).Session.Messages {
			if m.Role == contract.RoleUser {
				m.Status = "user"
			}
			lines = append(lines, fmt.Sprintf("%s: %s", m.Status, m.Content))
		}
		tasks = append([]string{strings.Join(lines, ", ")}, tasks...)
	}
	return strings.Join(tasks, "; ")
}

func (s session) stores(want string) {
	s.t.Helper()
	if got := s.transcripts(); got != want {
		s.t.Errorf("stored %q, want %q", got, want)
	}
}
