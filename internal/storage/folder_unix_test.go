//go:build unix

package storage

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

func TestTheStoreReopensWhileCommandsStart(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	var starters sync.WaitGroup
	t.Cleanup(starters.Wait)
	for range 2 {
		starters.Go(func() {
			for t.Context().Err() == nil {
				_ = exec.Command("true").Run() // only its start matters
			}
		})
	}
	for range 20 {
		s = reopen(t, s)
	}
}

func TestAStoreInUseIsRefusedThoughItsLockFileIsGone(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir(), Options{})
	check(t, os.Remove(filepath.Join(s.Dir(), lockFile)))
	if _, err := Open(s.Dir(), Options{}); !errors.Is(err, ErrLocked) {
		t.Fatalf("a second Open: %v", err)
	}
	check(t, create(s, "a"))
	equal(t, "the task", reopen(t, s).View(func(tx *Tx) error { _, err := tx.head("a"); return err }), nil)
}
