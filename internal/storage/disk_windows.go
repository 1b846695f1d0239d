package storage

import (
	"io/fs"
	"math"

	"golang.org/x/sys/windows"
)

// freeSpace returns the bytes left on dir's disk. A disk that cannot say is not held to be full.
func freeSpace(dir string) int64 {
	var free uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil || windows.GetDiskFreeSpaceEx(path, &free, nil, nil) != nil {
		return math.MaxInt64
	}
	return int64(free)
}

// isReadOnly is always false: Badger cannot open a store for reading only on Windows.
func isReadOnly(string) bool { return false }

func allocated(info fs.FileInfo) int64 { return info.Size() }

// syncFolder does nothing: Windows has no such call.
func syncFolder(string) error { return nil }
