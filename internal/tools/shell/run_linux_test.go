package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func run(t *testing.T, script string, env ...string) (stdout string, code int) {
	t.Helper()
	var out strings.Builder
	env = append([]string{"HOME=" + t.TempDir()}, env...)
	code, err := Command{Shell: DefaultID, Script: script, Env: env, Stdout: &out, Stderr: io.Discard}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), code
}

func awaitDeath(t *testing.T, pid string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); <-time.After(5 * time.Millisecond) {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		if err != nil || strings.Contains(string(stat), ") Z") {
			return
		}
	}
	t.Errorf("process %s is still running", pid)
}

func TestRunNeverWaitsForInput(t *testing.T) {
	out, code := run(t, `cat; read x </dev/tty || echo "no terminal $#"; exit 3`)
	if out != "no terminal 0\n" || code != 3 {
		t.Errorf("got %q and exit code %d", out, code)
	}
}

func TestProfileChangesNeitherPathNorKeys(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".profile"), []byte("PATH=/bin; export GEMINI_API_KEY=b"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, _ := run(t, `echo "$PATH [$OPENAI_API_KEY$GEMINI_API_KEY] $MINE"`, "HOME="+home, "PATH=/my/bin", "OPENAI_API_KEY=a", "MINE=kept")
	if want := "/my/bin:/bin [] kept\n"; out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func TestBackgroundJobEndsWithItsShell(t *testing.T) {
	out, _ := run(t, `sleep 60 & echo $!`)
	awaitDeath(t, strings.TrimSpace(out))
}

// family prints the ids of a job, and of an orphan in a session of its own.
const family = `sleep 60 & echo $!; (setsid sh -c 'echo $$; exec sleep 60' &); `

func readPids(t *testing.T, r io.Reader, n int) []string {
	t.Helper()
	var pids []string
	for lines := bufio.NewScanner(r); len(pids) < n; pids = append(pids, lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("got %d of %d process ids", len(pids), n)
		}
	}
	return pids
}

func TestStopEndsTheWholeTree(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	r, w := io.Pipe()
	done := make(chan error)
	go func() {
		script := family + `env -i setsid sh -c 'echo $$; exec sleep 60' & wait`
		_, err := Command{Shell: DefaultID, Script: script, Env: []string{"HOME=/"}, Stdout: w, Stderr: io.Discard}.Run(ctx)
		done <- err
	}()
	pids := readPids(t, r, 3)
	stop()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v", err)
	}
	for _, pid := range pids {
		awaitDeath(t, pid)
	}
}

func TestListFallsBack(t *testing.T) {
	if list := List("fish"); list.ConfiguredID != "fish" || !list.Fallback || list.Effective.ID != DefaultID || Available("fish") {
		t.Errorf("got %+v", list)
	}
}
