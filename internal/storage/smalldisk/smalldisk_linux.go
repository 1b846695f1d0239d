package smalldisk

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/testscripts"
)

const dirEnv = "BERTH_TEST_DISK"

// A Disk is a file system that only this test and its children see.
type Disk struct {
	Dir string
	t   *testing.T
}

// New mounts a disk. That needs a private namespace, so the test is run again in one: in the
// first run New returns nil when the second has passed, and the test must then return.
func New(t *testing.T, megabytes int) *Disk {
	if dir := os.Getenv(dirEnv); dir != "" {
		if err := syscall.Mount("none", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
			testscripts.Skip(t, fmt.Sprint("cannot mount a small disk: ", err))
		}
		return &Disk{dir, t}
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), dirEnv+"="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.Process == nil || strings.Contains(string(out), "--- SKIP"):
		testscripts.Skip(t, fmt.Sprintf("this system gives no private mounts: %v\n%s", err, out))
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	}
	return nil
}

func (d *Disk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// Fill takes all the room that is left, as another program would.
func (d *Disk) Fill() {
	f, err := os.OpenFile(filepath.Join(d.Dir, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	d.check(err)
	defer f.Close()
	for zeros := make([]byte, 1<<20); err == nil; {
		_, err = f.Write(zeros)
	}
}

// Free gives back what Fill took.
func (d *Disk) Free() { d.check(os.Remove(filepath.Join(d.Dir, "filler"))) }

// Freeze makes the disk read-only. No file on it may be open for writing.
func (d *Disk) Freeze() {
	d.check(syscall.Mount("", d.Dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
}

// Thaw makes the disk writable again.
func (d *Disk) Thaw() { d.check(syscall.Mount("", d.Dir, "", syscall.MS_REMOUNT, "")) }
