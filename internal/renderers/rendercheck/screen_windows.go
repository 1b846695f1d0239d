package rendercheck

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/windows"
)

// A screen is a console with no window.
type screen struct{}

func openScreen() (*screen, error) { return &screen{}, nil }

func (*screen) attach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

func (*screen) close() {}

// withoutBrowser returns env with BROWSER naming a program that does nothing, which it writes in dir.
func withoutBrowser(env []string, dir string) ([]string, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	browser := filepath.Join(dir, "open.bat")
	return slices.Concat(env, []string{"BROWSER=" + browser}), os.WriteFile(browser, []byte("@exit 0\r\n"), 0o700)
}
