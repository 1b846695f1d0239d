package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"
	"github.com/hashicorp/go-hclog"
)

// Badger repairs what it finds as it opens: it starts a new manifest, deletes the tables that
// this does not list, and cuts a log short. That is right after a crash, and destroys a store
// that has lost a file. So the files are surveyed first, by code that only reads.

// A survey is what a store's files hold.
type survey struct {
	dir      string
	sizes    map[string]int64 // of the files, by name
	receipt  receipt
	lastSave uint64 // see [saveOf]
	logs     map[string]writeAheadLog
	// useless names the files that hold nothing, and beside which Badger would not open.
	useless []string
}

// A damageError names a file without which a store cannot be opened whole.
type damageError struct {
	fault string
	// optional says that the rest of the store can be opened without what is lost.
	optional bool
}

func damaged(format string, args ...any) error {
	return &damageError{fault: fmt.Sprintf(format, args...)}
}

func (e *damageError) Error() string {
	ways := "put the file back, or go back to a backup with berth restore --replace FILE"
	if e.optional {
		ways += ", or remove " + filepath.Join(storeFolder, receiptFile) + " to go on without what is lost"
	}
	return e.fault + ". Nothing was changed: " + ways
}

// surveyFiles returns an error if opening the Badger folder dir would lose anything or panic.
func surveyFiles(dir string) (*survey, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	go makeRoomForFiles(len(entries))
	s := &survey{dir: dir, sizes: map[string]int64{}, receipt: readReceipt(dir), logs: map[string]writeAheadLog{}}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		s.sizes[entry.Name()] = info.Size()
		if isUseless(entry.Name(), info.Size()) {
			s.useless = append(s.useless, entry.Name())
		}
	}
	for _, check := range []func() error{s.readLogs, s.checkTables, s.checkReceipt} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func isUseless(name string, size int64) bool {
	const emptyRegistry, discardUnit = 28, 1 << 20
	switch ext := filepath.Ext(name); {
	case ext == writeAheadExt, ext == valueLogExt:
		return size < logHeaderSize // as a kill leaves one that was just created
	case name == badger.KeyRegistryFileName:
		return size < emptyRegistry // the store is not encrypted, so it has no keys
	case name == "DISCARD":
		return size%discardUnit != 0 // statistics
	}
	return false
}

func shown(name string) string { return filepath.Join(storeFolder, name) }

func (s *survey) named(ext string) (names []string) {
	for name := range s.sizes {
		if filepath.Ext(name) == ext {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *survey) tablesSize() (size int64) {
	for _, name := range s.named(".sst") {
		size += s.sizes[name]
	}
	return size
}

func (s *survey) readLogs() (err error) {
	for _, name := range s.named(writeAheadExt) {
		if s.logs[name], err = readWriteAheadLog(filepath.Join(s.dir, name)); err != nil {
			return err
		}
		s.lastSave = max(s.lastSave, s.logs[name].lastSave)
	}
	return nil
}

// listedTables returns the names of the tables in the manifest.
func (s *survey) listedTables() (names []string, err error) {
	f, err := os.Open(filepath.Join(s.dir, badger.ManifestFilename))
	if errors.Is(err, os.ErrNotExist) {
		// The manifest is the first file that Badger makes.
		if len(s.logs)+len(s.named(".sst"))+len(s.named(valueLogExt)) == 0 {
			return nil, nil
		}
		return nil, damaged("%s is missing", shown(badger.ManifestFilename))
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	manifest, _, err := badger.ReplayManifestFile(f, 0, badgerOptions(s.dir, 0, hclog.NewNullLogger()))
	if err != nil {
		return nil, damaged("%s is cut short or damaged", shown(badger.ManifestFilename))
	}
	for id := range manifest.Tables {
		names = append(names, table.IDToFilename(id))
	}
	slices.Sort(names)
	return names, nil
}

func (s *survey) checkTables() error {
	listed, err := s.listedTables()
	if err != nil {
		return err
	}
	unlisted := slices.DeleteFunc(s.named(".sst"), func(name string) bool {
		_, found := slices.BinarySearch(listed, name)
		return found
	})
	var listedSave uint64
	saves, errs := s.readTables(listed)
	for i, name := range listed {
		switch err := errs[i]; {
		case errors.Is(err, os.ErrNotExist) && len(unlisted) > 0:
			return damaged("%s is cut short or out of date, or %s is missing", shown(badger.ManifestFilename), shown(name))
		case errors.Is(err, os.ErrNotExist):
			return damaged("%s is missing", shown(name))
		case errors.Is(err, ErrDamaged):
			return damaged("%s is cut short or damaged", shown(name))
		case err != nil:
			return err
		}
		listedSave = max(listedSave, saves[i])
	}
	s.lastSave = max(s.lastSave, listedSave)
	// A crash leaves unlisted tables too, but all that they hold is in a listed one or in a log.
	for _, name := range unlisted {
		if save, err := readTable(filepath.Join(s.dir, name)); err == nil && save > listedSave && !s.logsReachBackTo(save) {
			return damaged("%s is cut short or out of date: it does not list %s", shown(badger.ManifestFilename), name)
		}
	}
	return nil
}

func (s *survey) logsReachBackTo(save uint64) bool {
	for _, log := range s.logs {
		if log.firstSave != 0 && log.firstSave <= save {
			return true
		}
	}
	return false
}

// readTables is [readTable] for each name, on every core: a start waits for it.
func (s *survey) readTables(names []string) (saves []uint64, errs []error) {
	saves, errs = make([]uint64, len(names)), make([]error, len(names))
	var readers sync.WaitGroup
	cores := runtime.GOMAXPROCS(0)
	for first := range min(cores, len(names)) {
		readers.Go(func() {
			for i := first; i < len(names); i += cores {
				saves[i], errs[i] = readTable(filepath.Join(s.dir, names[i]))
			}
		})
	}
	readers.Wait()
	return saves, errs
}

// readTable opens a table as Badger would, but on this goroutine, where a panic can be caught.
func readTable(path string) (lastSave uint64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	mapped, err := z.OpenMmapFileUsing(f, 0, false)
	if err != nil {
		return 0, ErrDamaged // an empty file cannot be mapped
	}
	defer func() {
		_ = z.Munmap(mapped.Data)
		if recover() != nil {
			lastSave, err = 0, ErrDamaged
		}
	}()
	t, err := table.OpenTable(mapped, table.Options{})
	if err != nil || t.Biggest() == nil {
		return 0, ErrDamaged
	}
	return saveOf(t.Smallest()), nil // no key sorts before the counters'
}

func (s *survey) checkReceipt() error {
	for name, want := range s.receipt.valueLogs {
		if size, found := s.sizes[name]; !found {
			return &damageError{shown(name) + " is missing", true}
		} else if size < want {
			return &damageError{shown(name) + " is cut short", true}
		}
	}
	if s.lastSave >= s.receipt.lastSave {
		return nil
	}
	if logs := s.named(writeAheadExt); len(logs) > 0 {
		return &damageError{shown(strings.Join(logs, " or ")) + ", which held the latest changes, is cut short or damaged", true}
	}
	return &damageError{"the file that held the latest changes, " + shown("*"+writeAheadExt) + ", is missing", true}
}
