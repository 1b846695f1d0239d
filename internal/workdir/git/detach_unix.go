//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach keeps git and its hooks from the terminal, so that none can prompt there. When the context
// ends they get SIGTERM, on which git removes its lock files.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
