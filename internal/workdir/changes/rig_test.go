package changes_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

// A rig is a real host whose task works in a repository.
type rig struct {
	*enginetest.Rig
	user gittest.Repo
}

// newRig commits the files, which are names and contents by turns, unless there are none.
func newRig(t testing.TB, script string, files ...string) rig {
	r := rig{Rig: enginetest.New(t, script)}
	r.user = gittest.Init(t, r.Project)
	for pair := range slices.Chunk(files, 2) {
		r.user.Write(pair[0], pair[1])
	}
	if len(files) > 0 {
		r.user.Commit("first")
	}
	return r
}

// runs scripts a turn for each command, in which the agent runs it.
func runs(commands ...string) (script string) {
	for _, command := range commands {
		script += bash(command) + "text Done.\n\n"
	}
	return script
}

func bash(command string) string {
	quoted, _ := json.Marshal(command)
	return fmt.Sprintf("call Bash {\"command\":%s}\n\n", quoted)
}

// rewind goes back to before a prompt, and checks what becomes of each file, as "path action".
func (r rig) rewind(prompt string, want ...string) contract.Rewind {
	r.Helper()
	preview := enginetest.Call(r.Rig, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: prompt, Preview: true})
	done := enginetest.Call(r.Rig, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: prompt, Confirm: preview.Digest})
	var got []string
	for _, file := range done.Files {
		got = append(got, file.Path+" "+string(file.Action))
	}
	if !slices.Equal(got, want) || !slices.Equal(done.Files, preview.Files) {
		r.Fatalf("the rewind did %q after a preview of %v, want %q", got, preview.Files, want)
	}
	return preview
}

// holds checks files, which are names and contents by turns.
func (r rig) holds(files ...string) {
	r.Helper()
	for pair := range slices.Chunk(files, 2) {
		if got := r.user.Read(pair[0]); got != pair[1] {
			r.Errorf("%s holds %q, want %q", pair[0], got, pair[1])
		}
	}
}

func (r rig) params(argument string, answer contract.DialogAnswer) contract.RunParams {
	return contract.RunParams{CommandScope: contract.CommandScope{SessionID: r.Task}, Name: "changes", Argument: argument, Answer: answer}
}

func (r rig) changes(argument string) *contract.Dialog {
	r.Helper()
	return enginetest.Call(r.Rig, contract.CommandsRun, r.params(argument, contract.DialogAnswer{})).Dialog
}

func (r rig) answer(d *contract.Dialog, a contract.DialogAnswer) contract.Outcome {
	r.Helper()
	a.Dialog = d.ID
	return enginetest.Call(r.Rig, contract.CommandsRun, r.params("", a))
}

// lists checks the files of a dialog, as "path +1 -2 state".
func (r rig) lists(d *contract.Dialog, want ...string) {
	r.Helper()
	var got []string
	for _, item := range d.Items {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s +%d -%d %s", item.Label, item.Diff.Additions, item.Diff.Deletions, item.State)))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("/changes lists\n%q, want\n%q", got, want)
	}
}

// applies checks that the task's patch turns a clone of HEAD into the files that are there now.
func (r rig) applies() {
	r.Helper()
	patch := enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task}).Patch
	clone := r.user.In(r.TempDir())
	clone.Git("clone", "--quiet", r.user.Dir, ".")
	apply := exec.Command("git", "apply", "--index")
	apply.Dir, apply.Env, apply.Stdin = clone.Dir, clone.Env, strings.NewReader(string(patch))
	if out, err := apply.CombinedOutput(); err != nil {
		r.Fatalf("%v: %s\n%s", err, out, patch)
	}
	r.user.Git("add", "--all")
	if got, want := clone.Git("ls-files", "--stage"), r.user.Git("ls-files", "--stage"); got != want {
		r.Fatalf("the patch gave\n%s\nwant\n%s", got, want)
	}
	r.user.Git("reset", "--quiet")
}

func numbered(n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("line %d\n", i+1)
	}
	return text
}
