package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/pkg/contract"
)

// An obstacle is a conflict or a dirty checkout, found before anything was changed.
type obstacle struct {
	title, text string
	files       []string
	// prompt asks the agent to deal with it in the worktree.
	prompt string
}

func (o *obstacle) Error() string { return o.title + ": " + some(o.files) + ". " + o.text }

const leaveTheRest = " Work only in this worktree: do not change the project's own checkout, and do not push."

func conflict(into string, files []string) *obstacle {
	return &obstacle{
		title: "The work conflicts with " + into, files: files,
		text: "Nothing was changed. Merge " + into + " into the task's branch in its worktree, and land again.",
		prompt: fmt.Sprintf("Your work conflicts with the branch %[1]s in %[2]s. Commit what you have, unless a merge is under way, and merge %[1]s into your branch. "+
			"Resolve the conflicts so that the intent of both sides is kept, check the result, and commit the merge.", into, some(files)) + leaveTheRest,
	}
}

func (t tree) dirty(files []string) *obstacle {
	return &obstacle{
		title: "The project's checkout has uncommitted changes", files: files,
		text: "Nothing was changed. Commit or stash them, and land again.",
		prompt: fmt.Sprintf("Your work cannot be merged, because the project's checkout at %s has uncommitted changes to %s. Read them there, and make the same changes "+
			"in this worktree, reconciled with yours. Then tell me which of them I can drop from the checkout.", t.project.Top, some(files)) + leaveTheRest,
	}
}

// ready opens the worktree for a commit, and returns what is uncommitted in it.
func (t tree) ready(ctx context.Context) (git.Repo, changes, error) {
	repo, err := t.open(ctx)
	if err != nil {
		return repo, changes{}, err
	}
	repo = repo.WithPrograms()
	if branch, err := repo.Branch(ctx); err != nil {
		return repo, changes{}, err
	} else if branch == "" {
		return repo, changes{}, contract.CodeConflict.Errorf("the worktree is on no branch, as during a rebase: finish that in %s, or switch back to %s", t.dir, t.Branch)
	} else if branch != t.Branch { // it may be one of the user's own, which landing must not move
		return repo, changes{}, &obstacle{
			title: "The worktree is on another branch", files: []string{branch}, text: "Nothing was changed. Bring the work to " + t.Branch + ", and land again.",
			prompt: fmt.Sprintf("Only the branch %[1]s can be landed, and you are on %[2]s. Switch to %[1]s and bring your work along, leaving %[2]s as it is.", t.Branch, branch) + leaveTheRest,
		}
	}
	found, err := changesIn(ctx, repo, "none")
	if err == nil && len(found.unmerged) > 0 {
		err = &obstacle{
			title: "The worktree has unresolved conflicts", files: found.unmerged, text: "Nothing was changed. Resolve them there, and land again.",
			prompt: "There are unresolved conflicts in " + some(found.unmerged) + ". Resolve them, check the result, and commit it." + leaveTheRest,
		}
	}
	if err != nil {
		return repo, found, err
	}
	// Git lists an untracked repository as a folder, and would commit a link to it that leads nowhere.
	if nested := slices.DeleteFunc(slices.Clone(found.untracked), func(name string) bool { return !strings.HasSuffix(name, "/") }); len(nested) > 0 {
		return repo, found, &obstacle{
			title: "The worktree holds another repository", files: nested,
			text:   "Nothing was changed. Ignore it, make it a submodule or delete its .git, and land again.",
			prompt: "A commit would leave out the files of the nested repository " + some(nested) + ". Ignore it, make it a submodule or vendor it, as fits the work." + leaveTheRest,
		}
	}
	// A commit here would leave out what is uncommitted inside a submodule.
	err = t.eachSubmodule(ctx, repo, "", func(sub git.Repo, path, _ string) error {
		inner, err := changesIn(ctx, sub, "all")
		if files := inner.uncommitted(); len(files) > 0 {
			return &obstacle{
				title: "The submodule " + path + " has uncommitted changes", files: files, text: "Nothing was changed. Commit them in the submodule, and land again.",
				prompt: "Commit your changes inside the submodule " + path + "." + leaveTheRest,
			}
		}
		return err
	})
	return repo, found, err
}

// commit commits all that is uncommitted, with the user's hooks and identity, and reports whether there was any.
func commit(ctx context.Context, repo git.Repo, found changes, message string) (made bool, err error) {
	merging, err := commitOf(ctx, repo, "MERGE_HEAD")
	if err != nil || merging == "" && len(found.uncommitted()) == 0 {
		return false, err
	}
	staged, err := repo.Run(ctx, "write-tree")
	if err != nil {
		return false, err
	}
	if _, err = repo.Run(ctx, "add --all"); err != nil {
		return false, err
	}
	if _, err = repo.Run(ctx, "diff --cached --quiet --no-ext-diff --no-textconv"); err == nil && merging == "" {
		return false, nil // the files are as HEAD has them, and only the index differed
	}
	if _, err = repo.Run(ctx, "commit --quiet --cleanup=whitespace --message=?", message); err != nil {
		if ctx.Err() == nil { // one that was cut short may have been made
			_, _ = repo.Run(ctx, "read-tree --reset ?", staged) // at worst the files stay staged
		}
		return false, fmt.Errorf("nothing was committed: %w", err)
	}
	return true, nil
}

// merge commits the worktree's work and merges it into the branch that the project has checked out,
// which is named into. It returns where that branch is then, and whether it moved.
//
// The merge is tried in memory, then made in the worktree, where a hook may refuse it at no cost.
// The project's checkout only moves forward to the result.
func (t tree) merge(ctx context.Context, into, message string) (tip string, moved bool, err error) {
	repo, found, err := t.ready(ctx)
	if err != nil {
		return "", false, err
	}
	head, err := t.project.Run(ctx, "rev-parse --verify HEAD")
	if err != nil {
		return "", false, err
	}
	work, err := t.draft(ctx, repo, found)
	if err != nil {
		return "", false, err
	} else if isAncestor(ctx, repo, work, head) {
		return head, false, nil
	}
	if err := t.try(ctx, into, head, work); err != nil {
		return "", false, err
	}
	if _, err := commit(ctx, repo, found, message); err != nil {
		return "", false, err
	}
	if tip, err = t.mergeInWorktree(ctx, repo, into, head); err != nil {
		return "", false, err
	}
	if now, err := t.project.Branch(ctx); err != nil || now != into {
		return "", false, errors.Join(err, contract.CodeConflict.Errorf("the project's checkout has left %s meanwhile, so nothing was merged", into))
	}
	// Once begun, this must not be cut short. It prints nothing, so a closed pipe cannot end it either.
	_, err = t.project.WithPrograms().Run(context.WithoutCancel(ctx), "-c branch.?.mergeOptions= merge --quiet --ff-only --no-autostash --no-overwrite-ignore ?", into, tip)
	if err != nil {
		return "", false, fmt.Errorf("the work is committed on %s, but %s was left as it was: %w", t.Branch, into, err)
	}
	return tip, true, nil
}

func isAncestor(ctx context.Context, repo git.Repo, older, newer string) bool {
	_, err := repo.Run(ctx, "merge-base --is-ancestor ? ?", older, newer)
	return err == nil
}

// draft returns a commit of all that the worktree holds, which no branch and no index knows of.
func (t tree) draft(ctx context.Context, repo git.Repo, found changes) (string, error) {
	merging, err := commitOf(ctx, repo, "MERGE_HEAD")
	if err != nil {
		return "", err
	} else if merging == "" && len(found.uncommitted()) == 0 {
		return commitOf(ctx, repo, "HEAD")
	}
	scratch, err := os.MkdirTemp(repo.GitDir, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	// Git replaces an index and never writes into it. A link keeps its time, by which git knows what to read again.
	index := filepath.Join(scratch, "index")
	repo = repo.WithEnv("GIT_INDEX_FILE=" + index)
	if os.Link(filepath.Join(repo.GitDir, "index"), index) != nil {
		_, err = repo.Run(ctx, "read-tree HEAD")
	}
	if err == nil {
		_, err = repo.Run(ctx, "add --all")
	}
	if err != nil {
		return "", err
	}
	files, err := repo.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	} else if merging != "" {
		return repo.Run(ctx, "commit-tree --no-gpg-sign -m draft -p HEAD -p ? ?", merging, files)
	}
	return repo.Run(ctx, "commit-tree --no-gpg-sign -m draft -p HEAD ?", files)
}

// try returns the obstacle, if any, to merging work into the project's head.
func (t tree) try(ctx context.Context, into, head, work string) error {
	project := t.project.WithPrograms()
	own, err := changesIn(ctx, project, "all")
	if err != nil {
		return err
	} else if len(own.tracked) > 0 {
		return t.dirty(own.tracked)
	} else if exists(filepath.Join(project.GitDir, "MERGE_HEAD")) {
		return contract.CodeConflict.Errorf("a merge is under way in the project's checkout: finish it, and land again")
	}
	result := work
	if !isAncestor(ctx, project, head, work) {
		out, err := project.Run(ctx, "merge-tree --write-tree -z --name-only --no-messages ? ?", head, work)
		switch fields := split(out); {
		case git.ExitCode(err) == 1 && len(fields) > 0:
			return conflict(into, fields[1:])
		case git.ExitCode(err) == 129:
			return contract.CodeConflict.Errorf("%s has moved on, and to merge then needs git 2.38 or later: merge it into %s in the worktree, and land again", into, t.Branch)
		case err != nil:
			return err
		default:
			result = fields[0]
		}
	}
	added, err := project.Run(ctx, "diff-tree -r -z --name-only --no-renames --diff-filter=A ? ?", head, result)
	var inTheWay []string
	for _, name := range split(added) {
		if info, err := os.Lstat(filepath.Join(project.Top, name)); err == nil && !info.IsDir() && !t.differsOnlyInCase(ctx, name) {
			inTheWay = append(inTheWay, name)
		}
	}
	if len(inTheWay) > 0 {
		return t.dirty(inTheWay)
	}
	return err
}

// differsOnlyInCase reports whether the project tracks a file that a disk which ignores case takes for name.
func (t tree) differsOnlyInCase(ctx context.Context, name string) bool {
	tracked, _ := t.project.Run(ctx, "ls-files :(icase,literal)?", name)
	return tracked != ""
}

// mergeInWorktree returns a commit of the worktree's branch that has both its work and head.
func (t tree) mergeInWorktree(ctx context.Context, repo git.Repo, into, head string) (string, error) {
	if !isAncestor(ctx, repo, head, "HEAD") {
		message := fmt.Sprintf("Merge branch '%s' into %s", t.Branch, into)
		if _, err := repo.Run(ctx, "merge --quiet --no-ff --commit --no-squash --no-edit --message=? ?", message, head); err != nil {
			_, _ = repo.Run(context.WithoutCancel(ctx), "merge --abort") // it may not have begun
			return "", fmt.Errorf("the work is committed on %s, but nothing was merged: %w", t.Branch, err)
		}
	}
	tip, err := commitOf(ctx, repo, "HEAD")
	if second, _ := commitOf(ctx, repo, tip+"^2"); err != nil || second != head {
		return tip, err
	}
	// The project's branch must be the first parent, or its own history would read as the side branch.
	message, err := repo.Run(ctx, "log -1 --no-show-signature --format=%B ?", tip)
	if err != nil {
		return "", err
	}
	sign := "no-gpg-sign"
	if signs, _ := repo.Run(ctx, "config --type=bool commit.gpgSign"); signs == "true" {
		sign = "gpg-sign"
	}
	turned, err := repo.Run(ctx, "commit-tree --? -m? -p ?^2 -p ?^1 ?^{tree}", sign, strings.TrimSpace(message), tip, tip, tip)
	if err == nil {
		_, err = repo.Run(ctx, "update-ref HEAD ? ?", turned, tip)
	}
	return turned, err
}
