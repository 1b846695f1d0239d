package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/pkg/contract"
)

// changes are the paths at which a checkout differs from its HEAD.
type changes struct {
	tracked, untracked, ignored []string
	// unmerged are those of tracked that have an unresolved conflict.
	unmerged []string
}

// changesIn looks at a checkout. Submodules is "all" to pass over them, or "none".
func changesIn(ctx context.Context, repo git.Repo, submodules string) (c changes, err error) {
	list, err := repo.Run(ctx, "status --porcelain -z --no-renames --untracked-files=all --ignored=matching --ignore-submodules=?", submodules)
	for _, entry := range split(list) {
		switch code, path := entry[:2], entry[3:]; {
		case code == "!!":
			c.ignored = append(c.ignored, path)
		case code == "??":
			c.untracked = append(c.untracked, path)
		case code == "AA" || code == "DD" || strings.Contains(code, "U"):
			c.unmerged = append(c.unmerged, path)
			fallthrough
		default:
			c.tracked = append(c.tracked, path)
		}
	}
	return c, err
}

func (c changes) uncommitted() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.tracked, c.untracked))))
}

// status says what would be lost with the worktree and its branch.
func (t tree) status(ctx context.Context) (contract.WorktreeStatus, error) {
	into, err := t.project.Branch(ctx)
	if err != nil {
		return contract.WorktreeStatus{}, err
	}
	return t.unlandedIn(ctx, into)
}

// unlandedIn is status, for a project that has the branch into checked out.
func (t tree) unlandedIn(ctx context.Context, into string) (s contract.WorktreeStatus, err error) {
	s = contract.WorktreeStatus{Folder: t.folder(), Branch: t.Branch, Into: into, Missing: !isMade(t.dir)}
	head, digest := t.ref(), sha256.New()
	if !s.Missing {
		repo, err := t.open(ctx)
		if err != nil {
			return s, err
		}
		found, err := changesIn(ctx, repo, "none")
		if err != nil {
			return s, err
		}
		if s.Repositories, err = t.nestedIn(ctx, repo); err != nil {
			return s, err
		}
		s.Files, s.Ignored, head = found.uncommitted(), found.ignored, "worktrees/"+filepath.Base(repo.GitDir)+"/HEAD"
		err = t.eachSubmodule(ctx, repo, "", func(sub git.Repo, dir, _ string) error {
			inner, err := changesIn(ctx, sub, "all")
			for _, name := range inner.ignored {
				s.Ignored = append(s.Ignored, filepath.ToSlash(dir)+"/"+name)
			}
			return err
		})
		if err != nil {
			return s, err
		}
		for _, name := range s.Files {
			if info, err := os.Lstat(filepath.Join(t.dir, name)); err == nil {
				fmt.Fprintln(digest, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	// Another task's branch may be discarded, so a commit that only it has is not landed.
	log, err := t.project.Run(ctx, "log -z --ignore-missing --format=%h%x20%s ? ? --not ? refs/heads/? --exclude=berth/* --exclude=berth-task/* --branches --",
		t.ref(), head, cmp.Or(t.Base, "refs/heads/"+into), into)
	s.Commits = split(log)
	fmt.Fprintln(digest, s.Commits, s.Files, s.Repositories)
	s.Digest = fmt.Sprintf("%x", digest.Sum(nil)[:12])
	return s, err
}

// nestedIn returns the repositories in a worktree whose objects are nowhere else.
func (t tree) nestedIn(ctx context.Context, repo git.Repo) (paths []string, err error) {
	links, err := gitlinks(ctx, repo)
	for _, link := range links {
		top := filepath.Join(repo.Top, link.path)
		if sub, _ := git.Open(ctx, top, t.env); sub.Top == top && sub.GitDir == sub.CommonDir {
			paths = append(paths, link.path)
		}
	}
	return paths, err
}

// some names the first few paths, and counts the rest.
func some(paths []string) string {
	const most = 5
	if len(paths) > most {
		paths = append(slices.Clone(paths[:most]), english.Plural(len(paths)-most, "other", ""))
	}
	return english.WordSeries(paths, "and")
}
