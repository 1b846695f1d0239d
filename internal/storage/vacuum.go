package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// VacuumOptions adjust [Vacuum].
type VacuumOptions struct {
	Options
	Progress Progress
	// DiscardDamaged lets the vacuum go on when some records cannot be read, which are
	// then gone for good. Without it, the error wraps [ErrDamaged] and nothing changes.
	DiscardDamaged bool
}

// Vacuum rewrites the store in the data folder dir with only what is in use, and removes
// the search index. Deleted text and blobs that nothing refers to are then in no file.
// It needs room for the copy, and returns [ErrLocked] if the store is open. If it is
// killed, the next [Open] finds either the old store or the new one, whole.
func Vacuum(ctx context.Context, dir string, opts VacuumOptions) (copied Copied, err error) {
	s, err := Open(dir, opts.Options)
	if err != nil {
		return copied, err
	}
	defer s.Close()
	err = s.buildNext(func(sink func(write) error) error {
		return s.View(func(tx *Tx) error {
			switch copied, err = tx.copyLive(ctx, opts.Progress, sink); {
			case tx.brokenTables > 0: // there is no telling how much would be lost
				return errors.New(brokenTableAdvice)
			case err == nil && copied.Damaged > 0 && !opts.DiscardDamaged:
				return fmt.Errorf("a vacuum would discard %d unreadable records for good: %w", copied.Damaged, ErrDamaged)
			}
			return err
		})
	})
	if err != nil {
		return copied, err
	}
	return copied, s.swapInNext()
}

// swapInNext closes Badger, and puts the store that buildNext made in the place of this one.
func (s *Store) swapInNext() error {
	if err := s.closeBadger(); err != nil {
		return err
	}
	s.folder.Close()
	s.folder = nil
	return finishSwap(s.dir)
}

// buildNext makes the store that is to replace this one, from the records that fill passes on.
func (s *Store) buildNext(fill func(sink func(write) error) error) error {
	if err := s.CheckSpace(0); err != nil {
		return err
	}
	draft := filepath.Join(s.dir, draftFolder)
	defer os.RemoveAll(draft)
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	db, err := (&survey{dir: draft}).open(s.log, modeNormal)
	if err != nil {
		return err
	}
	next := &Store{dir: s.dir, db: db, folder: s.folder, freeSpace: s.freeSpace}
	var batch []write
	var size int
	err = fill(func(w write) (err error) {
		if batch, size = append(batch, w), size+len(w.key)+len(w.value); size >= 2*inlineBytes {
			err = next.commitInSteps(batch, false)
			batch, size = nil, 0
		}
		return err
	})
	if err == nil {
		schema := write{schemaKey(), seal(schemaKey(), fields{}.number(int64(s.history.newest())))}
		err = next.commitInSteps(append(batch, schema), false)
	}
	if err := errors.Join(err, db.close()); err != nil {
		return err
	}
	if err := stateSchema(s.dir, s.history.newest()); err != nil {
		return err
	}
	// This is the point of no return.
	return renameSynced(draft, filepath.Join(s.dir, nextFolder))
}

// finishSwap puts a finished next store in the place of the old one, and removes an
// unfinished one. It can be killed at any step and run again.
func finishSwap(dir string) error {
	if err := os.RemoveAll(filepath.Join(dir, draftFolder)); err != nil && !isReadOnly(dir) {
		return err
	}
	next, current := filepath.Join(dir, nextFolder), filepath.Join(dir, storeFolder)
	if _, err := os.Stat(next); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, IndexFolder)), os.RemoveAll(current)); err != nil {
		return err
	}
	return renameSynced(next, current)
}

func renameSynced(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(to))
}
