//go:build unix

package changes_test

import (
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestEveryKindOfChangeIsListedAndGitAppliesThePatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs(`mv same moved; mv alike similar; echo more >>similar; rm gone empty; : >void; head -c 300 /dev/urandom >>bin; printf '\0\0\0\0\0\0' >zeros; `+
		`printf 'x\r\ny' >crlf; printf '\351\n' >latin; chmod +x run; rm link; ln -s run link; echo >'sp ace'; echo >'é"'; echo >./--flag`),
		"same", "same\n", "alike", numbered(10), "gone", "gone\n", "empty", "", "bin", "\x00", "crlf", "x\r\ny\r\n", "run", "", "link", "file\n")
	r.Chat("one")
	r.lists(r.changes(""), "--flag +1 -0 new", "bin +0 -0", "crlf +1 -1", "empty +0 -0 deleted", "gone +0 -1 deleted", "latin +1 -0 new", "link +1 -1 mode 120000",
		"moved +0 -0 renamed", "run +0 -0 mode 100755", "similar +1 -0 renamed", "sp ace +1 -0 new", "void +0 -0 new", "zeros +0 -0 new", "é\" +1 -0 new")
	r.applies()
	for d := r.changes(""); len(d.Items) > 0; {
		confirm := r.answer(d, contract.DialogAnswer{Item: d.Items[0].ID, Button: "revert"}).Dialog
		d = r.answer(confirm, contract.DialogAnswer{Button: "revert"}).Dialog
	}
	if status := r.user.Git("status", "--short"); status != "" {
		t.Errorf("after every file was reverted, git says\n%s", status)
	}
}

func TestAHunkIsRevertedOnlyAsItWasSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("sed -i.old -e '2s/$/!/' -e '29d' a; rm a.old", "echo >b")+"text Noted.", "a", numbered(30))
	r.Chat("one")
	r.Chat("two")
	r.lists(r.changes("last"), "b +1 -0 new")
	enginetest.Refused(r.Rig, contract.CommandsRun, r.params("3", contract.DialogAnswer{}), contract.CodeInvalidParams)
	turns := r.answer(r.changes(""), contract.DialogAnswer{Button: "turns"}).Dialog
	d := r.answer(turns, contract.DialogAnswer{Item: turns.Items[2].ID}).Dialog
	r.lists(d, "a +1 -2")

	confirm := r.answer(d, contract.DialogAnswer{Item: d.Items[0].ID, Hunk: 2, Button: "revert"}).Dialog
	seen := r.File("a")
	r.WriteFile("a", "mine")
	if _, err := contract.CommandsRun.Call(r.Ctx, r.Client, r.params("", contract.DialogAnswer{Dialog: confirm.ID, Button: "revert"})); err == nil || r.File("a") != "mine" {
		t.Fatalf("a file that had changed was reverted: %v", err)
	}
	r.WriteFile("a", seen)
	r.lists(r.answer(confirm, contract.DialogAnswer{Button: "revert"}).Dialog, "a +1 -1")
	r.holds("a", strings.Replace(numbered(30), "line 2\n", "line 2!\n", 1))
	r.Chat("three")
	r.Told("undone your change to a (only the hunk")
	r.rewind("one", "a restore", "b remove")
	r.holds("a", numbered(30))
}

func TestCommentsFollowTheirLinesAndAreSentAsOnePrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("echo new >a", "printf 'top\nnew\n' >a"), "a", "old\n")
	r.Chat("one")
	d := r.changes("")
	for line, text := range []string{"Why drop this?", "Name it better."} {
		form := r.answer(d, contract.DialogAnswer{Item: d.Items[0].ID, Hunk: 1, Line: line + 1, Button: "comment"}).Dialog
		d = r.answer(form, contract.DialogAnswer{Button: "comment", Values: map[string]string{"text": text}}).Dialog
	}
	r.Restart()
	r.Chat("two")
	d = r.changes("")
	if got := d.Items[0].CommentsOn(1, 3); len(got) != 1 || got[0] != "Name it better." {
		t.Errorf("the comments are %+v", d.Items[0].Comments)
	}
	confirm := r.answer(d, contract.DialogAnswer{Button: "send"}).Dialog
	prompt := r.answer(confirm, contract.DialogAnswer{Button: "send"}).Prompt
	if !strings.Contains(prompt, "a:1\n> new\n\nName it better.") || !strings.Contains(prompt, "a:1 (a line that you deleted)\n> old\n\nWhy drop this?") {
		t.Errorf("the prompt is %q", prompt)
	}
	r.lists(r.changes(""), "a +2 -1")
}

func TestThePatchOutlastsTheFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("echo new >a"), "a", "old\n")
	r.Chat("one")
	if err := os.RemoveAll(r.Project); err != nil {
		t.Fatal(err)
	}
	patch := enginetest.Call(r.Rig, contract.ChangesPatch, contract.PatchParams{SessionID: r.Task})
	if !strings.HasSuffix(string(patch.Patch), "-old\n+new\n") || !strings.Contains(patch.NotRecorded, "folder is gone") {
		t.Errorf("got %s: %s", patch.NotRecorded, patch.Patch)
	}
}

func TestADiscardedWorktreeLeavesNoChanges(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("echo new >a"), "a", "old\n")
	r.Configure(contract.ConfigureParams{Workplace: contract.WorkplaceWorktree})
	r.Chat("one")
	r.lists(r.changes(""), "a +1 -1")
	r.holds("a", "old\n")
	status := enginetest.Call(r.Rig, contract.WorktreesStatus, r.By())
	enginetest.Call(r.Rig, contract.WorktreesDiscard, contract.DiscardParams{SessionID: r.Task, Digest: status.Digest})
	if work := r.Detail().Work; work != (contract.Work{}) {
		t.Errorf("the heading has %+v", work)
	}
	if text := r.changes("").Text; text != "" {
		t.Errorf("/changes says %q", text)
	}
}

func TestTheTurnThatMadeAWorktreeIsNamedByItsPrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("echo new >a"), "a", "old\n")
	r.Configure(contract.ConfigureParams{Workplace: contract.WorkplaceWorktree})
	r.Chat("one")
	if title := r.changes("1").Title; title != "Changes in turn 1: one" {
		t.Errorf("the title is %q", title)
	}
}

func TestALongListOpensAFileAtATime(t *testing.T) {
	t.Parallel()
	r := newRig(t, runs("seq 500 >a; echo >b"))
	r.Chat("one")
	list := r.changes("")
	one := r.answer(list, contract.DialogAnswer{Item: list.Items[0].ID}).Dialog
	r.lists(one, "a +500 -0 new")
	if len(list.Items[0].Diff.Hunks) != 0 || len(one.Items[0].Diff.Hunks[0].Lines) != 500 {
		t.Error("the hunks belong in the file's dialog, not in the list")
	}
}
