package testscripts

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

//go:embed scenarios/*.txtar
var embedded embed.FS

// Run runs Berth's renderer-neutral scenarios against r, and then the files that match the
// patterns. Each is a parallel subtest, with a host, a store and a model of its own.
//
// If any was skipped, it ends by printing which and why. "go test" shows that for the package in
// the current folder, and for others with -v.
func Run(t *testing.T, r Renderer, patterns ...string) {
	t.Helper()
	dir := t.TempDir()
	scenarios, err := fs.Sub(embedded, "scenarios")
	if err == nil {
		err = os.CopyFS(dir, scenarios)
	}
	if err != nil {
		t.Fatal(err)
	}
	run(t, []Renderer{r}, append([]string{filepath.Join(dir, "*.txtar")}, patterns...)...)
}

// A suite is what the scenarios of one call share.
type suite struct {
	berth string
	// renderers are those that "open -r" can name. The first is the default.
	renderers []Renderer
	// patience is how long one step may take. Only a failing scenario waits that long.
	patience time.Duration
	tally    tally
}

func run(t *testing.T, renderers []Renderer, patterns ...string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		Skip(t, "scenarios need a pseudo-terminal and signals, which Windows lacks")
	}
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if len(matches) == 0 {
			t.Fatalf("no scenario matches %q: %v", pattern, cmp.Or(err, fs.ErrNotExist))
		}
		files = append(files, matches...)
	}
	for name := range renderers[0].Except {
		if !slices.ContainsFunc(files, func(file string) bool { return scenarioName(file) == name }) {
			t.Fatalf("Except names %q, and no scenario is called that", name)
		}
	}
	patience, err := time.ParseDuration(cmp.Or(os.Getenv("BERTH_PATIENCE"), "60s"))
	if err != nil {
		t.Fatalf("BERTH_PATIENCE: %v", err)
	}
	s := &suite{renderers: slices.Clone(renderers), patience: patience}
	for i := range s.renderers {
		prepare(t, &s.renderers[i])
	}
	s.berth = Berth(t)
	t.Cleanup(func() { fmt.Print(s.tally.report(renderers[0].Name)) }) // what a passing test logs is hidden
	testscript.Run(t, testscript.Params{Files: files, Setup: s.setUp, Cmds: commands(), RequireUniqueNames: true})
}

func scenarioName(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(file), ".txt"), ".txtar")
}

// prepare gives r the absolute path of its executable.
func prepare(t *testing.T, r *Renderer) {
	t.Helper()
	if r.Open == nil || r.Path == "" && r.Package == "" {
		t.Fatalf("the renderer %q needs Open, and Path or Package", r.Name)
	}
	if r.Missing != nil {
		if err := r.Missing(); err != nil {
			Skip(t, "every scenario of the renderer "+r.Name+": "+err.Error())
		}
	}
	if r.Path == "" {
		r.Path = Build(t, r.Package)
	}
	r.Path = executable(t, r.Path)
}
