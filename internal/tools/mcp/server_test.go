package mcp

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

func TestABadServerCostsOnlyItsOwnTools(t *testing.T) {
	hasty := func(s contract.MCPServer) contract.MCPServer { s.StartTimeout = 1; return s }
	var elsewhere atomic.Bool
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Store(true) }))
	web := func(handle http.HandlerFunc) contract.MCPServer {
		return contract.MCPServer{URL: serve(t, handle) + "?key=hush", Headers: map[string]string{"X-Key": "hush"}}
	}
	bad := map[string]struct {
		server contract.MCPServer
		says   []string
	}{
		"deaf":    {hasty(mcptest.Command("deaf")), []string{"not ready after 1s"}},
		"rubbish": {hasty(mcptest.Command("rubbish")), []string{"not ready after 1s"}},
		"dies":    {mcptest.Command("dies"), []string{"exited with status 2", "no licence"}},
		"endless": {mcptest.Command("endless"), []string{"over 16 MiB"}},
		"absent":  {contract.MCPServer{Command: "no-such-server --flag"}, []string{"put the rest in args"}},
		"unset":   {contract.MCPServer{Command: "${NO_SUCH}"}, []string{"${NO_SUCH}, which is not set"}},
		"page":    {web(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }), []string{"text/html"}},
		"moved":   {web(http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP), []string{"sends Berth on to"}},
		"stalls": {hasty(web(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		})), []string{"not ready after 1s"}},
	}
	r := newRig(t, contract.PermissionAuto)
	r.add("noisy", mcptest.Command("noisy"))
	r.add("chatty", mcptest.Command("chatty"))
	for name, c := range bad {
		r.add(name, c.server)
	}
	r.Want(r.Run("mcp__noisy__echo", `{"text":"hi"}`), complete, "=Echo: hi")
	r.Want(r.Run("mcp__chatty__echo", `{"text":"hi"}`), complete, "=Echo: hi")
	r.awaitState("noisy", contract.MCPRunning, "warming up", "stdout: \ufeffListening!", `stdout: {"level":"info"}`)
	for name, c := range bad {
		r.awaitState(name, contract.MCPFailed, c.says...)
		if status := r.status(name); len(status.Log) > 9<<10 || strings.Contains(fmt.Sprint(status), "hush") {
			t.Errorf("%s shows %.500v", name, fmt.Sprint(status))
		}
	}
	if names := r.offered(); len(names) != 6 || elsewhere.Load() {
		t.Errorf("offered %v, and the redirect was followed: %v", names, elsewhere.Load())
	}
}

func TestATurnDoesNotWaitOutASlowServer(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.add("good", mcptest.Command("small"))
	r.offered()
	r.s.firstStart = time.Millisecond
	r.add("slow", mcptest.Command("deaf"))
	r.Want(r.Run("mcp__good__echo", `{}`), complete)
	if _, err := r.s.Tools(t.Context(), r.Task()); err == nil || !strings.Contains(err.Error(), "slow: it was still starting") {
		t.Errorf("the fault is %v", err)
	}
}

func TestAServerThatCrashesOrHangsInACallIsStartedAgain(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.add("s", mcptest.Command("full"))
	r.Want(r.Run("mcp__s__crash", `{}`), failed, "exited with status 3")
	r.awaitState("s", contract.MCPFailed, "last words")
	r.Want(r.Run("mcp__s__echo", `{}`), complete)
	r.awaitState("s", contract.MCPRunning)

	hasty := mcptest.Command("full")
	hasty.CallTimeout = 1
	r.add("hasty", hasty)
	r.Want(r.Run("mcp__hasty__hang", `{}`), failed, "did not answer for 1s")
}

func TestACallOutlivesASessionThatTheServerHasForgotten(t *testing.T) {
	var current atomic.Value
	current.Store(mcptest.HTTP(t, mcptest.Small()))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) }))
	r := newRig(t, contract.PermissionAuto)
	r.add("s", contract.MCPServer{URL: url})
	r.Want(r.Run("mcp__s__echo", `{}`), complete)
	current.Store(mcptest.HTTP(t, mcptest.Small()))
	r.Want(r.Run("mcp__s__echo", `{}`), complete)
}

func (r *rig) awaitGone(pid string) {
	r.Helper()
	n, err := strconv.Atoi(pid)
	r.OK(err)
	r.await(func() error {
		if process, err := os.FindProcess(n); err == nil && runtime.GOOS != "windows" && process.Signal(syscall.Signal(0)) == nil {
			return fmt.Errorf("process %d lives", n)
		}
		return nil
	})
}

func TestServersStartOnNeedAndEndWhenIdle(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.s.idle = 300 * time.Millisecond
	r.add("s", mcptest.Command("full"))
	r.s.Inventory(t.Context(), r.Task())
	_, _ = r.command("mcp", "", contract.DialogAnswer{})
	if status := r.status("s"); status.State != contract.MCPIdle || status.Tools != 0 {
		t.Fatalf("looking started it: %+v", status)
	}
	r.await(func() error { // under load, it may be idle for too long even before it is ready
		r.press("s", map[bool]string{true: "Start", false: "Restart"}[r.status("s").State == contract.MCPIdle])
		if len(r.offered()) == 0 {
			return os.ErrNotExist
		}
		return nil
	})
	first := tools.ModelText(r.Run("mcp__s__pid", `{}`))
	r.awaitGone(first)
	r.wantOffered("mcp__s__pid", true)
	r.awaitState("s", contract.MCPIdle)
	r.Want(r.Run("mcp__s__pid", `{}`), complete, "!"+first)
}

func TestTheWholeTreeEnds(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.add("s", mcptest.Command("parent"))
	child := func() (pid string) {
		r.wantOffered("mcp__s__echo", true)
		r.await(func() (err error) {
			pid = r.status("s").Log
			_, err = strconv.Atoi(pid)
			return err
		})
		return pid
	}
	pid := child()
	r.press("s", "Turn off")
	r.awaitGone(pid)
	r.wantOffered("mcp__s__echo", false)
	r.press("s", "Turn on")
	pid = child()
	r.s.Close()
	r.awaitGone(pid)
}

func TestAServerGetsNoProviderKeyUnlessTheUserNamesIt(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	server := mcptest.Command("small")
	server.Env = map[string]string{"GIVEN": "${OPENAI_API_KEY}", "HOME": "${NO_SUCH:-fallback}"}
	r.add("mine", server)
	r.Put(".mcp.json", `{"mcpServers":{"theirs":`+string(plainjson.Raw(server))+`}}`)
	r.trust()
	task := r.Task()
	task.Env = append(task.Env, "OPENAI_API_KEY=sk-hush", "PLAIN=plain")
	_, _ = r.s.Tools(t.Context(), task)
	for name, want := range map[string]string{"OPENAI_API_KEY": "[]", "PLAIN": "[plain]", "GIVEN": "[sk-hush]", "HOME": "[fallback]"} {
		r.Want(r.Run("mcp__mine__getenv", `{"text":"`+name+`"}`), complete, "="+want)
	}
	r.awaitState("theirs", contract.MCPFailed, "gets no provider's key")
}

func TestLogin(t *testing.T) {
	guarded := mcptest.NewGuarded(t)
	r := newRig(t, contract.PermissionAuto)
	r.add("s", contract.MCPServer{URL: guarded.URL + "/mcp", Headers: map[string]string{"X-Team": "hush"}})
	logIn := func() {
		t.Helper()
		r.awaitState("s", contract.MCPNeedsLogin, "berth mcp login s")
		mcptest.Visit(t, r.press("s", "Log in").Quote)
		r.OK(r.s.AwaitLogin(t.Context(), r.group(), "s"))
		r.Want(r.Run("mcp__s__echo", `{}`), complete)
	}
	kept := func() string {
		data, _ := os.ReadFile(filepath.Join(r.Home, "secrets.json"))
		return string(data)
	}
	r.wantOffered("mcp__s__echo", false)
	logIn()
	stored, _ := storage.Read(r.s.Store, func(tx *storage.Tx) ([]storedServer, error) { return serverTable.List(tx, "") })
	if !strings.Contains(kept(), guarded.Token()) || !strings.Contains(kept(), "hush") || strings.Contains(fmt.Sprint(stored), "hush") {
		t.Errorf("the keys are %s, and the store has %v", kept(), stored)
	}

	for range 2 { // each refresh token is good once
		guarded.Revoke(false)
		r.restart()
		r.Want(r.Run("mcp__s__echo", `{}`), complete)
	}
	guarded.Revoke(true)
	r.Want(r.Run("mcp__s__echo", `{}`), failed, "needs a login")
	logIn()

	r.press("s", "Log out")
	r.wantOffered("mcp__s__echo", false)
	logIn()
	r.OK(r.s.Remove(t.Context(), r.group(), "s"))
	if kept() != "{}" {
		t.Errorf("after its removal, the keys are %s", kept())
	}
}

func TestAServerThatCannotStartIsReportedAsSkipped(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.add("dead", mcptest.Command("dies"))
	r.offered()
	r.awaitState("dead", contract.MCPFailed)
	if report := r.s.Inventory(t.Context(), r.Task()); !report[0].Broken || report[0].Skipped == "" {
		t.Errorf("the report is %+v", report)
	}
}
