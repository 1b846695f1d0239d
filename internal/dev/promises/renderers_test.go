package promises

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/testscripts"
)

// scenarios are those of the release that its renderers go through. Between them, they use
// the features for which a renderer needs the host, at half the cost of all. They cannot be edited,
// so leave out any that takes a reply's last word for the end of its turn, as new-task-ten-presses does.
const scenarios = "approvals|compact|delete|first-reply|hand-over-quit|home-paste|new-task-latest-only|no-provider|" +
	"pin-and-restore|plan|queue|renderer-killed|rewind-versions|search|shell|stop|undo-regenerate-fork"

// runReleased runs some of the release's own scenarios, with the release's renderers and
// drivers, against another berth. The released host is never built.
func runReleased(t *testing.T, berth, pattern string, env ...string) (output string, err error) {
	source := sourceOf(t, strings.TrimSpace(read(t, commitFile)))
	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-v", "./testscripts", "-run", "TestScenarios/"+pattern)
	cmd.Dir, cmd.Env = source, slices.Concat(os.Environ(), []string{"BERTH_BIN=" + berth, "GOWORK=off"}, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestReleasedRenderers(t *testing.T) {
	out, err := runReleased(t, testscripts.Berth(t), "^(tui|web)$/^("+scenarios+")$")
	if err != nil {
		t.Fatalf("a released renderer does not work with this host: %v\n%s", err, out)
	}
	for scenario := range strings.SplitSeq(scenarios, "|") {
		if !strings.Contains(out, "--- PASS: TestScenarios/tui/"+scenario+" ") {
			t.Errorf("the release has no scenario %q", scenario)
		}
	}
}

// edited builds a berth from this source, as if each text in the pairs were replaced by the
// next in the packages that nothing but the command imports. So little is compiled again.
func edited(t *testing.T, pairs ...string) string {
	dir, overlay := t.TempDir(), struct{ Replace map[string]string }{map[string]string{}}
	for _, pkg := range []string{"host", "cli"} {
		for _, path := range must(filepath.Glob(filepath.Join(must(filepath.Abs(root)), "internal", pkg, "*.go"))) {
			overlay.Replace[path] = filepath.Join(dir, pkg, filepath.Base(path))
			write(t, overlay.Replace[path], strings.NewReplacer(pairs...).Replace(read(t, path)))
		}
	}
	berth, file := filepath.Join(dir, "berth.exe"), filepath.Join(dir, "overlay.json")
	write(t, file, string(must(json.Marshal(overlay))))
	run(t, root, "go", "build", "-buildvcs=false", "-ldflags=-w", "-overlay", file, "-o", berth, "./cmd/host")
	return berth
}

func TestGuardsFailOnABrokenHost(t *testing.T) {
	berth := edited(t, "(t, contract.SessionCreate,", `(t, contract.SessionCreate+"d",`, `"vacuum"`, `"shrink"`, `"temporary"`, `"no-project"`)
	t.Run("names", func(t *testing.T) {
		source := t.TempDir()
		write(t, filepath.Join(source, "plugins", "renderer-web", "main.go"), `handle("GET /home")`)
		gone := missing(releasedNames(t), names(t, source, berth))
		for _, want := range []string{"command berth vacuum", "flag berth --temporary", "route GET /socket"} {
			if !slices.Contains(gone, want) {
				t.Errorf("the guard found %q, and not %q", gone, want)
			}
		}
	})
	t.Run("methods", func(t *testing.T) {
		if got := unserved(t, berth); !slices.Equal(got, []string{"session.create"}) {
			t.Errorf("the guard found %q", got)
		}
	})
	t.Run("renderers", func(t *testing.T) {
		out, _ := runReleased(t, berth, "^tui$/^first-reply$", "BERTH_PATIENCE=5s")
		if !strings.Contains(out, "--- FAIL: TestScenarios/tui/first-reply") {
			t.Errorf("the scenario did not fail:\n%s", out)
		}
	})
}
