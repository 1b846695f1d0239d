//go:build unix

package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

// rendererPid waits for the test renderer's notice, and reads its pid from the last one.
func (p *process) rendererPid(notice string) (pid int) {
	p.t.Helper()
	p.prints(&p.stdout, notice)
	text := p.stdout.String()
	if _, err := fmt.Sscanf(text[strings.LastIndex(text, "pid="):], "pid=%d.", &pid); err != nil {
		p.t.Fatal(err)
	}
	return pid
}

// gone counts a zombie as gone, because not every container reaps orphans.
func gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

// startOnTerminal starts p on a terminal of its own, all of which shows in p.stdout.
func (p *process) startOnTerminal() (keyboard, tty *os.File) {
	keyboard, tty, err := pty.Open()
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		keyboard.Close()
		tty.Close()
	})
	p.Stdin, p.Stdout, p.Stderr = tty, tty, tty
	p.SysProcAttr.Setctty = true
	go func() { _, _ = io.Copy(&p.stdout, keyboard) }()
	p.start()
	return keyboard, tty
}

func TestOpenOwnsOrJoins(t *testing.T) {
	u := newUser(t).withModel("")
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(u.project, link); err != nil {
		t.Fatal(err)
	}
	owner := u.start(link+"/", "-r", u.self(), "-m", " OpenAI/org/model")
	first := owner.rendererPid(fmt.Sprintf("␛[31mgroup=%s model=openai/org/model secrets=UNAUTHORIZED", contract.GroupOf(u.project)))
	joiner := u.start("--temporary", "-r", u.self())
	second := joiner.rendererPid("group= model= secrets=UNAUTHORIZED")

	owner.kill()
	if !eventually(func() bool { return gone(first) }) {
		t.Error("the renderer outlived its host")
	}
	u.start("-r", u.self(), "-m", "nobody/model").exits(1, `no provider "nobody"; these are set up: openai`)
	joiner.signal(syscall.SIGTERM)
	if out := joiner.exits(0); strings.Count(out, "pid=") != 1 || !gone(second) {
		t.Errorf("the joiner's renderer was restarted, or left behind:\n%s", out)
	}
}

func TestCrashRestoresTheTerminalAndKeepsTheTurn(t *testing.T) {
	u := newUser(t).withModel("text one\nhold\ntext \" two\"")
	p := u.command("-r", u.self(), "-o", "raw=1", "-o", "prompt=count")
	keyboard, tty := p.startOnTerminal()
	pid := p.rendererPid("restarted=false")
	u.awaitHold("")
	raw, _ := term.GetState(int(tty.Fd()))
	_ = syscall.Kill(pid, syscall.SIGKILL)
	p.prints(&p.stdout, "restarted=true")
	p.prints(&p.stdout, "\x1b[?25h\x1b[?1049l")
	if cooked, err := term.GetState(int(tty.Fd())); err != nil || *cooked == *raw {
		t.Errorf("the terminal is still raw (%v)", err)
	}

	fmt.Fprint(keyboard, "\x03")
	p.prints(&p.stdout, "  count\r\nWait for them, or stop them?")
	fmt.Fprint(keyboard, "\n")
	p.prints(&p.stdout, "waiting")
	u.model.Release("")
	p.exits(0)
	u.rpc().stores("user: count, complete: one two")
}

func TestQuitCanStopAnotherWindowsTurn(t *testing.T) {
	u := newUser(t).withModel("text one\nhold")
	p := u.command("-r", u.self())
	keyboard, _ := p.startOnTerminal()
	p.rendererPid("pid=")
	run := u.start("run", "count")
	run.prints(&run.stdout, "one")

	fmt.Fprint(keyboard, "\x03")
	p.prints(&p.stdout, fmt.Sprintf("count, from berth run (pid %d)", run.Process.Pid))
	fmt.Fprint(keyboard, "what\n S \n")
	p.exits(0)
	run.exits(1, "stopped")
	u.rpc().stores("user: count, aborted: one")
}

func TestSuspend(t *testing.T) {
	u := newUser(t)
	bash, err := exec.LookPath("bash")
	if err != nil {
		testscripts.Skip(t, err.Error())
	}
	shell := u.command()
	shell.Path, shell.Args = bash, []string{"bash", "--norc", "-i"}
	keyboard, _ := shell.startOnTerminal()
	fmt.Fprintf(keyboard, "'%s' -r '%[1]s'\n", u.self())
	renderer := shell.rendererPid("pid=")
	if group, err := syscall.Getpgid(renderer); err == nil {
		t.Cleanup(func() { _ = syscall.Kill(-group, syscall.SIGKILL) })
	}

	joiner := u.rpc()
	fmt.Fprint(keyboard, "\x1a")
	shell.prints(&shell.stdout, fmt.Sprintf("not suspended: that would freeze berth rpc (pid %d)", joiner.Process.Pid))
	call(joiner, contract.AppHealth, contract.None{})
	joiner.Close()
	joiner.exits(0)
	if !eventually(func() bool {
		fmt.Fprint(keyboard, "\x1a")
		return strings.Contains(shell.stdout.String(), "Stopped")
	}) {
		t.Errorf("berth was never suspended:\n%s", &shell.stdout)
	}
}
