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
		return false, nil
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
