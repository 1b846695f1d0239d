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

// unlanded returns all that a merge of the task's worktree would land, whoever changed it: the files
// on the disk, compared with the merge base. It reports false if the task has no worktree that git
// can read. The recorded files are then all there is, and missed says why.
func (t task) unlanded() (files []*file, known bool, err error) {
	if t.Worktree.Base == "" {
		return nil, false, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	repo, noGit := t.Checkpoints.Repo(ctx, t.WorkingFolder(), nil)
	if noGit != nil || !hasFile(repo, "index") { // a worktree that is being made has no index yet
		return nil, false, ctx.Err()
	}
	base := t.mergeBase(ctx, repo)
	deltas, err := checkpoint.Since(ctx, t.WorkingFolder(), base)
	if err != nil {
		return nil, false, fmt.Errorf("compare the task's files with the project's branch: %w", err)
	}
	chains := map[string][]checkpoint.Change{}
	for _, c := range t.history {
		chains[c.Path] = append(chains[c.Path], c)
	}
	for _, d := range deltas {
		f, chain := &file{from: d.Path, path: d.Path, before: d.Before, after: d.Before}, chains[d.Path]
		if len(chain) > 0 && base != t.Worktree.Base { // the task first found it as an older commit had it
			f.after.Version = chain[0].Before
		}
		for _, c := range chain {
			f.add(c)
		}
		f.settle(d.After)
		files = append(files, f)
	}
	return files, true, nil
}

func hasFile(repo git.Repo, name string) bool {
	_, err := os.Stat(filepath.Join(repo.GitDir, name))
	return err == nil
}

// mergeBase returns the newest commit that a worktree shares with the branch that the task began
// from, or with what the project has checked out. A merge that is under way counts.
func (t task) mergeBase(ctx context.Context, repo git.Repo) string {
	own := []string{"HEAD"}
	if hasFile(repo, "MERGE_HEAD") {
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
