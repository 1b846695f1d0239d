//go:build unix

package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func (u *user) awaitHold(name string) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	defer cancel()
	if err := u.model.AwaitHold(ctx, name); err != nil {
		u.t.Fatal(err)
	}
}

func TestRunAndCarryOn(t *testing.T) {
	u := newUser(t).withModel(`think Hmm.` + "\n" + `text "tab\t\x1b[1m"`)
	store := u.rpc()
	u.start("run", "-c", "hi").exits(1, "no task to continue")
	first := u.command("run", "review", "this")
	first.Stdin = strings.NewReader("\uFEFF+ a line\r\n")
	if got := first.start().exits(0); got != "tab\t\x1b[1m\n" {
		t.Errorf("stdout is %q, want the reply exactly", got)
	}
	call(store, contract.SessionCreate, contract.CreateParams{ProjectPath: u.project})

	var last contract.AgentUpdate
	for line := range strings.Lines(u.start("run", "--continue", "--json", "-m", "openai/other", "more").exits(0)) {
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
	if last.Event.Type != contract.ChangeTurnEnded || u.model.Requests()[1].Model != "other" {
		t.Errorf("the last event is %+v, from model %s", last, u.model.Requests()[1].Model)
	}
	u.start("run", "--task", last.SessionID, "last").exits(0)
	u.start("run", "--task", "none", "lost").exits(1, `no task "none"`)
	store.stores("; user: review this\n\n+ a line, complete: tab\t\x1b[1m, user: more, complete: Reply 2., user: last, complete: Reply 3.")
}

func TestRunFails(t *testing.T) {
	u := newUser(t)
	store := u.rpc()
	u.start("run", "hi").exits(1, "provider")
	store.stores("")
	if tasks := call(store, contract.SessionList, contract.ListParams{}).Sessions; len(tasks) > 0 {
		t.Errorf("left behind: %v", tasks)
	}
	// The owner has no provider, so this one can only be the joiner's.
	u.withModel("text half\ncut")
	if got := u.start("run", "hi").exits(1, "berth: "); got != "half\n" {
		t.Errorf("stdout is %q", got)
	}
}

func TestRunPermissionMode(t *testing.T) {
	const write = `call Write {"path":"a.txt","content":"a"}` + "\n\ntext Done.\n\n"
	u := newUser(t).withModel(write + write)
	file := filepath.Join(u.project, "a.txt")
	u.start("run", "write").exits(0, "> Write a.txt\n  denied")
	if _, err := os.Stat(file); err == nil {
		t.Error("a denied call wrote its file")
	}
	if got := u.start("run", "--permission-mode", "accept-edits", "write").exits(0, "> Write a.txt"); got != "Done.\n" {
		t.Errorf("stdout is %q", got)
	}
	if _, err := os.Stat(file); err != nil {
		t.Error(err)
	}
}

func TestRunSaysWhatItWaitsFor(t *testing.T) {
	u := newUser(t).withModel("text one\nhold")
	p := u.command("run", "count")
	stdin, _ := p.StdinPipe()
	p.start().prints(&p.stderr, "waiting for the end of standard input")
	stdin.Close()
	p.prints(&p.stdout, "one")
	u.start("run", "-c", "too").exits(1, "busy")
	p.signal(syscall.SIGINT)
	p.exits(130)
	u.rpc().stores("user: count, aborted: one")
}

func TestRunLosesNothingToASlowReader(t *testing.T) {
	// The reply is long enough to be cut in the event that stores it.
	chunk := strings.Repeat("word,", 8000)
	u := newUser(t).withModel(strings.Repeat("text "+chunk+"\n", 10))
	store := u.rpc()
	p := u.command("run", "count")
	out, w := io.Pipe()
	p.Stdout = w
	p.start()
	if !eventually(func() bool { return strings.Contains(store.transcripts(), "complete: ") }) {
		t.Fatal("the reader held the turn up")
	}
	go func() {
		<-p.exited
		w.Close()
	}()
	got, _ := io.ReadAll(out)
	p.exits(0)
	if want := strings.Repeat(chunk, 10) + "\n"; string(got) != want {
		t.Errorf("printed %d bytes of %d", len(got), len(want))
	}
}

func TestRunStopsWhenStdoutCloses(t *testing.T) {
	u := newUser(t).withModel("text one\nhold")
	p := u.command("run", "count")
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	r.Close()
	p.Stdout = w
	p.start().exits(141)
	u.rpc().stores("user: count, aborted: one")
}

func TestRunInATaskTooLargeToReadAtOnce(t *testing.T) {
	// The reply is long enough to be cut in the event that stores it, and so must be read.
	reply := strings.Repeat("word,", 60_000)
	u := newUser(t).withModel("text " + reply)
	store := u.rpc()
	task := call(store, contract.SessionCreate, contract.CreateParams{ProjectPath: u.project}).Session.ID
	for _, id := range []string{"a", "b", "c", "d", "e"} {
		// JSON takes six bytes for each of these.
		m := contract.Message{ID: id, Role: contract.RoleAssistant, Content: "Done.", Thinking: strings.Repeat("\x01", contract.MaxFrame/6/5+1), CreatedAt: "2026-01-02T03:04:05.000Z"}
		call(store, contract.SessionAppendMessage, contract.AppendParams{SessionID: task, Message: m})
	}
	if _, err := contract.SessionGet.Call(t.Context(), store, contract.GetParams{ID: task}); contract.CodeOf(err) != contract.CodeTooLarge {
		t.Fatalf("the task is not too large: %v", err)
	}
	if got := u.start("run", "--task", task, "more").exits(0); got != reply+"\n" {
		t.Errorf("printed %d bytes of %d", len(got), len(reply))
	}
}

func TestRunSaysOnceThatItsTurnIsNotSaved(t *testing.T) {
	var stderr strings.Builder
	print := (&app{stdout: io.Discard, stderr: &stderr}).newPrinter(false).print
	for _, why := range []string{"the disk is full: 2 MiB left", "the disk is full: 1 MiB left", ""} {
		_ = print(contract.AgentUpdate{Event: contract.Change{Type: contract.ChangeActivity, Activity: &contract.Activity{Unsaved: why}}})
	}
	if want := "the turn is not being saved: the disk is full: 2 MiB left\n"; stderr.String() != want {
		t.Errorf("stderr is %q", &stderr)
	}
}
