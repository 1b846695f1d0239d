//go:build unix

package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

const writesNew = `call Write {"path":"new.txt","content":"new\n"}` + "\n\ntext Done."

func TestTheFirstPromptMakesTheWorktree(t *testing.T) {
	r := newRig(t, writesNew)
	r.hook("post-checkout", "touch "+r.repo.Dir+"/hooked")
	r.hasNoWorktree()
	r.Chat("Add a file, please")
	task := r.Detail()
	r.has(task.Worktree.Branch, "berth/add-a-file-please-")
	r.is(string(task.Group), r.repo.Dir)
	r.is(r.tree().Git("branch", "--show-current"), task.Worktree.Branch)
	r.is(r.tree().Read("new.txt")+r.repo.Git("status", "--short"), "new\n")
	r.Told("This task works on " + task.Worktree.Branch + ", made from main.")
	enginetest.Refused(r.Rig, contract.SessionConfigure, contract.ConfigureParams{ID: r.Task, Mode: contract.ModeAgent, Workplace: contract.WorkplaceProject}, contract.CodeConflict)

	r.has(r.merge().Note, "Merged into main")
	r.is(r.repo.Git("log", "-1", "--format=%s, by %an"), "Add a file, please, by Test")
	r.is(r.repo.Read("new.txt")+r.repo.Git("status", "--short")+r.status().Unlanded(), "new\n")
	r.has(r.merge().Note, "nothing to merge")
}

func TestAProjectsDefaultFilesAndSetUp(t *testing.T) {
	r := newRig(t, "")
	r.repo.Write(".env", "KEY=1\n")
	r.repo.Write(".berth/config.toml", "[worktree]\ndefault = true\ncopy = ['.env', '../x']\nsetup = 'echo ran >> set-up'\n")
	start := func(id string) {
		r.Task = id
		enginetest.Call(r.Rig, contract.SessionCreate, contract.CreateParams{ID: id, ProjectPath: r.repo.Dir})
		r.Chat("Hello")
	}
	start("untrusted")
	r.is(r.tree().Read(".env")+r.tree().Read("set-up"), "KEY=1\nabsent")
	r.Told("waits for your /trust", "../x")

	config := enginetest.Call(r.Rig, contract.ConfigGet, contract.ByPath{Path: r.repo.Dir})
	enginetest.Call(r.Rig, contract.ConfigTrust, contract.TrustParams{Path: r.repo.Dir, Digest: config.Trust.Digest})
	start("trusted")
	r.Chat("Again")
	r.is(r.tree().Read("set-up")+r.repo.Read("set-up"), "ran\nabsent")
}

func TestUncommittedWorkIsOffered(t *testing.T) {
	r := newRig(t, "")
	r.repo.Write("a.txt", "mine\n")
	r.must(os.RemoveAll(filepath.Join(r.repo.Dir, "sub")))
	r.repo.Write("sub", "now a file\n")
	before := r.repo.Git("status", "--short")
	for choice, want := range map[string]string{"bring": "mine\nnow a file\n", "leave": "a\nabsent"} {
		r.beginAnew()
		r.Send("Hello")
		question := r.Approval()
		r.has(question.Dialog.Text, "3 uncommitted files")
		enginetest.Call(r.Rig, contract.PermissionsResolve, contract.ResolveParams{RequestID: question.RequestID, Decision: contract.AllowOnce, Answer: &contract.DialogAnswer{Item: choice}})
		r.Ends("completed")
		r.is(r.tree().Read("a.txt")+r.tree().Read("sub"), want)
	}
	r.begin("script", r.repo.Dir)
	enginetest.Call(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "Hello", Unattended: true})
	r.AwaitIdle()
	r.Told("Left behind in the project: 3 uncommitted files")
	r.is(r.repo.Git("status", "--short"), before)
}

func TestAForkTakesItsOwnWorktree(t *testing.T) {
	r := newRig(t, "")
	r.do("echo 1 > one; git add one; git commit -qm One; echo 2 > two")
	first := r.tree()
	r.Task = r.command("fork-worktree", contract.DialogAnswer{}).SessionID
	r.do("echo other >> two")
	r.is(r.tree().Read("one")+r.tree().Read("two")+first.Read("two"), "1\n2\nother\n2\n")
	r.is(r.status().Unlanded(), "1 commit and 1 uncommitted file")

	// A plain fork shares, and its deletion leaves the worktree.
	r.merge()
	fork := enginetest.Call(r.Rig, contract.SessionFork, contract.ForkParams{SessionID: r.Task}).Session
	r.is(strings.Join(r.status().SharedWith, ""), fork.Title)
	enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: fork.ID})
	r.is(r.tree().Read("one"), "1\n")
}

func TestAMergeRunsHooksAndKeepsTheFirstParent(t *testing.T) {
	r := newRig(t, "")
	r.do("echo new > new.txt")
	r.repo.Write("a.txt", "moved on\n")
	r.repo.Commit("Second")
	r.repo.Git("remote", "add", "origin", gittest.New(t).Dir)
	for _, hook := range []string{"pre-commit", "pre-merge-commit"} {
		r.hook(hook, "echo "+hook+" says no; exit 1")
		before := r.repo.Git("status", "--porcelain=v2", "--branch")
		_, err := contract.WorktreesMerge.Call(r.Ctx, r.Client, contract.MergeParams{SessionID: r.Task, Message: "--amend"})
		r.has(err.Error(), hook+" says no")
		r.is(r.repo.Git("status", "--porcelain=v2", "--branch")+r.tree().Read("a.txt"), before+"a\n")
		r.hook(hook, "true")
	}
	r.hook("commit-msg", `echo Checked >> "$1"`)
	enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task, Remove: true})
	r.is(r.repo.Git("log", "-1", "--format=%s", "HEAD^1")+r.repo.Git("log", "-1", "--format=%s", "HEAD^2"), "Second--amend")
	r.has(r.repo.Git("log", "-1", "--format=%B"), "Checked")
	r.is(r.repo.Read("new.txt")+r.repo.Read("a.txt")+r.repo.Git("status", "--short")+r.repo.Git("ls-remote", "origin"), "new\nmoved on\n")
	r.hasNoWorktree()
}

func TestAConflictChangesNothingAndGoesToTheAgent(t *testing.T) {
	r := newRig(t, "")
	r.do("echo theirs > a.txt")
	r.repo.Write("a.txt", "mine\n")
	r.repo.Commit("Second")
	r.refusesMerge("conflicts with main: a.txt")

	form := r.command("land", contract.DialogAnswer{Dialog: "land", Item: "merge"}).Dialog
	offer := r.command("land", contract.DialogAnswer{Dialog: form.ID, Button: "merge"}).Dialog
	r.has(r.command("land", contract.DialogAnswer{Dialog: offer.ID, Button: offer.Buttons[0].ID}).Prompt, "merge main into your branch")

	r.do("git commit -qam Theirs; git merge main; true")
	r.refusesMerge("unresolved conflicts: a.txt")
	r.do("echo both > a.txt; git add a.txt")
	r.merge()
	r.is(r.repo.Read("a.txt")+r.repo.Git("log", "-1", "--format=%s", "HEAD^1"), "both\nSecond")
}

func TestADirtyCheckoutChangesNothing(t *testing.T) {
	r := newRig(t, "")
	r.do("echo theirs > new.txt; echo theirs > .env; git add -f .env")
	for _, name := range []string{"a.txt", "new.txt", ".env"} {
		r.repo.Write(name, "mine\n")
		r.refusesMerge("uncommitted changes: " + name)
		r.must(os.Remove(filepath.Join(r.repo.Dir, name)))
		r.repo.Git("checkout", ".")
	}
	r.repo.Git("switch", "-c", "other")
	r.refusesMerge("began from main")
	enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task, Into: "other"})
	r.is(r.repo.Read("new.txt"), "theirs\n")
}

func TestARunningTaskIsNotLanded(t *testing.T) {
	r := newRig(t, "text Working\nhold")
	r.Send("Hello")
	r.AwaitText()
	enginetest.Refused(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task}, contract.CodeAgentBusy)
	enginetest.Refused(r.Rig, contract.WorktreesDiscard, contract.DiscardParams{SessionID: r.Task, Digest: r.status().Digest}, contract.CodeAgentBusy)
	r.Stop()
}

func TestArchivingAndDeletingKeepUnlandedWork(t *testing.T) {
	for unlanded, command := range map[string]string{
		"1 uncommitted file":  "echo work > work",
		"1 commit":            "git switch -q --detach; echo work > work; git add work; git commit -qm Work",
		"1 nested repository": "git init -q in; echo work > work; git -C in -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m In; git add -A",
	} {
		r := newRig(t, "")
		r.do(command)
		if strings.Contains(unlanded, "nested") {
			r.merge()
		}
		tree := r.tree()
		r.has(enginetest.Call(r.Rig, contract.SessionUpdate, contract.UpdateParams{ID: r.Task, Archived: new(true)}).WorktreeNote, unlanded)
		if len(r.orphans()) != 0 {
			t.Fatal("an archived task's worktree is listed as an orphan")
		}
		r.has(enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task}).WorktreeNote, unlanded)
		r.is(tree.Read("work"), "work\n")
		r.has(r.orphans()[0].Detail, unlanded)
	}
}

func TestALandedWorktreeGoesWithItsTask(t *testing.T) {
	r := newRig(t, "")
	unmounted := filepath.Join(t.TempDir(), "own")
	r.repo.Git("worktree", "add", "--detach", unmounted)
	r.must(os.Rename(unmounted, unmounted+".away"))
	r.do("echo work > work")
	r.merge()
	r.is(enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task}).WorktreeNote, "")
	r.must(os.Rename(unmounted+".away", unmounted))
	r.repo.Git("worktree", "remove", unmounted) // the user's own was not pruned
	r.hasNoWorktree()
}

func TestDiscardRemovesOnlyWhatWasSeen(t *testing.T) {
	r := newRig(t, "")
	r.do("echo work > work")
	seen := r.status().Digest
	r.do("echo more >> work")
	enginetest.Refused(r.Rig, contract.WorktreesDiscard, contract.DiscardParams{SessionID: r.Task, Digest: seen}, contract.CodeConflict)
	confirm := r.command("land", contract.DialogAnswer{Dialog: "land", Item: "discard"}).Dialog
	r.is(confirm.Items[0].Label, "work")
	r.command("land", contract.DialogAnswer{Dialog: confirm.ID, Button: "discard"})
	r.hasNoWorktree()
	r.do("test ! -e work; echo again > again")
	r.is(r.status().Unlanded()+r.repo.Git("status", "--short"), "1 uncommitted file")
}

func TestWithoutACommitOrGitTheTurnFails(t *testing.T) {
	r := newRig(t, writesNew)
	for words, project := range map[string]string{"no commit": gittest.New(t).Dir, "not in a git repository": t.TempDir()} {
		r.begin(strings.Fields(words)[0], project)
		r.has(r.failureOf("Hello"), words)
		r.is(r.repo.In(project).Read("new.txt"), "absent")
	}
	r.Configure(contract.ConfigureParams{Workplace: contract.WorkplaceProject})
	r.Chat("Here, then")
	r.is(r.repo.In(r.Detail().WorkingFolder()).Read("new.txt"), "new\n")

	r.begin("bare", r.repo.Dir)
	t.Setenv("PATH", t.TempDir())
	r.has(r.failureOf("Hello"), "git is not installed")
}

func TestADetachedHead(t *testing.T) {
	r := newRig(t, "")
	r.repo.Git("switch", "--detach")
	r.repo.Commit("Adrift")
	r.do("echo work > work")
	r.is(r.status().Unlanded(), "1 uncommitted file")
	r.refusesMerge("on no branch")
	r.repo.Git("switch", "-c", "home")
	r.has(r.merge().Note, "Merged into home")
}

func TestAProjectThatIsASubfolderOfAWorktree(t *testing.T) {
	r := newRig(t, "")
	own := r.repo.In(filepath.Join(t.TempDir(), "own"))
	r.repo.Git("worktree", "add", "-b", "side", own.Dir)
	r.begin("two", filepath.Join(own.Dir, "sub"))
	r.do("echo more >> b.txt")
	r.merge()
	r.is(own.Read("sub/b.txt")+r.repo.Read("sub/b.txt"), "b\nmore\nb\n")
}

func TestSubmodules(t *testing.T) {
	r, library := newRig(t, ""), gittest.New(t)
	library.Write("lib.txt", "lib\n")
	library.Commit("Library")
	r.repo.Git("-c", "protocol.file.allow=always", "submodule", "add", library.Dir, "vendor/lib")
	r.repo.Commit("Add it")
	r.must(os.RemoveAll(library.Dir)) // nothing is fetched
	r.do("echo more >> vendor/lib/lib.txt")
	r.is(r.tree().Read("vendor/lib/lib.txt"), "lib\nmore\n")
	r.refusesMerge("The submodule vendor/lib has uncommitted changes")
	r.do("git -C vendor/lib -c user.name=T -c user.email=t@example.com commit -qam More")
	enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task, Remove: true})
	r.hasNoWorktree()
	r.repo.Git("submodule", "update", "--no-fetch")
	r.is(r.repo.Read("vendor/lib/lib.txt"), "lib\nmore\n")
	if list := r.repo.Git("-C", "vendor/lib", "worktree", "list"); strings.Contains(list, "\n") {
		t.Fatal(list)
	}
}

func TestAWorktreeDeletedOrMovedByHand(t *testing.T) {
	r := newRig(t, "")
	r.do("echo work > work; git add work; git commit -qm Work")
	dir, elsewhere := r.tree().Dir, filepath.Join(t.TempDir(), "moved")
	r.must(os.RemoveAll(dir))
	r.is(r.status().Unlanded(), "1 commit")
	r.Chat("Go on")
	r.Told("The worktree's folder was gone")
	r.do("test -e work && echo more > more")

	r.repo.Git("worktree", "move", dir, elsewhere)
	r.has(r.failureOf("And on"), "is now at")
	r.repo.Git("worktree", "move", elsewhere, dir)
	r.do("test -e more")

	r.must(os.RemoveAll(dir))
	r.merge()
	r.is(r.repo.Read("work"), "work\n")
}

func TestAMovedProjectAndDataFolder(t *testing.T) {
	r := newRig(t, "")
	r.do("echo work > work")
	old := r.repo.Dir
	r.repo.Dir = filepath.Join(t.TempDir(), "moved")
	r.must(os.Rename(old, r.repo.Dir))
	_, err := contract.WorktreesMerge.Call(r.Ctx, r.Client, contract.MergeParams{SessionID: r.Task})
	r.has(err.Error(), "/relink")
	enginetest.Call(r.Rig, contract.ProjectsRelink, contract.RelinkParams{Path: old, NewPath: r.repo.Dir})
	r.do("git add work")

	r.must(r.Host.Close())
	old, r.Data = r.Data, filepath.Join(t.TempDir(), "data")
	r.must(os.Rename(old, r.Data))
	r.Restart()
	r.do("echo more >> work")
	enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task, Remove: true})
	r.is(r.repo.Read("work"), "work\nmore\n")
	r.hasNoWorktree()
}

func TestNamesThatLookLikeFlags(t *testing.T) {
	r := newRig(t, "")
	r.repo.Write("-project/x", "x\n")
	r.repo.Commit("Dashes")
	r.repo.Git("branch", "berth")
	r.repo.Git("update-ref", "refs/heads/--force", "HEAD")
	r.repo.Git("symbolic-ref", "HEAD", "refs/heads/--force")
	r.begin("-rf", filepath.Join(r.repo.Dir, "-project"))
	enginetest.Call(r.Rig, contract.SessionRename, contract.RenameParams{ID: r.Task, Title: "--orphan ../修复.lock @{1}"})
	r.do("echo work > ./--all")
	r.has(r.status().Branch, "berth-task/orphan-修复-lock-1-")
	enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task, Remove: true})
	r.is(r.repo.Read("-project/--all")+r.repo.Git("log", "-1", "--format=%s"), "work\n--orphan ../修复.lock @{1}")
	r.hasNoWorktree()
}

func TestLandingMovesNoOtherBranchOfTheUser(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.repo.Git("branch", "release")
	r.do("git switch --quiet release && echo new >new.txt")
	r.refusesMerge("The worktree is on another branch: release")
	r.do("git switch --quiet -")
	r.merge()
	r.is(r.repo.Read("new.txt"), "new\n")
}

func TestARepositorysOwnFilterIsAllowedOrNothingIsMade(t *testing.T) {
	t.Parallel()
	r := newRig(t, writesNew)
	r.repo.Git("config", "filter.rot.clean", "tr a-z n-za-m")
	r.repo.Git("config", "filter.rot.smudge", "tr a-z n-za-m")
	r.repo.Write(".gitattributes", "secret filter=rot\n")
	r.repo.Write("secret", "hello\n")
	r.repo.Commit("Add a secret")
	r.has(r.failureOf("one"), "worktree.filters = true")
	r.hasNoWorktree()

	r.repo.Write(".berth/config.toml", "[worktree]\nfilters = true\n")
	r.has(r.failureOf("two"), "worktree.filters = true")
	config := enginetest.Call(r.Rig, contract.ConfigGet, contract.ByPath{Path: r.repo.Dir})
	enginetest.Call(r.Rig, contract.ConfigTrust, contract.TrustParams{Path: r.repo.Dir, Digest: config.Trust.Digest})
	r.Chat("three")
	r.is(r.tree().Read("secret"), "hello\n")
	r.merge()
	r.is(r.repo.Read("secret")+r.repo.Git("show", "--name-only", "--format="), "hello\nnew.txt")
}

func TestAMergeSaysThatUncommittedWorkWentWithTheFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, writesNew)
	r.Chat("Add a file")
	r.must(os.RemoveAll(r.tree().Dir))
	r.has(r.merge().Note, "without what was uncommitted")
	r.has(string(enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task, Turn: 1}).Patch), "+new")
}

func TestARefusedCommitStagesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.do("echo staged >a.txt; git add a.txt; echo more >>a.txt; echo new >new.txt")
	r.hook("pre-commit", "echo not today >&2; exit 1")
	r.refusesMerge("not today")
}

func TestACommitOfNothingIsNotClaimed(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.do("echo new >new.txt")
	form := r.command("land", contract.DialogAnswer{Dialog: "land", Item: "commit"}).Dialog
	answer := contract.DialogAnswer{Dialog: form.ID, Button: "commit", Values: map[string]string{"message": "Add"}}
	r.has(r.command("land", answer).Note, "Committed")
	r.has(r.command("land", answer).Note, "nothing to commit") // from another window
}

func TestANestedRepositoryIsNotLandedAsAnEmptyLink(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.do("git clone --quiet . vendored")
	r.refusesMerge("holds another repository: vendored/")
	r.do("rm -rf vendored/.git")
	r.merge()
	r.is(r.repo.Read("vendored/a.txt"), "a\n")
}
