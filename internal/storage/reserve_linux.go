package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserve sets disk space aside in a file, without writing it.
func reserve(path string, size int64) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.Fallocate(int(f.Fd()), 0, 0, size)
}
