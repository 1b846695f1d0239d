package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/workdir/git"
)

// mirror makes the named files below to what they are below from, where they may be absent.
// It follows no link out of either folder, and passes over repositories.
func mirror(ctx context.Context, from, to string, names []string) error {
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	// All go first, since a file may have taken the place of a folder, or a folder that of a file.
	for _, name := range names {
		if info, err := target.Lstat(name); err == nil && !info.IsDir() {
			if err := target.Remove(name); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		if err := errors.Join(ctx.Err(), copyFile(source, target, name)); err != nil {
			return fmt.Errorf("copy %s to the worktree: %w", name, err)
		}
	}
	return nil
}

func copyFile(source, target *os.Root, name string) error {
	info, err := source.Lstat(name)
	if errors.Is(err, fs.ErrPermission) {
		return err
	} else if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	if err := errors.Join(target.MkdirAll(path.Dir(name), 0o755), target.RemoveAll(name)); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		link, err := source.Readlink(name)
		if err != nil {
			return err
		}
		return target.Symlink(link, name)
	}
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// copyIgnored copies from a checkout the ignored files that patterns name, from the project's folder.
// It returns a note for each pattern that names none.
func (t tree) copyIgnored(ctx context.Context, from git.Repo, patterns []string) (notes []string, err error) {
	for _, pattern := range patterns {
		var names []string
		if below := path.Join(t.project.Prefix, filepath.ToSlash(pattern)); filepath.IsLocal(below) && !filepath.IsAbs(pattern) && pattern != "" {
			list, err := from.Run(ctx, "ls-files -z --others --ignored --exclude-standard :(glob)? :(glob)?/**", below, below)
			if err != nil {
				return nil, err
			}
			names = split(list)
		}
		if len(names) == 0 {
			notes = append(notes, fmt.Sprintf("worktree.copy names %q, which is no ignored file of the project.", pattern))
		} else if left, err := t.mirrorIgnored(ctx, from, names); err != nil {
			return nil, err
		} else if len(left) > 0 {
			notes = append(notes, fmt.Sprintf("Not copied, since a commit would take it along: %s. Commit the rule that ignores it.", some(left)))
		}
	}
	return notes, nil
}

// copySetUp copies from a checkout what git ignores of the project's set-up, such as CLAUDE.local.md
// or a whole .claude, so that the agent is the same in the worktree. The paths are the project's.
func (t tree) copySetUp(ctx context.Context, from git.Repo, paths []string) error {
	var inside []string
	for _, path := range paths {
		if below, err := filepath.Rel(t.project.Top, path); err == nil && filepath.IsLocal(below) {
			inside = append(inside, filepath.ToSlash(below))
		}
	}
	if len(inside) == 0 {
		return nil
	}
	list, err := from.Run(ctx, "ls-files -z --others --ignored --exclude-standard --", inside...)
	if err == nil && list != "" {
		_, err = t.mirrorIgnored(ctx, from, split(list))
	}
	return err
}

// mirrorIgnored copies those of a checkout's ignored files that the worktree ignores too, and returns
// the others. Their rule is uncommitted, so in the worktree they would be work to land.
func (t tree) mirrorIgnored(ctx context.Context, from git.Repo, names []string) (left []string, err error) {
	repo, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	// The dot keeps a name that begins with a colon from being taken for a pathspec's magic.
	list, err := repo.WithInput([]byte("./"+strings.Join(names, "\x00./"))).Run(ctx, "check-ignore -z --stdin --no-index")
	if err != nil && git.ExitCode(err) != 1 { // 1 means that it ignores none
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range split(list) {
		ignored[path.Clean(name)] = true
	}
	var copied []string
	for _, name := range names {
		if ignored[path.Clean(name)] {
			copied = append(copied, name)
		} else {
			left = append(left, name)
		}
	}
	return left, mirror(ctx, from.Top, t.dir, copied)
}

// split splits what git prints with -z.
func split(list string) []string {
	return slices.DeleteFunc(strings.Split(list, "\x00"), func(name string) bool { return name == "" })
}
