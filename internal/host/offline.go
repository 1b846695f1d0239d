package host

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// In the data folder, unpackFolder holds backups while their tasks are read. Each restore that
// is using it shares the lock on unpackLock.
const (
	unpackFolder = "restoring"
	unpackLock   = "restoring.lock"
)

// clearUnpacked removes what restores have unpacked, unless one is still running.
func clearUnpacked(dataDir string) {
	folder := filepath.Join(dataDir, unpackFolder)
	if _, err := os.Stat(folder); err != nil {
		return
	}
	lock := flock.New(filepath.Join(dataDir, unpackLock))
	defer lock.Close()
	if free, _ := lock.TryLock(); free {
		_ = os.RemoveAll(folder) // the next start tries again
	}
}

// CheckPlace returns an error once the store's folder has been removed, moved or replaced.
// Every write then fails with it, and the host should be closed.
func (h *Host) CheckPlace() error { return h.store.CheckPlace() }

// with opens a host for one piece of work, with no client.
func with(config Config, work func(*Host) error) error {
	h, err := Open(config)
	if err != nil {
		return err
	}
	return errors.Join(work(h), h.Close())
}

// ExportBackup writes the tasks in a backup to w as JSON Lines, once all of it has proved
// sound. It uses the data folder for room only, so a host may have that open.
func ExportBackup(ctx context.Context, config Config, backup io.Reader, w io.Writer, progress storage.Progress) error {
	clearUnpacked(config.DataDir)
	defer clearUnpacked(config.DataDir)
	lock := flock.New(filepath.Join(config.DataDir, unpackLock))
	if err := lock.RLock(); err != nil {
		return err
	}
	defer lock.Close()
	parent := filepath.Join(config.DataDir, unpackFolder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := storage.Restore(ctx, dir, backup, storage.Options{Log: config.Log}); err != nil {
		return err
	}
	return with(Config{DataDir: dir, Log: config.Log}, func(h *Host) error {
		e := exporter{Host: h}
		return e.run(ctx, w, contract.TransferParams{Kind: contract.TransferExport}, progress)
	})
}

// Vacuumed says what [Vacuum] kept, and the data folder's size in bytes before and after.
type Vacuumed struct {
	storage.Copied
	Before, After int64
}

// Vacuum removes all that was deleted from a data folder that no host has open, and builds
// the search index again. It may be killed at any point.
func Vacuum(ctx context.Context, config Config, opts storage.VacuumOptions) (v Vacuumed, err error) {
	if err := with(config, (*Host).removeOrphans); err != nil {
		return v, err
	}
	v.Before = sizeOf(config.DataDir)
	if v.Copied, err = storage.Vacuum(ctx, config.DataDir, opts); err != nil {
		return v, err
	}
	err = with(config, func(h *Host) error { return h.index.Rebuild(ctx) })
	v.After = sizeOf(config.DataDir)
	return v, err
}

// removeOrphans removes the folders of tasks that are gone, which a crash in a delete leaves.
func (h *Host) removeOrphans() error {
	for _, kind := range []string{"scratch", "snapshots"} {
		parent := filepath.Join(h.store.Dir(), kind)
		folders, err := os.ReadDir(parent)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, folder := range folders {
			if _, err := h.sessions.Summary(folder.Name()); contract.CodeOf(err) != contract.CodeNotFound {
				continue
			}
			if err := os.RemoveAll(filepath.Join(parent, folder.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// sizeOf adds up the files under dir that can be seen.
func sizeOf(dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
