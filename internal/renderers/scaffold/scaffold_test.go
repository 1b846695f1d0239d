package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/berth/berth/testscripts"
)

// This does what a newcomer is told to do, outside Berth's module and with no network.
func TestNewRendererWorksOutsideTheModule(t *testing.T) {
	if runtime.GOOS == "windows" {
		testscripts.Skip(t, "the printed commands are run by sh")
	}
	berth, elsewhere := testscripts.Berth(t), t.TempDir()
	run := func(name string, args ...string) string {
		t.Helper()
		cmd := exec.Command(name, args...)
		cmd.Dir = elsewhere
		cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off", "BERTH_DATA_DIR="+t.TempDir())
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return string(out)
	}
	told := run(berth, "renderers", "new", "My Renderer/")

	var script []string
	for _, line := range regexp.MustCompile(`(?m)^  .*`).FindAllString(told, -1) {
		switch {
		case strings.Contains(line, " -r "): // that is for a person, and the scenarios do the same
		case strings.Contains(line, "check"):
			script = append(script, line+" --timeout 1m")
		case strings.Contains(line, "go test"): // the other scenarios run on starter, in place
			script = append(script, line+" -v -run 'TestNewTask|TestScenarios/(first-reply|keys|search)'")
		default:
			script = append(script, line)
		}
	}
	out := run("sh", "-ec", strings.Join(script, "\n"))
	for _, want := range []string{"ok    takes a large frame", "PASS: TestNewTask", "PASS: TestScenarios/first-reply", "PASS: TestScenarios/keys", "SKIPPED 1 of 3 scenarios"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
}

func TestWriteOverwritesNothing(t *testing.T) {
	source, _ := FindSource()
	dir := t.TempDir()
	mine := filepath.Join(dir, "go.mod")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{dir, mine} {
		if _, err := Write(target, source); err == nil || !strings.Contains(err.Error(), "a new or an empty folder") {
			t.Errorf("Write(%s) = %v, want a refusal with the way out", target, err)
		}
	}
	if _, err := Write(filepath.Join(dir, "new"), dir); err == nil || !strings.Contains(err.Error(), "not a clone of Berth") {
		t.Errorf("Write from a folder that is not Berth = %v", err)
	}
	for _, bundled := range []string{"tui", "Web", "renderer-tui", "berth-renderer-web"} {
		if _, err := Write(filepath.Join(dir, bundled), source); err == nil || !strings.Contains(err.Error(), "comes with Berth") {
			t.Errorf("Write(%s) = %v, want a refusal", bundled, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("a refusal left %v behind", entries)
	}
}

func TestWriteFromAnAwkwardClone(t *testing.T) {
	source, dir := filepath.Join(t.TempDir(), "my clone"), t.TempDir()
	for _, folder := range []string{source, filepath.Join(dir, ".git")} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range map[string]string{"go.mod": "module " + module + "\r\n\r\ngo 1.26\r\n", "go.sum": ""} {
		if err := os.WriteFile(filepath.Join(source, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Write(dir, source); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := cmd.CombinedOutput(); strings.TrimSpace(string(out)) != source {
		t.Errorf("Go finds Berth at %q (%v), want %q", out, err, source)
	}
}

func TestNameFor(t *testing.T) {
	for dir, want := range map[string]string{
		"/a/mine": "mine", "/a/My UI": "my-ui", "/a/renderer-x": "x", "/a/berth-renderer-x.v2": "x-v2", "/a/界面": "mine",
	} {
		if got := nameFor(dir); got != want {
			t.Errorf("nameFor(%q) = %q, want %q", dir, got, want)
		}
	}
}
