// Package pin holds on to a file or folder, so that a program can tell when its path has
// come to name something else.
package pin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// A Pin is an open file or folder. While it is open, nothing else can take its identity.
type Pin struct {
	file *os.File
	info fs.FileInfo
}

// Open pins what path names now.
func Open(path string) (*Pin, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Pin{file, info}, nil
}

// Displaced reports whether what was pinned has been removed, moved or replaced. It is false
// for a nil Pin.
func (p *Pin) Displaced() bool {
	if p == nil {
		return false
	}
	now, err := os.Stat(p.file.Name())
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	return !os.SameFile(now, p.info)
}

// Path returns a path for use while the Pin is open. On Linux it leads to what was pinned,
// wherever that is moved. Elsewhere it is the path that was given to [Open].
func (p *Pin) Path() string {
	if runtime.GOOS == "linux" {
		path := fmt.Sprintf("/proc/self/fd/%d", p.file.Fd())
		if info, err := os.Stat(path); err == nil && os.SameFile(info, p.info) {
			return path
		}
	}
	return p.file.Name()
}

// Close releases the Pin, which may be nil.
func (p *Pin) Close() {
	if p != nil {
		_ = p.file.Close() // nothing was written
	}
}
