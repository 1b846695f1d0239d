package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/workdir/git"
)

// A checkout is the part of a repository that lies in a working folder: the project's own, or a
// submodule. Git is only asked about it, and writes nothing there.
type checkout struct {
	repo git.Repo
	// base is its place in the working folder, with a slash at its end, or "".
	base string
	// head is the commit at the last scan, or the empty tree if there was none.
	head string
	// unseen is what git did not look into at the last scan: ignored files, and nested repositories.
	unseen pathSet
}

// A blob is what a commit holds at a path. Its id is "" if that is nothing.
type blob struct {
	mode, id string
	// sameMode says that git sees that mode on the disk too.
	sameMode bool
}

func blobOf(mode, id string) blob {
	if mode == "000000" || mode == "160000" { // no file, or a submodule
		return blob{}
	}
	return blob{mode: mode, id: id}
}

var errIgnored = errors.New("git ignores the folder")

// openRepo opens the repository that dir is in. Outside one, it starts no process.
func openRepo(ctx context.Context, dir string, env []string) (git.Repo, error) {
	if files.Repository(dir) == "" {
		return git.Repo{}, git.ErrNoRepository
	}
	repo, err := git.Open(ctx, dir, env)
	if err == nil && repo.Prefix != "" {
		if _, err := repo.Run(ctx, "check-ignore --quiet ./?", strings.TrimSuffix(repo.Prefix, "/")); err == nil {
			return git.Repo{}, errIgnored
		}
	}
	return repo, err
}

// openCheckouts returns the checkout that holds dir, and the submodules that are checked out in dir.
func openCheckouts(ctx context.Context, dir, base string, env []string) ([]*checkout, error) {
	repo, err := openRepo(ctx, dir, env)
	if err != nil || base != "" && repo.Prefix != "" {
		return nil, err
	}
	all := []*checkout{{repo: repo, base: base}}
	if _, err := os.Stat(filepath.Join(repo.Top, ".gitmodules")); err != nil {
		return all, nil
	}
	list, _ := repo.Run(ctx, `config --file .gitmodules --null --get-regexp ^submodule\..*\.path$`) // it fails if there are none
	for entry := range strings.SplitSeq(list, "\x00") {
		_, name, _ := strings.Cut(entry, "\n")
		name, inside := strings.CutPrefix(name, repo.Prefix)
		sub := filepath.Join(repo.Top, repo.Prefix, name)
		if real, _ := filepath.EvalSymlinks(sub); inside && filepath.IsLocal(name) && filepath.Clean(name) != "." && real == sub {
			more, _ := openCheckouts(ctx, sub, base+filepath.ToSlash(filepath.Clean(name))+"/", env) // a broken one is left out
			all = append(all, more...)
		}
	}
	return all, nil
}

// local turns a path of the repository into one of the working folder.
func (c *checkout) local(name string) string { return c.base + strings.TrimPrefix(name, c.repo.Prefix) }

// scan returns the paths that may differ from the commit of the last scan, each with what that
// commit holds. It leaves out new paths that the last scan could not have seen.
func (c *checkout) scan(ctx context.Context) (suspects map[string]blob, revealed []string, err error) {
	status, err := c.repo.Run(ctx, "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames "+
		"--untracked-files=all --ignored=matching --ignore-submodules=all -- ./?", c.repo.Prefix)
	if err != nil {
		return nil, nil, err
	}
	head, suspects, unseen := "", map[string]blob{}, pathSet{}
	for entry := range strings.SplitSeq(status, "\x00") {
		switch kind, rest, _ := strings.Cut(entry, " "); {
		case strings.HasPrefix(entry, "# branch.oid "):
			head = strings.TrimPrefix(entry, "# branch.oid ")
		case kind == "1": // XY sub mH mI mW hH hI path
			f := strings.SplitN(rest, " ", 8)
			b := blobOf(f[2], f[5])
			b.sameMode = f[2] == f[4]
			suspects[c.local(f[7])] = b
		case kind == "u": // XY sub m1 m2 m3 mW h1 h2 h3 path, where 2 is HEAD's
			f := strings.SplitN(rest, " ", 10)
			suspects[c.local(f[9])] = blobOf(f[3], f[7])
		case kind == "!" || kind == "?" && strings.HasSuffix(rest, "/"):
			unseen[c.local(rest)] = true
		case kind == "?":
			suspects[c.local(rest)] = suspects[c.local(rest)] // a file that was taken out of the index is listed twice
		}
	}
	if head == "(initial)" {
		if head, err = c.repo.Run(ctx, "hash-object -t tree --stdin"); err != nil {
			return nil, nil, err
		}
	}
	if c.head != "" && c.head != head {
		if err := c.addCommitted(ctx, head, suspects); err != nil {
			return nil, nil, err
		}
	}
	for name, b := range suspects {
		if b.id == "" && c.unseen.covers(name) {
			delete(suspects, name)
			revealed = append(revealed, name)
		}
	}
	c.head, c.unseen = head, unseen
	return suspects, revealed, nil
}

// addCommitted adds the paths that differ between the last scan's commit and head.
func (c *checkout) addCommitted(ctx context.Context, head string, suspects map[string]blob) error {
	out, err := c.repo.Run(ctx, "diff-tree -r -z --no-renames ? ? -- ./?", c.head, head, c.repo.Prefix)
	for parts := strings.Split(out, "\x00"); len(parts) >= 2 && err == nil; parts = parts[2:] {
		f, name := strings.Fields(parts[0][1:]), c.local(parts[1]) // oldMode newMode oldID newID status
		_, listed := suspects[name]
		if _, err := os.Lstat(filepath.Join(c.repo.Top, parts[1])); err != nil && !listed && f[4] != "D" {
			continue // a sparse checkout leaves it out
		}
		suspects[name] = blobOf(f[0], f[2])
	}
	return err
}

// committed returns blobs as git would check them out, within the limits. It leaves out
// those that pass through a filter, such as Git LFS, whose blob is not the file.
func (c *checkout) committed(ctx context.Context, blobs map[string]blob) (map[string]File, error) {
	var names []string
	var ids, paths, entries []byte
	inRepo := func(name string) string { return c.repo.Prefix + strings.TrimPrefix(name, c.base) }
	for name, b := range blobs {
		names, ids, paths = append(names, name), fmt.Appendln(ids, b.id), fmt.Append(paths, inRepo(name), "\x00")
	}
	sizes, err := c.repo.WithInput(ids).Run(ctx, "cat-file --batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	filters, err := c.repo.WithInput(paths).Run(ctx, "check-attr -z --stdin filter")
	if err != nil {
		return nil, err
	}
	var used budget
	attributes := strings.Split(filters, "\x00") // path, attribute and value for each
	for i, line := range strings.Split(sizes, "\n") {
		size, err := strconv.ParseInt(line, 10, 64)
		if filter := attributes[3*i+2]; err == nil && size <= used.limit() && (filter == "unspecified" || filter == "unset") {
			used += budget(size)
			entries = fmt.Appendf(entries, "%s %s\t%s\x00", blobs[names[i]].mode, blobs[names[i]].id, inRepo(names[i]))
		}
	}
	temp, err := os.MkdirTemp("", "berth-checkpoint-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	aside := c.repo.WithEnv("GIT_INDEX_FILE=" + filepath.Join(temp, "index"))
	if _, err := aside.WithInput(entries).Run(ctx, "-c core.splitIndex=false -c core.sparseCheckout=false update-index -z --index-info"); err != nil {
		return nil, err
	}
	if _, err := aside.Run(ctx, "-c core.sparseCheckout=false checkout-index --all --prefix=?/files/", filepath.ToSlash(temp)); err != nil {
		return nil, err
	}
	t, err := openTree(temp)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	found := map[string]File{}
	for _, name := range names {
		if f := t.read("files/"+inRepo(name), File{}, maxFile); f.Exists() {
			found[name] = f
		}
	}
	return found, nil
}
