package supervisor

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// endWithParent covers the renderer that has no stream yet, or ignores its end, when the
// host is killed. SIGTERM leaves it time to put the terminal back.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}

// killTree kills a process and its descendants. They share the host's process group, for
// the terminal's sake, so that cannot be used.
func killTree(p *os.Process) {
	defer func() { _ = p.Kill() }() // it fails only if the process has gone
	if p.Signal(syscall.SIGSTOP) != nil {
		return
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.Pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(field); err == nil {
				child, _ := os.FindProcess(pid) // it never fails on Unix
				killTree(child)
			}
		}
	}
}
