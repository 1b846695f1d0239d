//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestRunWithRules(t *testing.T) {
	const turn = `call Bash {"command":"touch a"}` + "\n" + `call Bash {"command":"touch secret"}` + "\n" + `call Bash {"command":"mkdir b"}` + "\n" +
		`call Read {"path":"missing"}` + "\n" + `call Bash {"command":"ls nowhere"}` + "\n\ntext Done.\n\n"
	u := newUser(t).withModel(turn + turn + "text Nothing.")
	store := u.rpc()
	u.start("run", "--allow", "touch *", "--deny", "touch secret", "go").exits(0,
		`denied: the user's rule "touch secret"`, "--allow 'mkdir *'", "failed: ", "  | ls: ")
	if entries, _ := os.ReadDir(u.project); len(entries) != 1 || entries[0].Name() != "a" {
		t.Errorf("the project has %v", entries)
	}
	// The rules ended with their turn.
	u.start("run", "-c", "--strict", "--json", "again").exits(1, "> Bash touch a\n  denied", "3 calls were denied")
	u.start("run", "--strict", "fine").exits(0)
	u.start("run", "--allow", "a; b", "x").exits(2, "is no rule")
	if inbox := call(store, contract.NotificationList, contract.NotificationQuery{}).Notifications; len(inbox) > 0 {
		t.Errorf("the inbox has %v", inbox)
	}
}

func TestRunWithLimits(t *testing.T) {
	const step = `call Glob {"pattern":"*"}` + "\n\n"
	u := newUser(t).withModel(step + "text Done.\n\n" + step + step + "hold")
	u.start("run", "--max-steps", "2", "enough").exits(0)
	u.start("run", "--max-steps", "2", "too few").exits(1, "limit of 2 steps", "--task")
	if n := len(u.model.Requests()); n != 4 {
		t.Errorf("the model was asked %d times", n)
	}
	u.start("run", "--timeout", "0.5", "endless").exits(1, "--timeout of 500ms")
	u.start("run", "--timeout", "soon", "x").exits(2, "such as 90s")
	u.start("run", "--max-steps", "0", "x").exits(2, "from 1 up")
}

func TestRunWithChoicesAndFiles(t *testing.T) {
	u := newUser(t).withModel(`call SubmitPlan {"title":"T","question":"Go?","markdown":"1. Do it"}`)
	store := u.rpc()
	if err := os.WriteFile(filepath.Join(u.project, "notes.txt"), []byte("remember the milk"), 0o600); err != nil {
		t.Fatal(err)
	}
	u.start("run", "--attach", "nothing.txt", "x").exits(1, "nothing.txt")
	u.start("run", "--mode", "chat", "x").exits(2, "agent, plan, goal")
	if out := u.start("run", "--mode", "Plan", "--thinking", "high", "--attach", "notes.txt", "plan it").exits(0, "a plan awaits"); out != "1. Do it\n" {
		t.Errorf("stdout is %q, want the plan", out)
	}
	tasks := call(store, contract.SessionList, contract.ListParams{}).Sessions
	if len(tasks) != 1 || tasks[0].Mode != contract.ModePlan || tasks[0].ThinkingLevel != "high" || !strings.Contains(string(u.model.Requests()[0].Body), "remember the milk") {
		t.Errorf("the tasks are %+v, or the file was not sent", tasks)
	}
}

func TestTheStartOfAnID(t *testing.T) {
	u := newUser(t).withModel("")
	store := u.rpc()
	for _, id := range []string{"ab", "abc1", "abd1"} {
		call(store, contract.SessionCreate, contract.CreateParams{ID: id, Title: "Task " + id, ProjectPath: u.project})
	}
	call(store, contract.SessionUpdate, contract.UpdateParams{ID: "abd1", Archived: new(true)})
	u.start("run", "--task", "abc", "hi").exits(0)
	u.start("run", "--task", "a", "hi").exits(1, "3 tasks start with", "Task abd1")
	for start, want := range map[string]string{"ab": "Task ab\n", "abc": "Reply 1.", "abd": "Task abd1"} {
		if out := u.start("export", start).exits(0); !strings.Contains(out, want) {
			t.Errorf("export %s: %q", start, out)
		}
	}
}

func TestAnEmptyIDNamesNoTask(t *testing.T) {
	u := newUser(t)
	call(u.rpc(), contract.SessionCreate, contract.CreateParams{ProjectPath: u.project})
	for _, command := range []string{"merge", "diff", "export"} {
		u.start(command, "").exits(2, "id is empty")
	}
}

func TestContinueGivesACommandItsTask(t *testing.T) {
	u := newUser(t).withModel("")
	u.start("run", "hi").exits(0)
	u.start("run", "--continue", "/usage").exits(1, "needs a window") // and not a task
}
