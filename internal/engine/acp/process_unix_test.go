//go:build unix

package acp_test

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

func (r rig) pid() int {
	pid, err := strconv.Atoi(r.reply("/pid"))
	if err != nil {
		r.Fatal(err)
	}
	return pid
}

func (r rig) awaitExit(pid int) {
	r.Helper()
	for syscall.Kill(pid, 0) == nil {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-r.Ctx.Done():
			r.Fatal("the agent lives on")
		}
	}
}

func TestProcessesEnd(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	first := r.pid()
	if r.pid() != first {
		t.Error("the second turn had another process")
	}
	r.Restart()
	if syscall.Kill(first, 0) == nil {
		t.Error("the agent outlived the host")
	}

	r.setUp("idle_timeout = 1")
	r.Chat("apples")
	r.awaitExit(r.pid())
	r.setUp()
	r.Chat("pears")
	r.toldOnce("apples")

	last := r.pid()
	enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.Task})
	r.awaitExit(last)
}

func TestAStoppedCallDoesNotShowWhatTheAgentMakesOfIt(t *testing.T) {
	t.Parallel()
	r := start(t, `call Bash {"command":"exec sleep 600"}`, "modeless")
	r.Send("go")
	r.Await(func(c contract.Change) bool { return c.Message != nil && c.Message.Card().Kind == contract.CardCommand })
	r.Stop()
	r.cards("command|exec sleep 600|aborted|stopped|the call was stopped")
}

func TestAKilledHostTakesItsAgentAlongAndLosesNothing(t *testing.T) {
	t.Parallel()
	berth := testscripts.Berth(t)
	r := start(t, "text Looking.\n"+`call Bash {"command":"echo $PPID > pid"}`+"\n\nhold")
	r.Host.Close()
	cmd := exec.Command(berth, "run", "--data-dir", r.Data, "--task", r.Task, "apples")
	cmd.Env, cmd.Dir = append(r.Env, "BERTH_CONFIG="+r.ConfigFile), r.Project
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	held := r.Model.AwaitHold(r.Ctx, "")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	pid, err := strconv.Atoi(strings.TrimSpace(r.File("pid")))
	if held != nil || err != nil {
		t.Fatal(held, err)
	}
	r.awaitExit(pid)

	r.Restart()
	r.Chat("pears")
	r.toldOnce("apples", "Looking.", "pears")
	r.notices()
	r.has(r.Detail().Messages[1].Content, "Looking.")
}
