package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Schema is the version of the format that this program reads and writes.
const Schema = 11

// The names that the store uses in the data folder.
const (
	schemaFile  = "schema"
	lockFile    = "store.lock"
	reserveFile = "store.reserve"
	storeFolder = "store"
	draftFolder = "store.tmp" // a store that a vacuum or a restore is writing
	nextFolder  = "store.new" // one that it has finished
	// IndexFolder is for what can be derived from the store again. Vacuum removes it.
	IndexFolder = "search"
)

// checkSchema reports whether dir states a schema, and refuses any but ours. The number
// is in a file of its own because Badger cannot be opened without being changed.
func checkSchema(dir string) (stated bool, err error) {
	path := filepath.Join(dir, schemaFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return false, checkUnused(dir)
	} else if err != nil {
		return false, fmt.Errorf("reading the data folder: %w", err)
	}
	schema, err := strconv.Atoi(strings.Trim(string(data), "\ufeff \t\r\n"))
	if err != nil || schema < Schema {
		return false, fmt.Errorf("%s does not hold a schema number that Berth has used; choose another data folder, or restore a backup", path)
	}
	if schema > Schema {
		return false, fmt.Errorf("the data in %s has schema %d, and this berth reads only %d; upgrade berth, or choose another data folder", dir, schema, Schema)
	}
	return true, nil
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

// CheckFolder returns the error that [Open] would give for a folder that is not its to use.
func CheckFolder(dir string) error {
	_, err := checkSchema(dir)
	return err
}

// Exists reports whether dir has been used as a data folder.
func Exists(dir string) bool {
	_, schemaErr := os.Stat(filepath.Join(dir, schemaFile))
	_, storeErr := os.Stat(filepath.Join(dir, storeFolder))
	return schemaErr == nil || storeErr == nil
}

// prepare readies a locked data folder for Badger.
func prepare(dir string) error {
	stated, err := checkSchema(dir)
	if err != nil {
		return err
	}
	if !stated {
		if err := os.Chmod(dir, 0o700); err != nil {
			return fmt.Errorf("making the data folder private: %w", err)
		}
		// A crash here leaves the file empty, which reads as absent.
		if err := os.WriteFile(filepath.Join(dir, schemaFile), fmt.Appendln(nil, Schema), 0o600); err != nil {
			return err
		}
	}
	return finishSwap(dir)
}
