package changes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/internal/workdir/git"
)

// rebase takes out of a task's files what its worktree has got from the project's branch. A file
// that has changed on that branch is then compared with the merge base.
func (t task) rebase(byPath map[string]*file) error {
	if t.Worktree.Base == "" || len(byPath) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	repo, noGit := t.Checkpoints.Repo(ctx, t.WorkingFolder(), nil)
	base := t.Worktree.Base
	if noGit == nil { // otherwise the recorded files are all there is, and missed says why
		base = t.mergeBase(ctx, repo)
	}
	if base == t.Worktree.Base {
		return ctx.Err()
	}
	untouched, held, err := checkpoint.Between(ctx, repo, t.Worktree.Base, base, func(path string) bool { return byPath[path] != nil })
	if err != nil {
		return fmt.Errorf("compare the task's files with the project's branch: %w", err)
	}
	for _, path := range untouched {
		delete(byPath, path)
	}
	for path, before := range held {
		byPath[path].before, byPath[path].rebased = before, true
	}
	return nil
}

// mergeBase returns the newest commit that a worktree shares with the branch that the task began
// from, or with what the project has checked out. A merge that is under way counts.
func (t task) mergeBase(ctx context.Context, repo git.Repo) string {
	own := []string{"HEAD"}
	if _, err := os.Stat(filepath.Join(repo.GitDir, "MERGE_HEAD")); err == nil {
		own = append(own, "MERGE_HEAD")
	}
	// A branch or a project that is gone has no merge base, and is passed over.
	checkedOut, _ := repo.Run(ctx, "-C ? rev-parse --verify HEAD", string(t.Group))
	base := t.Worktree.Base
	for _, theirs := range []string{"refs/heads/" + t.Worktree.From, checkedOut} {
		if shared, err := repo.Run(ctx, "merge-base ?", append([]string{theirs}, own...)...); err == nil && shared != base {
			if _, err := repo.Run(ctx, "merge-base --is-ancestor ? ?", base, shared); err == nil {
				base = shared
			}
		}
	}
	return base
}
