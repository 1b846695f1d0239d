//go:build unix

package changes_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

// contents returns every file below a folder, with its bytes.
func contents(dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		all.WriteString(path + "\n" + string(data))
		return nil
	})
	return all.String()
}

func TestRewindTakesBackCommandsAndLeavesTheRepositoryAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("echo more >>a; echo more >>dirty; rm -r ./-rf sub untracked; echo file >sub; mkdir -p gen/x; echo >gen/x/new; chmod +x run; ln -sf run link; echo new >>.env"),
		"a", "a\n", "dirty", "old\n", "-rf", "flag", "sub/b", "b", "run", "run", "link", "file", ".gitignore", ".env\n")
	r.user.Write("dirty", "staged\n")
	r.user.Git("add", "dirty")
	r.user.Write("dirty", "mine\n")
	r.user.Write("untracked", "u")
	r.user.Write(".env", "secret\n")
	status, gitDir := r.user.Git("status", "--short"), contents(r.Project+"/.git")
	r.Chat("one")
	if work := r.Detail().Work; work != (contract.Work{Branch: "main", Files: 9, Additions: 5, Deletions: 4}) {
		t.Errorf("the heading has %+v", work)
	}
	r.Restart()
	preview := r.rewind("one", "-rf restore", "a restore", "dirty restore", "gen/x/new remove", "link restore", "run restore", "sub remove", "sub/b restore", "untracked restore")
	r.holds("a", "a\n", "dirty", "mine\n", "untracked", "u", "link", "file", ".env", "secret\nnew\n")
	if contents(r.Project+"/.git") != gitDir {
		t.Error("something was written in .git")
	}
	if got := r.user.Git("status", "--short"); got != status || preview.Commands != 0 || preview.Recorded != 1 || r.Detail().Work.Files != 0 {
		t.Errorf("the status is %q, the preview %+v and the heading %+v", got, preview, r.Detail().Work)
	}
	enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task})
	if _, err := os.Stat(filepath.Join(r.Data, "snapshots", r.Task)); err == nil {
		t.Error("the copies outlived the task")
	}
}

func TestRewindKeepsAFileThatItCannotMoveBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("mv .env settings; mv a b; mv notes c; mv big.bin data.bin", "echo more >>settings", "mv settings renamed"),
		"a", "a\n", ".gitignore", ".env\n")
	r.user.Write(".env", "secret\n")
	r.user.Write("notes", "mine\n")
	r.user.Write("big.bin", strings.Repeat("x", 16<<20+1))
	for _, name := range []string{".env", "a", "notes", "big.bin"} {
		if err := os.Chtimes(filepath.Join(r.Project, name), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	r.Chat("one")
	r.Chat("two")
	r.Chat("three")
	r.rewind("one", "a restore", "b remove", "big.bin unavailable", "c remove", "data.bin unavailable", "notes restore", "renamed unavailable")
	r.holds("a", "a\n", "notes", "mine\n", "renamed", "secret\nmore\n")
}

func TestWhatOthersChangedIsFlaggedAndLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, bash("echo task >>a; echo task >>b")+"hold\n"+bash("echo task >>c")+"text Done.", "a", "", "b", "", "c", "")
	r.Send("one")
	if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
		t.Fatal(err)
	}
	for r.Detail().Work.Files < 2 { // the checkpoint after a call holds nothing up
		r.changes("")
	}
	r.user.Write("during", "mine")
	r.Model.Release("")
	r.Ends("completed")
	r.user.Write("b", "task\nmine\n")
	r.lists(r.changes(""), "a +1 -0", "b +2 -0 also changed by someone else", "c +1 -0")
	r.rewind("one", "a restore", "b conflict", "c restore", "during conflict")
	r.holds("a", "", "b", "task\nmine\n", "during", "mine")
}

func TestAnotherTasksEditDuringACommandIsNotTheTasks(t *testing.T) {
	t.Parallel()
	r := newRig(t, bash("echo started; until [ -e theirs ]; do sleep 0.01; done; cat .git/gate; echo >ours")+
		"call Write {\"path\":\"theirs\",\"content\":\"x\"}\n\ntext Done.\n\ntext Done.", "a", "")
	r.user.Git("-c", "alias.gate=!mkfifo .git/gate", "gate")
	r.Send("one")
	r.AwaitText()
	enginetest.Call(r.Rig, contract.SessionCreate, contract.CreateParams{ID: "other", ProjectPath: r.Project, Choices: contract.Choices{PermissionMode: contract.PermissionAuto}})
	enginetest.Call(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "two"})
	for turns, changed := r.Host.Turns(); len(turns) > 1; turns, changed = r.Host.Turns() {
		<-changed
	}
	r.user.Write(".git/gate", "")
	r.Ends("completed")
	r.lists(r.changes(""), "ours +1 -0 new")
	r.rewind("one", "ours remove", "theirs conflict")
}

func TestRewindsInAllKindsOfRepository(t *testing.T) {
	t.Parallel()
	base := []string{"a", "a\n", "sub/a", "a\n", ".gitignore", ".env\n"}
	workIn := func(r *rig, dir string) {
		enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task})
		enginetest.Call(r.Rig, contract.SessionCreate, contract.CreateParams{ID: r.Task, ProjectPath: dir, Choices: contract.Choices{PermissionMode: contract.PermissionAuto}})
		r.user = r.user.In(dir)
	}
	for name, c := range map[string]struct {
		files   []string
		prepare func(*rig)
		command string
		want    []string
		holds   []string
	}{
		"no commits":    {nil, func(r *rig) { r.user.Write("a", "a\n") }, "echo >a; echo >b; git add .; git commit -m x", []string{"a restore", "b remove"}, nil},
		"detached HEAD": {base, func(r *rig) { r.user.Git("checkout", "--detach") }, "rm a", []string{"a restore"}, nil},
		"a commit":      {base, nil, "echo >a; git mv sub/a b; git commit -am x", []string{"a restore", "b remove", "sub/a restore"}, nil},
		"a subfolder":   {base, func(r *rig) { workIn(r, r.Project+"/sub") }, "echo >a; echo >../b", []string{"a restore"}, []string{"../b", "\n"}},
		"a worktree": {base, func(r *rig) {
			dir := r.TempDir()
			r.user.Git("worktree", "add", "--detach", dir)
			workIn(r, dir)
		}, "echo >a", []string{"a restore"}, nil},
		"a submodule": {base, func(r *rig) {
			r.user.Git("-c", "protocol.file.allow=always", "submodule", "add", r.Project, "lib")
		}, "echo >lib/a; echo >lib/new", []string{"lib/a restore", "lib/new remove"}, []string{"lib/a", "a\n"}},
		"a file that is no longer ignored": {base, func(r *rig) { r.user.Write(".env", "secret") }, "rm .gitignore", []string{".gitignore restore"}, []string{".env", "secret"}},
		"converted line endings":           {[]string{"a", "a\n", ".gitattributes", "b eol=crlf", "b", "b\r\n"}, nil, "rm b", []string{"b restore"}, []string{"b", "b\r\n"}},
		"a filter":                         {[]string{"a", "a\n", ".gitattributes", "b filter=crypt", "b", "b"}, nil, "rm b", []string{"b unavailable"}, nil},
		"files over the limit": {base, func(r *rig) { r.user.Write("old", strings.Repeat("x", 16<<20+1)) },
			"cp old new; echo >>old", []string{"new remove", "old unavailable"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, runs(c.command), c.files...)
			if c.prepare != nil {
				c.prepare(&r)
			}
			r.Chat("one")
			r.rewind("one", c.want...)
			r.holds(append(c.holds, "a", "a\n")...)
		})
	}
}

func TestEditsAndCommandsRewindTogetherInAMovedProject(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call Write {\"path\":\"b\",\"content\":\"1\\n\"}\n\n"+runs("echo 2 >>b", "echo 3 >>b; echo >a"), "a", "a\n")
	r.Chat("one")
	r.Chat("two")
	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(r.Project, moved); err != nil {
		t.Fatal(err)
	}
	enginetest.Call(r.Rig, contract.ProjectsRelink, contract.RelinkParams{Path: r.Project, NewPath: moved})
	r.user = r.user.In(moved)
	r.rewind("two", "a restore", "b restore")
	r.holds("a", "a\n", "b", "1\n2\n")
	r.lists(r.changes(""), "b +2 -0 new")
	r.rewind("one", "b remove")
}

func TestWithoutGitEditsAreShownAndTheRestIsSaidToBeMissed(t *testing.T) {
	t.Parallel()
	r := rig{Rig: enginetest.New(t, "call Write {\"path\":\"a\",\"content\":\"1\\n\"}\n\n"+runs("echo >b"))}
	r.Chat("one")
	d := r.changes("")
	r.lists(d, "a +1 -0 new")
	const missed = "not what commands change: the folder is not in a git repository"
	if preview := r.rewind("one", "a remove"); preview.Commands != 1 || !strings.Contains(preview.NotRecorded, missed) || !strings.Contains(d.Text, missed) {
		t.Errorf("the preview is %+v, and /changes says %q", preview, d.Text)
	}
}

func TestWhatTheUserSavesWhileACallOnlyWaitsIsNotTheTasks(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"question": "call AskUser {\"question\":\"Which?\"}\n\ntext Done.",
		"subagent": "call Task {\"prompt\":\"look\"}\n\nhold\ntext Report.\n\ntext Done.",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, script, "a", "old")
			r.Send("one")
			if name == "question" {
				request := r.Approval()
				r.user.Write("a", "mine")
				enginetest.Call(r.Rig, contract.PermissionsResolve, contract.ResolveParams{RequestID: request.RequestID, Decision: contract.Deny})
			} else if r.Model.AwaitHold(r.Ctx, "") == nil {
				r.user.Write("a", "mine")
				r.Model.Release("")
			}
			r.Ends("completed")
			r.rewind("one")
			r.holds("a", "mine")
		})
	}
}

func TestATaskDeletedDuringACommandLeavesNoCopies(t *testing.T) {
	t.Parallel()
	r := newRig(t, bash("echo new >a; echo started; sleep 100"), "a", "old")
	r.Send("one")
	r.AwaitText()
	enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task})
	r.AwaitIdle()
	if _, err := os.Stat(filepath.Join(r.Data, "snapshots", r.Task)); err == nil {
		t.Error("the copies outlived the task")
	}
}
