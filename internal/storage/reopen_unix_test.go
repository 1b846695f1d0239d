//go:build unix

package storage

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestOpenOutwaitsAChildThatStillHasBadgersLock(t *testing.T) {
	dir := t.TempDir()
	reopen := func() {
		t.Helper()
		s, err := Open(dir, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
	reopen()
	inherited, err := os.Open(filepath.Join(dir, storeFolder))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Flock(int(inherited.Fd()), syscall.LOCK_EX); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { inherited.Close() })
	reopen()
}
