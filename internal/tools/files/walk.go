package files

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

const maxIgnoreFile = 1 << 20

// Walk calls visit for each regular file below the folder p, with its slash-separated path
// from p, until visit returns false. A folder's files come before its subfolders.
//
// It follows no links, skips .git and what cannot be read, and obeys .ignore files and, in a
// git repository, .gitignore files. With inherit, those of the repository above p count too.
// It returns how many files and folders their rules left out.
func (p Place) Walk(ctx context.Context, inherit bool, visit func(path string, file fs.DirEntry) bool) (ignored int, err error) {
	base, err := os.OpenRoot(p.base)
	if err != nil {
		return 0, err
	}
	defer base.Close()
	dir, err := base.OpenRoot(p.rel())
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	w := walker{ctx: ctx, visit: visit, ignored: gitignore.New("")}
	if within(p.Path, p.private) {
		private, _ := filepath.Rel(p.Path, p.private)
		w.private = filepath.ToSlash(private)
	}
	repo := Repository(p.Path)
	if inherit && repo != "" {
		w.inherit(repo, p.Path)
	}
	w.walk(dir, "", repo != "")
	return w.skipped, context.Cause(ctx)
}

// Repository returns the top folder of the git repository that dir is in, or "".
func Repository(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

type walker struct {
	ctx     context.Context
	visit   func(string, fs.DirEntry) bool
	ignored *gitignore.Matcher
	// start is the path of the walk's first folder, as the rules know it.
	start   string
	private string
	skipped int
}

// inherit loads the rules from the repository's top down to the parent of dir. If they
// ignore dir itself, as a repository of dotfiles ignores a project, they do not apply.
func (w *walker) inherit(repo, dir string) {
	root, err := os.OpenRoot(repo)
	if err != nil {
		return
	}
	defer root.Close()
	w.load(root, ".git/info/exclude", "")
	below, _ := filepath.Rel(repo, dir)
	if below == "." {
		return
	}
	for name := range strings.SplitSeq(filepath.ToSlash(below), "/") {
		w.load(root, path.Join(w.start, ".gitignore"), w.start)
		w.load(root, path.Join(w.start, ".ignore"), w.start)
		w.start = path.Join(w.start, name)
	}
	if w.ignored.MatchPath(w.start, true) {
		w.ignored, w.start = gitignore.New(""), ""
	}
}

// load adds the rules in the file name, which hold below the folder scope.
func (w *walker) load(root *os.Root, name, scope string) {
	f, _, err := open(root, name)
	if err != nil {
		return
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxIgnoreFile))
	w.ignored.AddPatterns([]byte(EncodingOf(data).Decode(data)), scope)
}

// walk visits dir, whose path is at, and reports whether to go on.
func (w *walker) walk(dir *os.Root, at string, inRepo bool) bool {
	entries, _ := fs.ReadDir(dir.FS(), ".")
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if inRepo = inRepo || has(".git"); inRepo && has(".gitignore") {
		w.load(dir, ".gitignore", path.Join(w.start, at))
	}
	if has(".ignore") {
		w.load(dir, ".ignore", path.Join(w.start, at))
	}
	var folders []string
	for _, entry := range entries {
		name := path.Join(at, entry.Name())
		switch {
		case entry.Name() == ".git" || name == w.private:
		case w.ignored.MatchPath(path.Join(w.start, name), entry.IsDir()):
			w.skipped++
		case entry.IsDir():
			folders = append(folders, name)
		case entry.Type().IsRegular() && !w.visit(name, entry):
			return false
		}
	}
	for _, name := range folders {
		sub, err := dir.OpenRoot(path.Base(name))
		if err != nil {
			continue
		}
		more := w.ctx.Err() == nil && w.walk(sub, name, inRepo)
		sub.Close()
		if !more {
			return false
		}
	}
	return true
}
