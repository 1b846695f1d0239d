package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The names that the store uses in the data folder.
const (
	schemaFile  = "schema"
	lockFile    = "store.lock"
	reserveFile = "store.reserve"
	madeFile    = "store.made" // empty; it tells a store that is lost from one that was never made
	storeFolder = "store"
	draftFolder = "store.tmp" // a store that a vacuum, a restore or a migration is writing
	nextFolder  = "store.new" // one that it has finished
	// IndexFolder is for what can be derived from the store again. Vacuum removes it.
	IndexFolder = "search"
)

// checkSchema returns the schema that dir states, or 0 if it states none, and refuses one after
// newest. The number is in a file of its own because Badger cannot be opened without being changed.
func checkSchema(dir string, newest int) (int, error) {
	path := filepath.Join(dir, schemaFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return 0, checkUnused(dir)
	} else if err != nil {
		return 0, fmt.Errorf("reading the data folder: %w", err)
	}
	schema, err := strconv.Atoi(strings.Trim(string(data), "\ufeff \t\r\n"))
	if err != nil || schema < oldestSchema {
		return 0, fmt.Errorf("%s does not hold a schema number that Berth has used. Nothing was changed: "+
			"if this is a data folder, put the file back or remove it; or else choose another folder", path)
	}
	if schema > newest {
		return 0, errNewer(dir, schema, newest)
	}
	return schema, nil
}

func errNewer(dir string, schema, newest int) error {
	return fmt.Errorf("the data in %s has schema %d, and this berth reads only up to %d; upgrade berth, or choose another data folder", dir, schema, newest)
}

// stateSchema puts schema in dir's schema file, which keeps earlier berths out. It must come
// before anything of that schema is stored.
func stateSchema(dir string, schema int) error {
	if stated, err := checkSchema(dir, schema); err != nil || stated == schema {
		return err
	}
	// One small write in place needs no room. A crash may leave a new file empty, which reads as absent.
	f, err := os.OpenFile(filepath.Join(dir, schemaFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	size, err := fmt.Fprintln(f, schema)
	if err == nil {
		err = errors.Join(f.Truncate(int64(size)), f.Sync())
	}
	return errors.Join(err, f.Close())
}

// checkUnused refuses a folder with no schema if it has anything under a name that Berth would
// write to and clear out, as a project named by mistake may. A store that lost its schema passes.
func checkUnused(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, storeFolder, "KEYREGISTRY")); err == nil {
		return nil
	}
	for _, name := range []string{storeFolder, draftFolder, nextFolder, IndexFolder, "scratch", "snapshots", "restoring"} {
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) > 0 {
			return fmt.Errorf("%s is not a Berth data folder, and Berth would take over its %s folder; choose an empty folder, or a new one", dir, name)
		}
	}
	return nil
}

// checkNotLost refuses a data folder whose store has been removed or emptied. A new store there
// would pass for the old one, and be in its way when it comes back.
func checkNotLost(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, madeFile)); err != nil {
		return nil //nolint:nilerr // no store was made here
	}
	if entries, err := os.ReadDir(filepath.Join(dir, storeFolder)); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("the folder %s is missing or empty. Nothing was changed: put it back, or go back to a backup with "+
		"berth restore --replace FILE, or remove %s to start with no tasks", storeFolder, madeFile)
}

// noteMade records that dir has a store. On a disk that refuses, a later start does so.
func noteMade(dir string) {
	if f, err := os.OpenFile(filepath.Join(dir, madeFile), os.O_RDONLY|os.O_CREATE, 0o600); err == nil {
		_ = f.Close()
	}
}

// CheckFolder returns the error that [Open] would give for a folder that is not its to use.
func CheckFolder(dir string) error {
	_, err := checkSchema(dir, Schema)
	return err
}

// Exists reports whether dir has been used as a data folder.
func Exists(dir string) bool {
	_, schemaErr := os.Stat(filepath.Join(dir, schemaFile))
	_, storeErr := os.Stat(filepath.Join(dir, storeFolder))
	return schemaErr == nil || storeErr == nil
}

// lockFolder makes dir a private data folder, locks it, and finishes what a kill interrupted.
func lockFolder(dir string, schema int) (*flock.Flock, error) {
	if _, err := checkSchema(dir, schema); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o600))
	switch locked, err := lock.TryLock(); {
	case err != nil && isReadOnly(dir):
		// The lock file is missing and cannot be made. Badger has a lock of its own.
	case err != nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked:
		return nil, ErrLocked
	}
	if err := prepare(dir, schema); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock, nil
}

// awaitBadgerLock waits for the lock that Badger takes on its folder. Badger releases it only by
// closing it, so a command that was being started just then holds it until its program is loaded.
func awaitBadgerLock(folder string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return ErrLocked
	}
	return lock.Unlock() // where a folder cannot be locked, Badger locks a file that no command inherits
}

func prepare(dir string, schema int) error {
	stated, err := checkSchema(dir, schema) // again, now that nothing else can change it
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, storeFolder)); stated == 0 && err != nil {
		if err := os.Chmod(dir, 0o700); err != nil {
			return fmt.Errorf("making the data folder private: %w", err)
		}
		if err := stateSchema(dir, schema); err != nil {
			return fmt.Errorf("starting a store: %w; make room, or choose another data folder", err)
		}
	}
	return finishSwap(dir)
}
