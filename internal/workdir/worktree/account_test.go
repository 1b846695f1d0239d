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

// review returns each file of /changes with its state.
func (r rig) review() string {
	var lines []string
	for _, item := range r.command("changes", contract.DialogAnswer{}).Dialog.Items {
		lines = append(lines, item.Label+": "+item.State)
	}
	return strings.Join(lines, "\n")
}

func TestTheReviewOfAWorktreeIsWhatAMergeLands(t *testing.T) {
	t.Parallel()
	const inherited = "not from this task's turns"
	r := newRig(t, "text Done.")
	r.do("echo task > a.txt; git commit -qam Task")
	r.tree().Write("sub/b.txt", "by hand\n")
	r.tree().Write("both", "by hand\n")
	r.do("echo task >> both")
	r.is(r.review(), "a.txt: \nboth: new, also changed by someone else\nsub/b.txt: "+inherited)

	r.Task = r.command("fork-worktree", contract.DialogAnswer{}).SessionID
	if work := r.Detail().Work; work.Files != 3 || work.Branch != r.Detail().Worktree.Branch {
		t.Errorf("the fork's heading has %+v", work)
	}
	r.is(r.review(), "a.txt: "+inherited+"\nboth: new, "+inherited+"\nsub/b.txt: "+inherited)
	d := r.command("changes", contract.DialogAnswer{}).Dialog
	confirm := r.command("changes", contract.DialogAnswer{Dialog: d.ID, Item: d.Items[2].ID, Button: "revert"}).Dialog
	r.has(confirm.Text, "they may be your own")
	r.command("changes", contract.DialogAnswer{Dialog: confirm.ID, Button: "revert"})
	r.Chat("Go on")
	r.has(string(r.Model.Requests()[0].Body), "undone your change to sub/b.txt")
	r.has(r.Model.Requests()[0].System, r.Detail().Folder+"\nThat folder is this task's git worktree. Change files only there")

	r.repo.Write(".git/patch", string(enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task}).Patch))
	r.repo.Git("apply", "--index", ".git/patch")
	patched := r.repo.Git("ls-files", "--stage")
	r.repo.Git("reset", "--quiet", "--hard")
	r.merge()
	r.is(r.repo.Git("ls-files", "--stage"), patched)
	if work := r.Detail().Work; work.Files != 0 {
		t.Errorf("after the merge, the heading has %+v", work)
	}
}

func TestTheReviewHasWhatIsCommittedInASubmodule(t *testing.T) {
	t.Parallel()
	r, library := newRig(t, ""), gittest.New(t)
	library.Write("code", "old\n")
	library.Commit("Library")
	r.repo.Git("-c", "protocol.file.allow=always", "submodule", "add", library.Dir, "lib")
	r.repo.Commit("Add it")
	r.do("echo new > lib/code; git -C lib -c user.name=A -c user.email=a@example.com commit -qam New")
	r.is(r.review(), "lib/code: ")
}

func TestAWorktreeHasTheSetUpThatGitIgnores(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.repo.Write(".git/info/exclude", ".claude\n.agents\n*.local.md\n")
	r.repo.Write("CLAUDE.local.md", "Read @sub/more.local.md")
	r.repo.Write("sub/more.local.md", "More.")
	r.repo.Write(".claude/commands/ship.md", "Ship it.")
	r.repo.Write(".claude/settings.local.json", "{}")
	r.repo.Write(".agents/kept/release/SKILL.md", "---\ndescription: Releases.\n---\nRun go.sh")
	r.repo.Write(".agents/kept/release/go.sh", "true")
	r.must(os.Symlink("../.agents/kept", filepath.Join(r.repo.Dir, ".claude/skills")))
	names := func() (list string) {
		for _, e := range enginetest.Call(r.Rig, contract.ContextGet, contract.CommandScope{SessionID: r.Task}).Entries {
			list += e.Name + e.Skipped + "\n"
		}
		return list
	}
	inProject := names()
	r.has(inProject, "sub/more.local.md\nSkill\nrelease\n/ship\n")
	r.do("test -f .claude/skills/release/go.sh && test ! -e .claude/settings.local.json")
	r.is(names(), inProject)
	r.is(r.status().Unlanded(), "")
}

func TestAFileIsNotCopiedToWhereItWouldBeCommitted(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.repo.Write(".berth/config.toml", "[worktree]\nuncommitted = 'leave'\ncopy = ['*.key', '.env']")
	r.repo.Write(".gitignore", ".env\n.berth/\n*.key\n")
	r.repo.Write("private.key", "secret")
	r.repo.Write(".env", "secret")
	r.do("test -f .env && test ! -e private.key")
	r.has(r.Detail().Messages[2].Card().Subject, "Not copied, since a commit would take it along: private.key.")
}

func TestAMentionFindsAnImageInTheWorktreeOrElseInTheProject(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.do("printf 'GIF89a own' > both.gif")
	r.repo.Write("both.gif", "GIF89a of the project")
	r.repo.Write("shot.gif", "GIF89a")
	r.Chat("See @both.gif and @shot.gif")
	messages := r.Detail().Messages
	got := messages[len(messages)-2].Attachments
	if len(got) != 2 || int(*got[0].Size) != len("GIF89a own") || got[1].Name != "shot.gif" {
		t.Errorf("attached %+v", got)
	}
}
