package proctree

import (
	"bytes"
	"crypto/rand"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

// A family is a tree as its guard sees it. macOS gives orphans to launchd, so they are known by
// the leader's session, or by a mark in their environment. One that has shed both is lost.
type family struct {
	leader int
	mark   string
}

// claim is called before the leader starts, and returns the leader's environment.
func (f *family) claim(env []string) []string {
	f.mark = "BERTH_TREE_" + rand.Text() + "=1"
	return append(env, f.mark)
}

// processes returns the children of every process, and the processes that are known to be the tree's.
func (f *family) processes() (children map[int][]int, orphans []int) {
	children = map[int][]int{}
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, row := range rows {
		pid, parent := int(row.Proc.P_pid), int(row.Eproc.Ppid)
		children[parent] = append(children[parent], pid)
		if parent != 1 {
			continue
		}
		session, _ := unix.Getsid(pid)
		if env, _ := unix.SysctlRaw("kern.procargs2", pid); session == f.leader || bytes.Contains(env, []byte(f.mark)) {
			orphans = append(orphans, pid)
		}
	}
	return children, orphans
}

// awaitOrphans returns when the last orphan has ended.
func (f *family) awaitOrphans() {
	for len(f.members()) > 0 {
		<-time.After(500 * time.Millisecond)
	}
}
