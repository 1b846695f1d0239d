package testscripts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

const module = "github.com/berth/berth"

// Berth returns the path of the berth command: that in BERTH_BIN, or else one built from
// the source of the Berth that the test's module requires.
func Berth(t testing.TB) string {
	t.Helper()
	if given := os.Getenv("BERTH_BIN"); given != "" {
		return executable(t, given)
	}
	return build(t, berthSource(t), "./cmd/host", "berth")
}

// berthSource is where to build Berth's programs: its go.mod has dependencies that a renderer's does not.
func berthSource(t testing.TB) string {
	t.Helper()
	return goCommand(t, "", "list", "-m", "-f", "{{.Dir}}", module)
}

// Build builds a main package, and returns the path of its executable. That is kept in
// the user's cache folder, so that it is linked again only when its source has changed.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	source := goCommand(t, "", "list", "-find", "-f", "{{.Dir}}", pkg)
	return build(t, source, ".", filepath.Base(source))
}

func build(t testing.TB, source, pkg, name string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	cache = filepath.Join(cache, "berth-testscripts")
	prune(cache)
	dir := filepath.Join(cache, fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	// The tests of several packages may want the same program at once.
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	_ = os.Symlink(source, filepath.Join(dir, sourceLink)) // it is there from the second time on

	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	path := filepath.Join(dir, name)
	goCommand(t, source, "build", "-buildvcs=false", "-ldflags=-w", "-o", path, pkg)
	watchSource(t, source, pkg)
	return path
}

// sourceLink is a link from a cached program's folder to the folder that it was built from.
const sourceLink = ".source"

// prune removes the cached programs whose source is gone.
func prune(cache string) {
	links, _ := fs.Glob(os.DirFS(cache), "*/"+sourceLink+"*") // with a star, Glob finds a dangling link too
	for _, link := range links {
		link = filepath.Join(cache, link)
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) {
			_ = os.RemoveAll(filepath.Dir(link)) // the next run tries again
		}
	}
}

// watchSource looks at the folders that a program is built from. go test notes that, and
// so does not answer from its cache once one of their files has changed.
func watchSource(t testing.TB, source, pkg string) {
	t.Helper()
	const folders = `{{if and .Module .Module.Main}}{{$dir := .Dir}}{{$dir}}{{range .EmbedFiles}}{{"\n"}}{{$dir}}/{{.}}{{end}}{{end}}`
	for path := range strings.Lines(goCommand(t, source, "list", "-deps", "-f", folders, pkg)) {
		if file, err := os.Open(strings.TrimSpace(path)); err == nil {
			file.Close()
		}
	}
}

func goCommand(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// executable returns the absolute path of a program, since scenarios run in other folders.
func executable(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
