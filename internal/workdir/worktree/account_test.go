//go:build unix

package worktree_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

func TestWhatTheProjectsBranchBringsIsNotTheTasksChange(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	lists := func(want string) *contract.Dialog {
		t.Helper()
		d := r.command("changes", contract.DialogAnswer{}).Dialog
		var paths []string
		for _, item := range d.Items {
			paths = append(paths, item.Label)
		}
		r.is(strings.Join(paths, " "), want)
		return d
	}
	r.do("echo task > a.txt; echo own > own")
	r.repo.Write("a.txt", "main\n")
	r.repo.Write("brought", "brought\n")
	r.repo.Git("rm", "--quiet", "sub/b.txt")
	r.repo.Commit("Second")
	r.do("git add -A; git commit -qm Task; git merge main; true")
	lists("a.txt own")
	r.do("echo task > a.txt; git commit -qam Merge")
	d := lists("a.txt own")
	if work := r.Detail().Work; work.Files != 2 || work.Additions != 2 || work.Deletions != 1 {
		t.Errorf("the heading counts %+v", work)
	}

	r.repo.Write(".git/patch", string(enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task}).Patch))
	r.repo.Git("apply", "--index", ".git/patch")
	r.is(r.repo.Git("ls-files", "--stage"), r.tree().Git("ls-files", "--stage"))
	r.repo.Git("reset", "--quiet", "--hard")

	confirm := r.command("changes", contract.DialogAnswer{Dialog: d.ID, Item: d.Items[0].ID, Button: "revert"}).Dialog
	r.command("changes", contract.DialogAnswer{Dialog: confirm.ID, Button: "revert"})
	r.is(r.tree().Read("a.txt")+r.tree().Read("brought"), "main\nbrought\n")
	lists("own")
	r.merge()
	r.do("echo later > later")
	lists("later")
}

func TestARemovalNamesEveryIgnoredFile(t *testing.T) {
	t.Parallel()
	r, library := newRig(t, ""), gittest.New(t)
	library.Write(".gitignore", "cache\n")
	library.Commit("Library")
	r.repo.Git("-c", "protocol.file.allow=always", "submodule", "add", library.Dir, "lib")
	r.repo.Write(".gitignore", ".env\n*.log\n")
	r.repo.Commit("Add it")
	const makes, named = "touch .env 1.log 2.log 3.log 4.log 5.log lib/cache", "with what git ignores: .env, 1.log, 2.log, 3.log, 4.log, 5.log and lib/cache."
	r.do(makes)
	r.has(enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task, Remove: true}).Note, named)
	r.hasNoWorktree()
	r.do(makes)
	r.has(enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task}).WorktreeNote, named)
	r.hasNoWorktree()
}
