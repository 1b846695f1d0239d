//go:build unix

package storage

import (
	"math"

	"golang.org/x/sys/unix"
)

// freeSpace returns the bytes left on dir's disk. A disk that cannot say is not held to be full.
func freeSpace(dir string) int64 {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil || stat.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(stat.Bavail) * int64(stat.Bsize) //nolint:unconvert // the types differ between systems
}
