package shell

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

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

func command(id, program, script string, env []string) *exec.Cmd {
	attr := &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED}
	var cmd *exec.Cmd
	switch id {
	case DefaultID:
		cmd = exec.Command(program, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command",
			"[Console]::OutputEncoding = [Text.Encoding]::UTF8; "+script)
	case "cmd":
		cmd = exec.Command(program)
		attr.CmdLine = `"` + program + `" /d /s /c "` + script + `"` // cmd.exe has its own quoting
	default:
		cmd = bash(program, script, env)
	}
	cmd.Env, cmd.SysProcAttr = env, attr
	return cmd
}

// A tree is a job object. The system ends its processes when its handle is closed, which
// the host's death does too.
type tree struct{ job windows.Handle }

// start starts cmd suspended, so that it is in the job before it can have children.
func start(cmd *exec.Cmd) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.close()
		return nil, err
	}
	if err := t.adopt(cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *tree) adopt(pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (t *tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

func (t *tree) close() { _ = windows.CloseHandle(t.job) }
