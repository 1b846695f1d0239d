package promises

import (
	"archive/zip"
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/testscripts"
)

const (
	root = "../../.."

	commitFile = "testdata/commit"
	wireFile   = "testdata/openrpc.json"
	namesFile  = "testdata/names.txt"
	// dataFolder has a folder of fixtures for each release.
	dataFolder = "testdata/data"
)

var release = flag.String("release", "", "record this `commit`, which is checked out, as the last release")

// TestRecordRelease moves the baselines to a release, and adds the data that it writes.
func TestRecordRelease(t *testing.T) {
	if *release == "" {
		return
	}
	commit := strings.TrimSpace(run(t, root, "git", "rev-parse", "--verify", *release+"^{commit}"))
	source, berth := sourceOf(t, commit), testscripts.Berth(t)
	writeFixtures(t, berth, filepath.Join(dataFolder, commit[:7]))
	write(t, commitFile, commit+"\n")
	write(t, wireFile, read(t, filepath.Join(source, "docs", "openrpc.json")))
	write(t, namesFile, strings.Join(names(t, source, berth), "\n")+"\n")
}

// sourceOf returns a folder with the files of a commit. It is the same folder each time, so
// that Go's build cache serves it.
func sourceOf(t *testing.T, commit string) string {
	t.Helper()
	dir := filepath.Join(must(os.UserCacheDir()), "berth-releases", commit)
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	zipped, err := exec.Command("git", "-C", root, "archive", "--format=zip", commit).Output()
	if err != nil {
		testscripts.Skip(t, "the released source comes from git's history, which lacks "+commit+": use a clone, and git fetch --unshallow")
	}
	check(t, os.MkdirAll(filepath.Dir(dir), 0o700))
	staged := must(os.MkdirTemp(filepath.Dir(dir), "partial-")) //nolint:usetesting // a rename needs it on the same disk as dir
	defer os.RemoveAll(staged)
	check(t, os.CopyFS(staged, must(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))))
	_ = os.Rename(staged, dir) // it fails if another test was first
	return dir
}

// run runs a program in dir, and returns what it printed on stdout.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
