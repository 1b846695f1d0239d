//go:build unix

package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// layout makes a folder from entries "name", "name=text" and "name->target".
func layout(t testing.TB, entries ...string) string {
	t.Helper()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	for _, entry := range entries {
		entry, target, isLink := strings.Cut(entry, "->")
		name, text, _ := strings.Cut(entry, "=")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if isLink {
			err = errors.Join(err, os.Symlink(strings.Replace(target, "$DIR", dir, 1), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestResolve(t *testing.T) {
	dir := layout(t, "p/src/a", "out/deep/x", "alias->p", "p/in->src", "p/abs->$DIR/p/src/a", "p/away->../out/deep",
		"p/dangling->../out/new", "p/loop->loop", "p/data/secrets", "p/data/scratch/other->$DIR/out")
	scope := Scope{Project: dir + "/alias", Scratch: dir + "/p/data/scratch/s", Private: dir + "/p/data"}
	for path, want := range map[string]string{
		"":                        "workspace .",
		"src//./a":                "workspace src/a",
		"in/new/b":                "workspace src/new/b",
		"abs":                     "workspace src/a",
		"..name":                  "workspace ..name",
		`back\slash`:              `workspace back\slash`,
		"../p/src/a":              "workspace src/a",
		dir + "/alias/src":        "workspace src",
		"../p2/a":                 "external $DIR/p2/a",
		"away/../x":               "external $DIR/out/x",
		"missing/../away/x":       "external $DIR/out/deep/x",
		"dangling":                "external $DIR/out/new",
		"data/secrets":            "external $DIR/p/data/secrets",
		scope.Scratch + "/n":      "scratch $DIR/p/data/scratch/s/n",
		scope.Scratch + "/../s2/": "external $DIR/p/data/scratch/s2",
	} {
		place := must(scope.Resolve(path))
		if got := strings.Replace(fmt.Sprint(place.Root, " ", place), dir, "$DIR", 1); got != want {
			t.Errorf("%q leads to %s, want %s", path, got, want)
		}
	}
	if _, err := scope.Resolve("loop"); err == nil {
		t.Error("a loop of links was resolved")
	}
	scope.Scratch = dir + "/p/data/scratch/other"
	if place := must(scope.Resolve(scope.Scratch + "/x")); place.Root != External {
		t.Errorf("a scratch folder that is a link leads to %s", place.Root)
	}
}

func TestLinkMadeAfterResolveLeadsNowhere(t *testing.T) {
	dir := layout(t, "p/keep", "out/f=theirs")
	place := must(Scope{Project: dir + "/p"}.Resolve("sub/f"))
	if err := os.Symlink("../out", dir+"/p/sub"); err != nil {
		t.Fatal(err)
	}
	if data, err := place.Read(100); err == nil {
		t.Errorf("read %q", data)
	}
	if place.Write([]byte("mine")) == nil || place.Remove() == nil || string(must(os.ReadFile(dir+"/out/f"))) != "theirs" {
		t.Error("the file outside was changed")
	}
}

func TestWriteKeepsModeAndLink(t *testing.T) {
	dir := layout(t, "bin/run=old", "link->bin/run")
	const mode = 0o751 | fs.ModeSetgid
	if err := os.Chmod(dir+"/bin/run", mode); err != nil {
		t.Fatal(err)
	}
	before := must(os.Stat(dir + "/bin/run"))
	if err := must(Scope{Project: dir}.Resolve("link")).Write([]byte("new")); err != nil {
		t.Fatal(err)
	}
	after := must(os.Stat(dir + "/bin/run"))
	if after.Mode() != before.Mode() || os.SameFile(before, after) || string(must(os.ReadFile(dir+"/bin/run"))) != "new" {
		t.Errorf("want a new file of mode %v, got mode %v", before.Mode(), after.Mode())
	}
	if must(os.Readlink(dir+"/link")) != "bin/run" || len(must(os.ReadDir(dir+"/bin"))) != 1 {
		t.Error("the link was replaced, or a temporary file was left")
	}
}

func TestOnlyRegularFilesAreTouched(t *testing.T) {
	dir := layout(t, "sub/f", "locked=x")
	if err := errors.Join(syscall.Mkfifo(dir+"/pipe", 0o600), os.Chmod(dir+"/locked", 0o444)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{"pipe": ErrSpecial, "sub": ErrFolder, ".": ErrFolder} {
		place := must(Scope{Project: dir}.Resolve(name))
		_, err := place.Read(1)
		if !errors.Is(err, want) || !errors.Is(place.Write(nil), want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if err := must(Scope{Project: dir}.Resolve("pipe/f")).Write(nil); err == nil {
		t.Error("wrote below a pipe")
	}
	if err := must(Scope{Project: dir}.Resolve("locked")).Write(nil); !errors.Is(err, ErrReadOnly) {
		t.Errorf("writing a read-only file: %v", err)
	}
}

func TestWalkObeysIgnores(t *testing.T) {
	tree := []string{".gitignore=\ufeff*.log\r\n!keep.log\r\n/build/\r\n", ".ignore=*.tmp", "a.log", "keep.log", "a.tmp", "build/x",
		"src/.gitignore=gen", "src/gen/y", "src/b.log", "src/build/z", "up->..", "data/secrets"}
	repo := append([]string{".git/HEAD"}, tree...)
	for _, test := range []struct {
		name          string
		entries       []string
		project, path string
		want          string
	}{
		{"repository", repo, "", "", ".gitignore .ignore keep.log src/.gitignore src/build/z"},
		{"no repository", tree, "", "", ".gitignore .ignore a.log keep.log build/x src/.gitignore src/b.log src/build/z src/gen/y"},
		{"path given", repo, "", "src", ".gitignore b.log build/z"},
		{"project inside a repository", repo, "src", "", ".gitignore build/z"},
		{"project that its repository ignores", repo, "build", "", "x"},
	} {
		dir := layout(t, test.entries...)
		var got []string
		top := must(Scope{Project: filepath.Join(dir, test.project), Private: dir + "/data"}.Resolve(test.path))
		_, err := top.Walk(t.Context(), test.path == "", func(path string, _ fs.DirEntry) bool {
			got = append(got, path)
			return true
		})
		if err != nil || strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, %v; want %s", test.name, got, err, test.want)
		}
	}
}

func TestComplete(t *testing.T) {
	dir := layout(t, ".ignore=dist", "dist/main.js", "cmd/app/Main.go", "domain.go", "docs/map-in.md", "README")
	var completer Completer
	for query, want := range map[string][]string{
		"main":   {"cmd/app/Main.go", "domain.go", "docs/map-in.md"},
		"./cmd/": {"cmd/app/Main.go"},
		"":       {".ignore", "README", "domain.go"},
		"zz\x00": {},
	} {
		list := must(completer.Complete(t.Context(), contract.CompleteParams{ProjectPath: dir, Query: query, Limit: 3}))
		if !slices.Equal(list.Paths, want) {
			t.Errorf("%q: got %q, want %q", query, list.Paths, want)
		}
	}
}

func BenchmarkComplete(b *testing.B) {
	var entries []string
	for i := range 10_000 {
		entries = append(entries, fmt.Sprintf("pkg%d/sub%d/file%d.go", i%50, i%7, i))
	}
	params := contract.CompleteParams{ProjectPath: layout(b, entries...), Query: "p4fl99"}
	for b.Loop() {
		must(new(Completer).Complete(b.Context(), params))
	}
}
