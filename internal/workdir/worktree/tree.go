// Package worktree gives a task a git worktree of its own, and lands or discards its work.
//
// Each step leaves a state that the next attempt can start from, so that a kill loses nothing. The
// project's checkout is written by one command only, a fast-forward, which outlives the host.
package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/pkg/contract"
)

// Beside a worktree's folder, its name with one of these endings says what is unfinished.
const (
	// making marks a folder that no turn has worked in, and that may lack files.
	making = ".making"
	// needsSetup marks one whose set-up command has not run to its end.
	needsSetup = ".setup"
	// removed is the folder itself, on its way out.
	removed = ".removed"
)

// A tree is a worktree, which need not exist, and the project that it belongs to.
type tree struct {
	contract.Worktree
	project git.Repo
	dir     string
	env     []string
	// filters says that the repository's own filters may run.
	filters bool
}

// nameFor makes a name of a title's first words, which is safe as a folder and as a branch.
func nameFor(title string) string {
	const most = 32
	var name []rune
	for _, word := range strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		if len(name) > 0 && len(name)+len(letters) > most {
			break
		}
		name = append(append(name, letters[:min(len(letters), most)]...), '-')
	}
	if len(name) == 0 {
		name = []rune("task-")
	}
	return string(name) + strings.ToLower(rand.Text()[:5])
}

// commitOf returns the id of the commit that a name stands for, or "".
func commitOf(ctx context.Context, repo git.Repo, name string) (string, error) {
	id, err := repo.Run(ctx, "rev-parse --quiet --verify ?^{commit}", name)
	if git.ExitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func mark(path string) error { return os.WriteFile(path, nil, 0o600) }

// isMade reports whether a worktree's folder is there, and was finished.
func isMade(dir string) bool { return exists(dir) && !exists(dir+making) }

// isLinked reports whether a worktree's folder leads to a repository.
func isLinked(dir string) bool {
	link, _ := os.ReadFile(filepath.Join(dir, ".git"))
	record, found := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if !filepath.IsAbs(record) {
		record = filepath.Join(dir, record)
	}
	return found && exists(record)
}

func (t tree) ref() string { return "refs/heads/" + t.Branch }

// folder is the place in the worktree that stands for the project's folder.
func (t tree) folder() string { return filepath.Join(t.dir, t.project.Prefix) }

// repoAt opens the project's checkout, or the worktree.
func (t tree) repoAt(ctx context.Context, dir string) (git.Repo, error) {
	repo, err := git.Open(ctx, dir, t.env)
	if t.filters {
		repo = repo.WithFilters()
	}
	return repo, err
}

// checkFilters refuses to check files out without their filter, since a commit would apply it a second time.
func (t tree) checkFilters(ctx context.Context) error {
	name, err := t.project.SkippedFilter(ctx)
	if err == nil && name != "" {
		err = fmt.Errorf("files need the git filter %q, a program that this repository names: allow it with worktree.filters = true in config.toml", name)
	}
	return err
}

// open opens a worktree that is made. If the project or the data folder has moved, it mends the links.
func (t tree) open(ctx context.Context) (git.Repo, error) {
	isOurs := func(repo git.Repo) bool { return repo.Top == t.dir && repo.CommonDir == t.project.CommonDir }
	repo, _ := t.repoAt(ctx, t.dir)
	if back, _ := os.ReadFile(filepath.Join(repo.GitDir, "gitdir")); isOurs(repo) && (exists(strings.TrimSpace(string(back))) || !filepath.IsAbs(string(back))) {
		return repo, nil
	}
	_, _ = t.project.Run(ctx, "worktree repair -- ?", t.dir) // what counts is whether it opens now
	if repo, _ = t.repoAt(ctx, t.dir); !isOurs(repo) {
		return repo, cmp.Or[error](ctx.Err(), contract.CodeConflict.Errorf(
			"%s is no longer a worktree of %s: save the files that you need from it, and delete it", t.dir, t.project.Top))
	}
	return repo, t.eachSubmodule(ctx, t.project, t.dir, func(sub git.Repo, dir, _ string) error {
		_, _ = sub.Run(ctx, "worktree repair -- ?", dir) // it may never have been checked out
		return nil
	})
}

// register makes the worktree's folder afresh, with no files, and its branch at start unless that is "".
func (t tree) register(ctx context.Context, start string) error {
	if err := errors.Join(os.RemoveAll(t.dir), t.unregister(ctx)); err != nil {
		return err
	}
	if err := errors.Join(mark(t.dir+making), mark(t.dir+needsSetup)); err != nil {
		return err
	}
	if start != "" {
		if _, err := t.project.Run(ctx, "branch --no-track -- ? ?", t.Branch, start); err != nil {
			return err
		}
	}
	_, err := t.project.Run(ctx, "worktree add --quiet --no-checkout -- ? ?", t.dir, t.Branch)
	return err
}

// fill finishes a registered worktree, and adds to it from another checkout: the uncommitted files
// in brought, and the ignored ones that setUp and patterns name. It returns what the user should know.
func (t tree) fill(ctx context.Context, from git.Repo, brought, setUp, patterns []string) (notes []string, err error) {
	if notes, err = t.checkOut(ctx); err != nil {
		return nil, err
	}
	if err := mirror(ctx, from.Top, t.dir, brought); err != nil {
		return nil, err
	}
	if err := t.copySetUp(ctx, from, setUp); err != nil {
		return nil, err
	}
	unmatched, err := t.copyIgnored(ctx, from, patterns)
	if err != nil {
		return nil, err
	}
	return append(notes, unmatched...), os.Remove(t.dir + making)
}

// checkOut writes the files of the worktree's branch. Each submodule that the project has checked out
// becomes a worktree of that one, so nothing is fetched, and commits made in it outlast this worktree.
func (t tree) checkOut(ctx context.Context) (notes []string, err error) {
	repo, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := repo.Run(ctx, "reset --quiet --hard"); err != nil {
		return nil, err
	}
	err = t.eachSubmodule(ctx, t.project, t.dir, func(sub git.Repo, dir, commit string) error {
		if !exists(dir) {
			return nil
		}
		if parent, err := git.Open(ctx, filepath.Dir(dir), t.env); err == nil {
			if own, err := parent.Run(ctx, "rev-parse --verify HEAD:?", parent.Prefix+filepath.Base(dir)); err == nil {
				commit = own
			}
		}
		if _, err := sub.Run(ctx, "worktree add --quiet --force --force --detach -- ? ?", dir, commit); err != nil {
			notes = append(notes, fmt.Sprintf("The submodule %s is empty: %v.", filepath.Base(dir), err))
		}
		return ctx.Err()
	})
	return notes, errors.Join(err, os.MkdirAll(t.folder(), 0o755)) // git may track nothing in the project's folder
}

// A gitlink is a repository that another one records.
type gitlink struct{ path, commit string }

func gitlinks(ctx context.Context, repo git.Repo) (links []gitlink, err error) {
	index, err := repo.Run(ctx, "ls-files --stage -z")
	for entry := range strings.SplitSeq(index, "\x00") {
		if rest, found := strings.CutPrefix(entry, "160000 "); found {
			commit, _, _ := strings.Cut(rest, " ")
			_, path, _ := strings.Cut(rest, "\t")
			links = append(links, gitlink{path, commit})
		}
	}
	return links, err
}

// eachSubmodule visits the submodules that are checked out in repo, outermost first, each with its place below dir.
func (t tree) eachSubmodule(ctx context.Context, repo git.Repo, dir string, visit func(sub git.Repo, dir, commit string) error) error {
	if !exists(filepath.Join(repo.Top, ".gitmodules")) {
		return nil
	}
	links, err := gitlinks(ctx, repo)
	for _, link := range links {
		top, place := filepath.Join(repo.Top, link.path), filepath.Join(dir, link.path)
		if sub, _ := git.Open(ctx, top, t.env); sub.Top == top && err == nil {
			if err = visit(sub, place, link.commit); err == nil {
				err = t.eachSubmodule(ctx, sub, place, visit)
			}
		}
	}
	return err
}

// unregister makes the repository forget a worktree whose folder is gone. Unlike git worktree
// prune, it leaves alone the user's own worktrees, which may be on a disk that is not mounted.
func (t tree) unregister(ctx context.Context) error {
	record := filepath.Join(t.project.CommonDir, "worktrees", t.Name)
	link := filepath.Join(record, "gitdir")
	if place, _ := os.ReadFile(link); exists(strings.TrimSpace(string(place))) {
		return contract.CodeConflict.Errorf("this task's worktree is now at %s: move it back to %s, or remove it, with git worktree",
			filepath.Dir(strings.TrimSpace(string(place))), t.dir)
	}
	// Without the link git passes over the record, however little of it is left.
	if err := errors.Join(os.RemoveAll(link), os.RemoveAll(record)); err != nil {
		return err
	}
	return t.eachSubmodule(ctx, t.project, t.dir, func(sub git.Repo, dir, _ string) error {
		_, _ = sub.Run(ctx, "worktree remove --force --force -- ?", dir) // it may never have been checked out
		return nil
	})
}

// remove removes the worktree and its branch. The folder goes at one stroke, so a part of it is
// never taken for the task's work.
func (t tree) remove(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if exists(t.dir) {
		if err := os.RemoveAll(t.dir + removed); err != nil {
			return err
		}
		if err := os.Rename(t.dir, t.dir+removed); err != nil {
			return err
		}
	}
	if err := t.unregister(ctx); err != nil {
		return err
	}
	tip, err := commitOf(ctx, t.project, t.ref())
	if tip != "" {
		_, err = t.project.Run(ctx, "branch --quiet --delete --force -- ?", t.Branch)
	}
	return errors.Join(err, os.RemoveAll(t.dir+removed), os.RemoveAll(t.dir+making), os.RemoveAll(t.dir+needsSetup))
}
