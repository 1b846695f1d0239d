package proctree

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// executable names this program, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// A family is a tree as its guard sees it. The guard adopts every orphan, so the tree is
// exactly its descendants, whatever their sessions and environments.
type family struct{ leader int }

// claim is called before the leader starts, and returns the leader's environment.
func (*family) claim(env []string) []string {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // in every kernel that Go runs on
	return append([]string{}, env...)                       // nil would mean the guard's own
}

// processes returns the children of every process.
func (*family) processes() (children map[int][]int, orphans []int) {
	children = map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the program's name, which is in brackets and may hold anything.
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children, nil
}

// awaitOrphans returns at once, because a guard with no children has no descendants.
func (*family) awaitOrphans() {}
