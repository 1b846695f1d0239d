package shell

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/berth/berth/pkg/contract"
)

// DefaultID names the shell that is used until another is configured.
const DefaultID = "windows-powershell"

func choices() []contract.Shell {
	return []contract.Shell{
		{ID: DefaultID, Label: "Windows PowerShell", Dialect: "powershell"},
		{ID: "cmd", Label: "Command Prompt", Dialect: "cmd"},
		{ID: "git-bash", Label: "Git Bash", Dialect: Posix},
	}
}

func locate(id string) (string, error) {
	switch id {
	case DefaultID:
		return exec.LookPath("powershell.exe")
	case "cmd":
		return exec.LookPath("cmd.exe")
	case "git-bash":
		// The bash.exe on PATH is usually that of WSL.
		git, err := exec.LookPath("git.exe")
		if err != nil {
			return "", err
		}
		return exec.LookPath(filepath.Join(git, "..", "..", "bin", "bash.exe"))
	}
	return "", fmt.Errorf("there is no shell %q on this system", id)
}

func (c Command) command(program string) *exec.Cmd {
	switch c.Shell {
	case DefaultID:
		// The default policy refuses every script, such as the npm.ps1 that "npm" finds first.
		// The flag counts for this process alone, and a group policy still wins over it.
		return exec.Command(program, "-NoLogo", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass",
			"-Command", "[Console]::OutputEncoding = [Text.Encoding]::UTF8; "+c.Script)
	case "cmd": // it has its own quoting
		cmd := exec.Command(program)
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `"` + program + `" /d /s /c "` + c.Script + `"`}
		return cmd
	}
	return c.bash(program)
}
