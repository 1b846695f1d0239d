package promises

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/testscripts"
)

// withTodaysPackages returns the variable with which go builds the release against today's pkg/,
// as if each text in the pairs were replaced there by the next.
func withTodaysPackages(t *testing.T, pairs ...string) (env string) {
	dir, today := t.TempDir(), must(filepath.Abs(root))
	source := sourceOf(t, strings.TrimSpace(read(t, commitFile)))
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, name := range packageFiles(t, source) {
		overlay.Replace[filepath.Join(source, name)] = "" // which hides it
	}
	for _, name := range packageFiles(t, today) {
		overlay.Replace[filepath.Join(source, name)] = filepath.Join(dir, name)
		write(t, filepath.Join(dir, name), strings.NewReplacer(pairs...).Replace(read(t, filepath.Join(today, name))))
	}
	// Of two requirements for one module, go takes the later version.
	_, required, _ := strings.Cut(read(t, filepath.Join(today, "go.mod")), "\nrequire")
	modFile, overlayFile := filepath.Join(dir, "go.mod"), filepath.Join(dir, "overlay.json")
	write(t, modFile, read(t, filepath.Join(source, "go.mod"))+"\nrequire"+required)
	write(t, filepath.Join(dir, "go.sum"), read(t, filepath.Join(source, "go.sum"))+read(t, filepath.Join(today, "go.sum")))
	write(t, overlayFile, string(must(json.Marshal(overlay))))
	return "GOFLAGS=-buildvcs=false -mod=mod '-modfile=" + modFile + "' '-overlay=" + overlayFile + "'"
}

func packageFiles(t *testing.T, source string) (names []string) {
	check(t, fs.WalkDir(os.DirFS(source), "pkg", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".go") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// A function can keep its signature and still break a caller, which apidiff does not see.
func TestReleasedRenderersRebuilt(t *testing.T) {
	berth := testscripts.Berth(t)
	if out, err := runReleased(t, berth, "^tui$/^("+scenarios+")$", withTodaysPackages(t)); err != nil {
		t.Fatalf("the released terminal renderer does not work with today's pkg/: %v\n%s", err, out)
	}
	broken := withTodaysPackages(t, `"agent.prompt"`, `"agent.ask"`)
	if out, _ := runReleased(t, berth, "^tui$/^first-reply$", broken, "BERTH_PATIENCE=5s"); !strings.Contains(out, "--- FAIL: TestScenarios/tui/first-reply") {
		t.Errorf("the scenario did not fail with a broken pkg/:\n%s", out)
	}
}
