package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// replacedPrefix starts the name of a folder that holds a store from before a restore.
const replacedPrefix = "replaced-"

// RestoreOver is [Restore] for a data folder that may have a store, even one that does not
// open. Once the whole backup has been read, that store moves to a data folder of its own
// inside dir, whose path is returned.
func RestoreOver(ctx context.Context, dir string, r io.Reader, opts Options) (kept string, err error) {
	backup, err := openBackup(r, opts.history())
	if err != nil {
		return "", err
	}
	s, err := newStore(dir, opts)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if err := s.buildNext(func(sink func(write) error) error { return backup.read(ctx, sink) }); err != nil {
		return "", err
	}
	if kept, err = setAside(dir); err != nil {
		// Left in place, the new store would replace the old one at the next start.
		return "", errors.Join(fmt.Errorf("keeping the old store: %w", err), os.RemoveAll(filepath.Join(dir, nextFolder)))
	}
	return kept, finishSwap(dir)
}

func setAside(dir string) (kept string, err error) {
	current := filepath.Join(dir, storeFolder)
	if _, err := os.Stat(current); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if kept, err = os.MkdirTemp(dir, replacedPrefix+time.Now().Format("2006-01-02-")); err != nil {
		return "", err
	}
	// The schema file goes along, so that no earlier berth opens the store that is kept.
	if schema, err := os.ReadFile(filepath.Join(dir, schemaFile)); err == nil {
		if err := os.WriteFile(filepath.Join(kept, schemaFile), schema, 0o600); err != nil {
			return "", err
		}
	}
	return kept, renameSynced(current, filepath.Join(kept, storeFolder))
}

// Replaced returns the folders in which [RestoreOver] has kept earlier stores of dir.
func Replaced(dir string) (kept []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has none to name
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), replacedPrefix) {
			kept = append(kept, filepath.Join(dir, entry.Name()))
		}
	}
	return kept
}
