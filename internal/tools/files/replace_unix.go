//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// inherit gives a file the owner and the whole mode of the one that it replaces.
func inherit(dir *os.Root, name string, old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = dir.Lchown(name, int(owner.Uid), int(owner.Gid)) // only root may give a file away
	_ = dir.Chmod(name, old.Mode())                      // for the bits that the umask or a write clears
}

// linked reports whether a file has other hard links.
func linked(_ *os.Root, _ string, info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}
