package builtin

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/pkg/contract"
)

// untilGo is a command that runs until the test lets it go.
const untilGo = `until test -f go; do sleep 0.01; done`

func jobRig(t *testing.T) (*toolstest.Rig, *Source) {
	r := newRig(t, "auto")
	return r, r.Runner.Sources[0].(*Source)
}

func bash(command, more string) string { return fmt.Sprintf(`{"command":%q%s}`, command, more) }

func wantNews(r *toolstest.Rig, s *Source, want string) {
	r.Helper()
	var got string
	for _, outcome := range s.News(r.Task()) {
		got += outcome.Text
	}
	if !strings.HasPrefix(got, want) || want == "" && got != "" {
		r.Errorf("the news is %q, want %q", got, want)
	}
}

func TestACommandRunsInTheFolderThatItNames(t *testing.T) {
	r := newRig(t, "ask")
	r.Put("f", "top")
	r.Put("it's here/f", "below")
	r.Want(r.Run("Bash", bash("true; cat f # no approval", `,"workdir":"it's here"`)), done, "below")
	r.Want(r.Run("Bash", bash("cat f", fmt.Sprintf(`,"cwd":%q`, r.Project))), done, "top")
	r.Want(r.Run("Bash", `{"command":["bash","-lc","cat f"],"workdir":"it's here"}`), done, "below")
	r.Want(r.Run("Bash", `{"command":["cat","f"]}`), failed, "must be a string")
	r.Want(r.Run("Bash", bash("true; cat f", `,"cwd":"absent"`)), failed, "!top")

	request, ended := r.Ask("Bash", bash("ls", `,"cwd":".."`))
	r.Answer(request, contract.Deny)
	if ended(); !strings.HasPrefix(request.Command, "cd /") {
		t.Errorf("the user was asked about %q", request.Command)
	}
}

func TestLongOutputKeepsBothEndsInOrder(t *testing.T) {
	r, _ := jobRig(t)
	row := r.Run("Bash", bash(`echo a; echo b >&2; seq 20000; echo FAIL >&2; exit 1`, ""))
	r.Want(row, failed, "a\nb\n1\n2\n", "!\n10000\n", "20000\nFAIL\n", "Exit code 1")
	text := tools.ModelText(row)
	if n := utf8.RuneCountInString(text); n > 30_000 || !strings.HasSuffix(row.Card().Output, "FAIL\n") {
		t.Errorf("the model reads %d characters, or the card lacks the end", n)
	}
	cut := regexp.MustCompile(`(\d+)\n\[… lines (\d+) to (\d+) are left out; the whole output is in (.*) …\]\n(\d+)`).FindStringSubmatch(text)
	r.Want(r.Run("Grep", fmt.Sprintf(`{"pattern":"^(a|10000|FAIL|%s|%s)$","path":%q}`, cut[1], cut[5], cut[4])), done, ":1:a", ":10002:10000", ":20003:FAIL")
	var before, first, last, after int
	if _, _ = fmt.Sscan(strings.Join([]string{cut[1], cut[2], cut[3], cut[5]}, " "), &before, &first, &last, &after); first != before+3 || last != after+1 {
		t.Errorf("the wrong lines are named: %q", cut[0])
	}
	r.Want(r.Run("Read", fmt.Sprintf(`{"path":%q,"offset":20003}`, cut[4])), done, "FAIL")
	r.Want(r.Run("Bash", bash(`yes € | head -c 90000 | tr -d '\n'`, "")), done, "€€€", "!\ufffd€", "!€\ufffd\n[")
}

func TestALongCommandBecomesAJob(t *testing.T) {
	r, s := jobRig(t)
	r.Want(r.Run("Bash", bash(untilGo+"; echo built; exit 2", `,"timeoutMs":1000`)), done, "Job 1 (", "is still running")
	r.Want(r.Run("Job", `{}`), done, "1: until", "[running]")
	r.Put("go", "")
	r.Want(r.Run("Job", `{"id":"1","action":"wait"}`), failed, "built\n", "has ended. Exit code 2")
	r.Want(r.Run("Job", `{"id":1}`), failed, "!built\n", "no new output")
	r.Want(r.Run("Job", `{"id":2}`), failed, "no job 2")
	wantNews(r, s, "")
}

func TestWhatACommandLeavesRunningIsAJob(t *testing.T) {
	r, _ := jobRig(t)
	row := r.Run("Bash", bash(`env -i setsid sleep 600 >/dev/null 2>&1 & echo $!`, ""))
	r.Want(row, done, "processes that it started still run", "Exit code 0")
	proc := "/proc/" + strings.TrimSpace(row.Card().Output)
	_, err := os.Stat(proc)
	r.OK(err)
	r.Want(r.Run("Job", `{"id":1,"action":"stop"}`), done, "stopped by you")
	if _, err := os.Stat(proc); err == nil {
		t.Error("the daemon outlived its job")
	}
}

func TestTheModelHearsOfAnEndOnce(t *testing.T) {
	r, s := jobRig(t)
	for range 3 {
		r.Want(r.Run("Bash", bash(untilGo, `,"run_in_background":true`)), done, "Started job")
	}
	wantNews(r, s, "")
	outcome, err := s.Jobs.Command().Run(t.Context(), commands.Call{
		CommandScope: contract.CommandScope{SessionID: r.ID}, DialogAnswer: contract.DialogAnswer{Item: "2", Button: "stop"},
	})
	if items := outcome.Dialog.Items; err != nil || len(items) != 3 || items[0].Since == 0 || !strings.HasPrefix(items[2].State, "stopped") {
		t.Errorf("/jobs shows %+v: %v", items, err)
	}
	wantNews(r, s, "Job 2 ("+untilGo+") was stopped by the user.")
	wantNews(r, s, "")

	r.OK(s.Jobs.Close())
	restarted := sourceOn(r)
	r.Runner.Sources[0] = restarted
	wantNews(r, restarted, "Job 1 ("+untilGo+") was stopped by Berth")
	wantNews(r, restarted, "")
	r.Want(r.Run("Bash", bash("true", `,"run_in_background":true`)), done, "Started job 4")
}

func TestWaitingCommandsStarveNoOtherTask(t *testing.T) {
	r, _ := jobRig(t)
	first := r.ID
	for range 16 {
		r.Want(r.Run("Bash", bash("sleep 600", `,"run_in_background":true`)), done)
	}
	r.Want(r.Run("Bash", bash("true", `,"run_in_background":true`)), failed, "has 16 jobs running")
	r.Want(r.Run("Bash", bash("echo still", "")), done, "still")
	r.NewTask(r.Project)
	r.Want(r.Run("Job", `{"id":1,"action":"stop"}`), failed, "no job 1")
	r.Want(r.Run("Bash", bash("true", `,"run_in_background":true`)), done, "Started job 1")
	r.ID = first
	r.Want(r.Run("Job", `{"id":1}`), done, "still running")
}

func TestNoCommandWaitsForAPerson(t *testing.T) {
	r, _ := jobRig(t)
	r.Put("../home/.profile", "export EDITOR='sleep 600;' GIT_EDITOR='sleep 600;' GIT_ASKPASS=$HOME/ask PAGER='sleep 600'")
	r.Put("../home/.gitconfig", "[user]\nname=a\nemail=a@example.com\n[sequence]\neditor=sleep 600 #")
	r.Want(r.Run("Bash", bash("git init -q && git commit --allow-empty", "")), failed, "empty commit message")
	r.Want(r.Run("Bash", bash("git commit -qm one --allow-empty && git rebase -i --root && git -p log && cat && $EDITOR f", "")), done, "one")
	r.Want(r.Run("Bash", bash(`printf 'protocol=https\nhost=localhost\n' | git credential fill`, "")), failed, "prompts disabled", "!/ask")
}

func TestAFullScreenProgramIsNotWaitedFor(t *testing.T) {
	r, _ := jobRig(t)
	row := r.Run("Bash", bash(`printf '~\033[24;1H"f" 1L\033[1;1H'; `+untilGo, ""))
	if r.Want(row, done, "Job 1 (", "waits for keys"); !strings.Contains(row.Card().Summary, "wants a terminal") {
		t.Errorf("the card says %q", row.Card().Summary)
	}
	r.Want(r.Run("Job", `{"id":1,"action":"stop"}`), done, "was stopped", "!waits for keys")
}
