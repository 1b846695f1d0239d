package storage

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"

	"github.com/berth/berth/pkg/contract"
)

// Badger writes through mapped files, where a full disk is a fatal signal and not an
// error. So the store asks before it lets Badger write, and stops while there is room.
const (
	// saveFloor is the free space that saving must leave: enough to merge tables.
	saveFloor = 64 << 20
	// slack is the space that Badger needs to create its files.
	slack = 1 << 20
	// reserveSize is the space needed to turn a log into a table. It is set aside while the store is
	// open, so that if others fill the disk, the next start can still recover.
	reserveSize = memTableSize + 4*slack
)

// A mode says how much Badger may do, given the disk's free space and permissions.
type mode int

const (
	modeReadOnly mode = iota
	modeFrugal        // it can write a little, and merges no tables
	modeNormal
)

func (s *Store) modeFor(free int64) mode {
	switch {
	case s.checkWritable() != nil:
		return modeReadOnly
	case free >= saveFloor:
		return modeNormal
	case free >= s.logSize()+slack:
		return modeFrugal
	}
	return modeReadOnly
}

// checkWritable refuses a store on a read-only disk, or one whose files are read-only. The code
// is that of a full disk, because clients do the same for both: they keep the text, and read on.
func (s *Store) checkWritable() error {
	folder := filepath.Join(s.dir, storeFolder)
	for _, path := range []string{folder, filepath.Join(folder, badger.ManifestFilename)} {
		if isReadOnly(path) {
			return contract.CodeDiskFull.Errorf("not saved: %s is read-only; make the data folder writable, and saving resumes", path)
		}
	}
	return nil
}

// logSize returns the size of Badger's write-ahead logs, which have yet to become tables.
func (s *Store) logSize() (size int64) {
	files, _ := os.ReadDir(filepath.Join(s.dir, storeFolder)) // a folder that is missing has no logs
	for _, file := range files {
		if info, err := file.Info(); err == nil && filepath.Ext(file.Name()) == writeAheadExt {
			size += max(allocated(info), 1)
		}
	}
	return size
}

// CheckSpace returns the error that saving size bytes now would give: DISK_FULL for a disk that
// is full or read-only, or that of [Store.CheckPlace].
func (s *Store) CheckSpace(size int64) error {
	if err := cmp.Or(s.CheckPlace(), s.checkWritable()); err != nil {
		return err
	}
	// A value is written to a log, and later to a table.
	if lack := saveFloor + 2*size - s.freeSpace(); lack > 0 {
		return s.errFull(lack)
	}
	return nil
}

// admit refuses a commit that there is no room for. One that frees space may go
// below saveFloor, and take from the reserve.
func (s *Store) admit(size int64, frees bool) error {
	err := s.CheckSpace(size)
	if err == nil || !frees || cmp.Or(s.CheckPlace(), s.checkWritable()) != nil {
		return err
	}
	free, reserved, now := s.freeSpace(), s.reserved(), slack+2*size
	if free+reserved < s.logSize()+now {
		return err
	}
	if free < now && os.Truncate(s.reservePath(), reserved-(now-free)) != nil {
		return err
	}
	return nil
}

func (s *Store) errFull(lack int64) error {
	return contract.CodeDiskFull.Errorf("not saved: the disk that holds %s is full; free at least %d MiB, and saving resumes",
		s.dir, lack>>20+1)
}

func (s *Store) reservePath() string { return filepath.Join(s.dir, reserveFile) }

func (s *Store) releaseReserve() { _ = os.Remove(s.reservePath()) }

// takeReserve sets space aside: on a nearly full disk, only enough for the log of some deletes.
func (s *Store) takeReserve() {
	size, keep := int64(reserveSize), int64(saveFloor)
	if s.freeSpace() < size+keep {
		size, keep = 2*slack, s.logSize()+slack
	}
	if s.freeSpace() < size+keep {
		return
	}
	if err := reserve(s.reservePath(), size); err != nil {
		s.log.Debug("could not set space aside", "error", err)
	}
}

// reserved returns how much releasing the reserve would free.
func (s *Store) reserved() int64 {
	info, err := os.Stat(s.reservePath())
	if err != nil {
		return 0
	}
	return allocated(info)
}
