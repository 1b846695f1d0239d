//go:build unix

package examples

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/testscripts"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestLines(t *testing.T) {
	t.Parallel()
	testRenderer(t, testscripts.Build(t, "./lines"), "$ touch made", "/allow-once")
}

func TestNode(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("node"); err != nil {
		testscripts.Skip(t, "the Node example needs node on PATH")
	}
	// Reading the files tells go test to run again when they change.
	if _, err := os.ReadDir("node"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("../docs/new-task-cases.json"); err != nil {
		t.Fatal(err)
	}
	t.Run("cases", func(t *testing.T) { run(t, exec.Command("node", "--test", "node/decide.test.mjs")) })
	testRenderer(t, "node/renderer.mjs", "Bash touch made: /allow or /deny?", "/allow")
}

// testRenderer tests a renderer that shows a request as asks, and takes allow for an answer.
func testRenderer(t *testing.T, path, asks, allow string) {
	berth := testscripts.Berth(t)
	t.Run("check", func(t *testing.T) {
		t.Parallel()
		run(t, exec.Command(berth, "--data-dir", t.TempDir(), "renderers", "check", "--timeout", "1m", path))
	})
	t.Run("conversation", func(t *testing.T) {
		t.Parallel()
		converse(t, berth, path, asks, allow)
	})
}

const script = `
text "Streamed\x1b[2J"
hold
text " in."
call Bash {"command":"touch made"}

text Done.

text In the second task.
`

func converse(t *testing.T, berth, renderer, asks, allow string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	model, data, project := modeltest.New(t, script), t.TempDir(), t.TempDir()
	cmd := exec.CommandContext(ctx, berth, "--data-dir", data, "-r", renderer, project)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "BERTH_CONFIG=" + os.DevNull, "OPENAI_BASE_URL=" + model.URL}
	term, err := testscripts.StartTerminal(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer term.Close()
	step := func(keys, want string) {
		t.Helper()
		if err := term.Type(keys); err != nil {
			t.Fatal(err)
		}
		if err := term.AwaitText(ctx, want); err != nil {
			t.Fatal(err)
		}
	}

	step("", "Type a prompt")
	step("Hello\r", "Streamed")
	model.Release("")
	step("", asks)
	step(allow+"\r", "Done.")
	step("/new\r/new\r/new\rAgain\r", "In the second task.")
	if screen := term.Screen(); strings.Count(screen, "Streamed") != 1 || !strings.Contains(screen, "[2J in.") {
		t.Errorf("the reply should show once, with its escape sequence as text:\n%s", screen)
	}
	if _, err := os.Stat(filepath.Join(project, "made")); err != nil {
		t.Errorf("the allowed command did not run: %v", err)
	}
	step("/quit\r\r", "") // the second Enter waits for the turn, should it not have ended yet
	if err := cmd.Wait(); err != nil {
		t.Fatalf("berth: %v\n%s", err, term.Screen())
	}

	list := exec.Command(berth, "--data-dir", data, "rpc")
	list.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"app.handshake","params":{"protocolVersion":9}}
{"jsonrpc":"2.0","id":2,"method":"session.list"}
`)
	if out := run(t, list); strings.Count(out, `"messageCount"`) != 2 {
		t.Errorf("a prompt and three presses of New Task should make two tasks:\n%s", out)
	}
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
