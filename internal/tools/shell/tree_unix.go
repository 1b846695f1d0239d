//go:build unix

package shell

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"

	"github.com/berth/berth/pkg/contract"
)

// DefaultID names the shell that is used until another is configured.
const DefaultID = "bash"

func choices() []contract.Shell {
	return []contract.Shell{{ID: DefaultID, Label: "Bash", Dialect: Posix}}
}

func locate(id string) (string, error) {
	if id != DefaultID {
		return "", fmt.Errorf("there is no shell %q on this system", id)
	}
	if path, err := exec.LookPath("bash"); err == nil {
		return path, nil
	}
	return exec.LookPath("/bin/bash")
}

func command(_, program, script string, env []string) *exec.Cmd {
	cmd := bash(program, script, env)
	for _, entry := range env {
		if strings.HasPrefix(entry, "PATH=") {
			cmd.Env = append(cmd.Env, "BERTH_"+entry)
		}
	}
	return cmd
}

// guardScript reads a process group's id, and waits for the end of its input, which only
// the host's death brings. It then kills the group and, where there is a /proc, every
// process with the mark $1.
const guardScript = `read group; read _
kill -s KILL -- "-$group"
for pass in 1 2 3; do
	for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do
		file=${file#/proc/}; kill -s KILL "${file%/environ}"
	done
done`

// A tree is a shell and all that it started.
type tree struct {
	leader int
	// mark is an entry of the environment, by which an orphan is known.
	mark  string
	guard *exec.Cmd
	// lifeline is the guard's input.
	lifeline io.WriteCloser
}

// start starts cmd in a session of its own, where it cannot open the user's terminal.
func start(cmd *exec.Cmd) (*tree, error) {
	t := &tree{mark: "BERTH_COMMAND_" + rand.Text() + "=1"}
	t.guard = exec.Command("/bin/sh", "-c", guardScript, "berth-guard", t.mark)
	t.guard.Env, t.guard.Dir = WithoutKeys(t.guard.Environ()), "/"
	t.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	if t.lifeline, err = t.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := t.guard.Start(); err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, t.mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.dismissGuard()
		return nil, err
	}
	t.leader = cmd.Process.Pid
	fmt.Fprintln(t.lifeline, t.leader)
	return t, nil
}

// A process is a row of the system's process table.
type process struct {
	pid, parent int
	// member says that it is in the tree's session, or carries its mark.
	member bool
}

// kill ends every process of the tree. Each is frozen first, so that none can fork, or
// orphan its children, while the others are being found.
func (t *tree) kill() {
	_ = syscall.Kill(-t.leader, syscall.SIGSTOP)
	frozen := map[int]bool{t.leader: true}
	for pass, grew := 0, true; grew && pass < 100; pass++ {
		grew = false
		for _, p := range t.processes() {
			if !frozen[p.pid] && (p.member || frozen[p.parent]) {
				_ = syscall.Kill(p.pid, syscall.SIGSTOP)
				frozen[p.pid], grew = true, true
			}
		}
	}
	for pid := range frozen {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// close ends the shell's background jobs. A daemon that left the group lives on.
func (t *tree) close() {
	_ = syscall.Kill(-t.leader, syscall.SIGKILL)
	t.dismissGuard()
}

func (t *tree) dismissGuard() {
	_ = t.guard.Process.Kill()
	_ = t.guard.Wait()
}
