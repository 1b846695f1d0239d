package proctree

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// escapers prints the ids of a background job, and of an orphan with a session and an
// environment of its own that ignores SIGTERM.
const escapers = `sleep 60 & echo $!; (env -i setsid sh -c 'trap "" TERM; echo $$; exec sleep 60' &); `

func start(t *testing.T, script string, options Options) *Tree {
	t.Helper()
	tree, err := Start(exec.Command("sh", "-c", script), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Close() })
	return tree
}

func readLines(t *testing.T, r io.Reader, n int) []string {
	t.Helper()
	var got []string
	for lines := bufio.NewScanner(r); len(got) < n; got = append(got, lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("got %d of %d lines", len(got), n)
		}
	}
	return got
}

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z")
}

func TestPipesAndExitCode(t *testing.T) {
	tree := start(t, `read word; echo "out $word"; echo err >&2; ls /proc/$$/fd | grep -x [0-7]; exit 3`, Options{})
	if _, err := tree.Stdin.WriteString("in\n"); err != nil {
		t.Fatal(err)
	}
	<-tree.Gone()
	stdout, _ := io.ReadAll(tree.Stdout)
	stderr, _ := io.ReadAll(tree.Stderr)
	if string(stdout) != "out in\n0\n1\n2\n" || string(stderr) != "err\n" || tree.ExitCode() != 3 {
		t.Errorf("got %q, %q and exit code %d", stdout, stderr, tree.ExitCode())
	}
}

func TestMergedOutputKeepsItsOrder(t *testing.T) {
	tree := start(t, `cat; echo 1; echo 2 >&2; echo 3; kill -9 0`, Options{NoInput: true, MergeOutput: true})
	if out, _ := io.ReadAll(tree.Stdout); string(out) != "1\n2\n3\n" || tree.ExitCode() != -1 {
		t.Errorf("got %q and exit code %d", out, tree.ExitCode())
	}
}

func TestStartNamesWhatIsMissing(t *testing.T) {
	for missing, cmd := range map[string]*exec.Cmd{
		"/no/program": exec.Command("/no/program"),
		"/no/folder":  {Path: "/bin/sh", Args: []string{"sh"}, Dir: "/no/folder"},
	} {
		if _, err := Start(cmd, Options{}); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
			t.Errorf("without %s, got %v", missing, err)
		}
	}
}

func TestTreeOutlivesItsProgramUntilStopped(t *testing.T) {
	tree := start(t, escapers, Options{})
	pids := readLines(t, tree.Stdout, 2)
	if code := tree.ExitCode(); code != 0 || !running(pids[0]) || !running(pids[1]) {
		t.Fatalf("exit code %d, or one of %v ended with the program", code, pids)
	}
	tree.Stop(10 * time.Millisecond)
	<-tree.Gone()
	if running(pids[0]) || running(pids[1]) {
		t.Errorf("one of %v is still running", pids)
	}
}

func TestStopAsksFirst(t *testing.T) {
	tree := start(t, `trap 'exit 7' TERM; echo ready; read _`, Options{})
	readLines(t, tree.Stdout, 1)
	tree.Stop(time.Minute)
	if code := tree.ExitCode(); code != 7 {
		t.Errorf("exit code %d", code)
	}
}

func TestKilledOwnerLeavesNothing(t *testing.T) {
	if os.Getenv("BE_THE_OWNER") != "" {
		_, err := io.Copy(os.Stdout, start(t, escapers+"wait", Options{}).Stdout)
		t.Fatalf("the tree ended before its owner: %v", err)
	}
	owner := exec.Command(os.Args[0], "-test.run=^TestKilledOwnerLeavesNothing$")
	owner.Env = append(os.Environ(), "BE_THE_OWNER=1")
	out, err := owner.StdoutPipe()
	if err := errors.Join(err, owner.Start()); err != nil {
		t.Fatal(err)
	}
	pids := readLines(t, out, 2)
	_ = owner.Process.Kill()
	_ = owner.Wait()
	for deadline := time.Now().Add(20 * time.Second); running(pids[0]) || running(pids[1]); <-time.After(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("one of %v is still running", pids)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		tree, err := Start(exec.Command("true"), Options{})
		if err != nil {
			b.Fatal(err)
		}
		<-tree.Gone()
		tree.Close()
	}
}
