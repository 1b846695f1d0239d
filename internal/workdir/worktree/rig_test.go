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

// A rig is a real host whose project is a repository with one commit.
type rig struct {
	*enginetest.Rig
	repo gittest.Repo
}

func newRig(t *testing.T, script string) rig {
	r := rig{Rig: enginetest.New(t, script), repo: gittest.New(t)}
	r.repo.Write("a.txt", "a\n")
	r.repo.Write("sub/b.txt", "b\n")
	r.repo.Write(".gitignore", ".env\n.berth/\n")
	r.repo.Commit("First")
	r.beginAnew()
	return r
}

// begin creates a task that has chosen a worktree, and makes it the rig's.
func (r rig) begin(id, project string) {
	r.Task = id
	enginetest.Call(r.Rig, contract.SessionCreate, contract.CreateParams{
		ID: id, ProjectPath: project, Choices: contract.Choices{PermissionMode: contract.PermissionAuto, Workplace: contract.WorkplaceWorktree},
	})
}

// beginAnew replaces the one task whose events the rig hears.
func (r rig) beginAnew() {
	enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: "task"})
	r.begin("task", r.repo.Dir)
}

// failureOf sends a prompt in any task, and returns why its turn failed, or "".
func (r rig) failureOf(prompt string) string {
	r.Send(prompt)
	r.AwaitIdle()
	messages := r.Detail().Messages
	return string(messages[len(messages)-1].Error)
}

// Chat sends a prompt in any task, whose turn must complete.
func (r rig) Chat(prompt string) {
	r.Helper()
	r.is(r.failureOf(prompt), "")
}

// do runs a command in the task, which makes its worktree first.
func (r rig) do(command string) {
	r.Helper()
	enginetest.Call(r.Rig, contract.AgentShell, contract.PromptParams{SessionID: r.Task, Content: command})
	r.AwaitIdle()
	if messages := r.Detail().Messages; messages[len(messages)-1].IsError {
		r.Fatalf("%s: %s", command, messages[len(messages)-1].ToolResult)
	}
}

func (r rig) tree() gittest.Repo { return r.repo.In(r.Detail().Folder) }

func (r rig) status() contract.WorktreeStatus {
	r.Helper()
	return enginetest.Call(r.Rig, contract.WorktreesStatus, r.By())
}

func (r rig) merge() contract.MergeResult {
	r.Helper()
	return enginetest.Call(r.Rig, contract.WorktreesMerge, contract.MergeParams{SessionID: r.Task})
}

// refusesMerge checks that a merge is refused with words, and changes neither checkout.
func (r rig) refusesMerge(words string) {
	r.Helper()
	before := stateOf(r.repo) + stateOf(r.tree())
	_, err := contract.WorktreesMerge.Call(r.Ctx, r.Client, contract.MergeParams{SessionID: r.Task})
	if err == nil {
		r.Fatal("the merge was made")
	}
	r.has(err.Error(), words)
	r.is(stateOf(r.repo)+stateOf(r.tree()), before)
}

func stateOf(repo gittest.Repo) string {
	return repo.Git("status", "--porcelain=v2", "--branch") + repo.Git("diff", "HEAD") + repo.Git("for-each-ref")
}

func (r rig) command(name string, answer contract.DialogAnswer) contract.Outcome {
	r.Helper()
	return enginetest.Call(r.Rig, contract.CommandsRun, contract.RunParams{CommandScope: contract.CommandScope{SessionID: r.Task}, Name: name, Answer: answer})
}

func (r rig) orphans() []contract.Orphan {
	return enginetest.Call(r.Rig, contract.WorktreesOrphans, contract.None{}).Orphans
}

func (r rig) hook(name, script string) {
	r.repo.Write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
	r.must(os.Chmod(filepath.Join(r.repo.Dir, ".git/hooks", name), 0o755))
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) is(got, want string) {
	r.Helper()
	if got != want {
		r.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (r rig) has(got, want string) {
	r.Helper()
	if !strings.Contains(got, want) {
		r.Fatalf("%q lacks %q", got, want)
	}
}

// hasNoWorktree checks that the repository keeps nothing of any worktree.
func (r rig) hasNoWorktree() {
	r.Helper()
	left, _ := filepath.Glob(filepath.Join(r.Data, "worktrees", "*"))
	records, _ := filepath.Glob(filepath.Join(r.repo.Dir, ".git/worktrees/*"))
	r.is(strings.Join(append(left, records...), " ")+r.repo.Git("branch", "--list", "berth*/*"), "")
}
