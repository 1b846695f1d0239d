//go:build interop

package interop

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const offlineVariable = "BERTH_INTEROP_OFFLINE"

// offline runs a test again in a network namespace that has only loopback, with none of the
// user's keys in its environment. It returns true in that second run, and false once the first
// has its outcome. Install what the test needs before calling it.
func offline(t *testing.T) bool {
	t.Helper()
	if os.Getenv(offlineVariable) != "" {
		if err := raiseLoopback(); err != nil {
			t.Fatal("raising the loopback interface:", err)
		}
		return true
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = []string{offlineVariable + "=1", "HOME=" + t.TempDir(), "XDG_CACHE_HOME=" + cache}
	for _, name := range []string{"PATH", "BERTH_INTEROP_CACHE", "BERTH_CHROMIUM", picturesVariable} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("in a network namespace: %v\n%s", err, output)
	}
	return false
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	request, fault := unix.NewIfreq("lo")
	if err := cmp.Or(err, fault); err != nil {
		return err
	}
	defer unix.Close(socket)
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
