package tty

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

const defaultEditor = "notepad"

// Run runs the editor through cmd.exe, which has its own quoting.
func (e *Editor) Run() error {
	cmd := exec.CommandContext(e.ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + e.Command + ` "` + e.path + `""`}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = e.in, e.out, e.out
	return cmd.Run()
}

// BracketPastes returns the console as it is, because Bubble Tea reads its events and not its bytes.
func BracketPastes(terminal *os.File) io.Reader { return terminal }

func fileOf(r io.Reader) *os.File {
	file, _ := r.(*os.File)
	return file
}
