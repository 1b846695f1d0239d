package storage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// needsRecovery reports whether a crash has left files that Badger must change in order to open.
func (s *survey) needsRecovery() bool { return len(s.logs) > 0 || len(s.useless) > 0 }

// mirror makes a temporary folder that Badger can open for reading, though the store itself
// needs a recovery that cannot be written. It has a copy of what is whole in each write-ahead
// log, and links to the other files. The caller removes it.
func (s *survey) mirror() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "berth-read"); err != nil {
		return "", errNoMirror(err)
	}
	for name := range s.sizes {
		from, to := filepath.Join(s.dir, name), filepath.Join(dir, name)
		if log, isLog := s.logs[name]; isLog && log.end > 0 {
			err = copyStart(from, to, log.end)
		} else if !isLog && !slices.Contains(s.useless, name) {
			err = os.Symlink(from, to)
		}
		if err != nil {
			return "", errors.Join(errNoMirror(err), os.RemoveAll(dir))
		}
	}
	return dir, nil
}

func errNoMirror(cause error) error {
	return fmt.Errorf("it was not closed and cannot be written to, so reading it takes room elsewhere (%w); "+
		"nothing is lost: set TMPDIR to a folder on a disk with %d MiB free", cause, 3*memTableSize>>20)
}

func copyStart(from, to string, size int64) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(out, in, size)
	return errors.Join(err, out.Close())
}
