package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/pkg/contract"
)

// ErrLocked means that another process has the store open.
var ErrLocked = errors.New("another berth has the data folder open")

// ErrClosed means that the store was used after Close.
var ErrClosed error = contract.CodeShuttingDown.Errorf("the store is closed")

// Options adjust a [Store]. The zero value is right for production, and logs nothing.
type Options struct {
	Log hclog.Logger
	// Now replaces the system's clock.
	Now func() time.Time
	// FreeSpace replaces the measure of how many bytes the disk has left.
	FreeSpace func() int64
}

// A Store is an open data folder. It is safe for concurrent use.
type Store struct {
	dir       string
	log       hclog.Logger
	lock      *flock.Flock
	freeSpace func() int64
	clock     clock
	written   chan struct{}
	reported  sync.Map // the places of the damage that has been logged

	// opened is above the version of every change of an earlier run.
	opened int64
	// settled is the highest version that is reserved, and that no unfinished write is using.
	settled atomic.Int64

	writer  sync.Mutex // held by the one running Update; guards counter and ceiling
	counter int64
	ceiling int64 // stored, and above any version that may be handed out

	handle sync.RWMutex // held for reading by every Tx
	db     *badger.DB   // nil once closed
	mode   mode
}

// Open opens the store in the data folder dir, and creates both if need be. It returns
// [ErrLocked] if another process has it, and leaves a store of a newer schema untouched.
// On a full disk it opens for reading, and saves again as soon as there is room.
func Open(dir string, opts Options) (*Store, error) {
	s, err := newStore(dir, opts)
	if err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	return s, nil
}

// newStore returns a store that has its folder, and is not open yet.
func newStore(dir string, opts Options) (*Store, error) {
	lock, err := claim(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, lock: lock, log: opts.Log, freeSpace: opts.FreeSpace, written: make(chan struct{}, 1)}
	if s.log == nil {
		s.log = hclog.NewNullLogger()
	}
	s.clock.now = opts.Now
	if opts.Now == nil {
		s.clock.now = time.Now
	}
	if s.freeSpace == nil {
		s.freeSpace = func() int64 { return freeSpace(dir) }
	}
	return s, nil
}

func (s *Store) start() error {
	s.releaseReserve()
	if err := s.openBadger(s.modeFor(s.freeSpace())); err != nil {
		return err
	}
	if err := s.View(s.loadCounters); err != nil {
		return err
	}
	// Sweep what the last run left. A run that only reads writes nothing else, and closes quickly.
	return s.Update(func(tx *Tx) error { tx.littered = true; return nil })
}

func (s *Store) openBadger(m mode) (err error) {
	if m == modeNone {
		return contract.CodeDiskFull.Errorf("the disk is full; nothing is lost, but free %d MiB and start again", s.logSize()>>20+2)
	}
	db, err := openBadger(filepath.Join(s.dir, storeFolder), s.log, m)
	if err != nil {
		return fmt.Errorf("%w; if the store is damaged, berth restore --replace goes back to a backup", err)
	}
	s.db, s.mode = db, m
	s.takeReserve()
	return nil
}

// resume opens Badger again if the disk now lets it do more. The caller is the writer.
func (s *Store) resume() error {
	if s.mode == modeNormal || s.db == nil {
		return nil
	}
	m := s.modeFor(s.freeSpace())
	if m <= s.mode {
		return nil
	}
	s.handle.Lock()
	defer s.handle.Unlock()
	if err := s.closeBadger(); err != nil {
		return err
	}
	return s.openBadger(m)
}

func (s *Store) closeBadger() error {
	db := s.db
	s.db = nil
	if db == nil {
		return nil
	}
	s.releaseReserve()
	if s.mode == modeNormal && s.CheckSpace(maxPayload) == nil {
		_ = db.RunValueLogGC(0.5) // an error is how it says that there was nothing to collect
	}
	return db.Close()
}

// Close waits for running transactions, and releases the folder. It may be called again.
//
// If the disk is too full for Badger to close, Close leaves the store as a crash would,
// which loses nothing, and the folder stays locked until the process ends.
func (s *Store) Close() error {
	s.writer.Lock()
	defer s.writer.Unlock()
	s.handle.Lock()
	defer s.handle.Unlock()
	if s.db != nil && s.modeFor(freeSpace(s.dir)+s.reserved()) < s.mode {
		s.log.Warn("the disk is full; the next start will finish closing the store")
		// The lock lives as long as Badger's goroutines do, and not until it is next collected.
		runtime.AddCleanup(s.db, func(*flock.Flock) {}, s.lock)
		s.db, s.lock = nil, nil
	}
	if s.lock == nil {
		return nil
	}
	return errors.Join(s.closeBadger(), s.lock.Unlock())
}

// Dir returns the data folder.
func (s *Store) Dir() string { return s.dir }

// claim makes dir a private data folder of this schema, and locks it.
func claim(dir string) (*flock.Flock, error) {
	if _, err := checkSchema(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o600))
	if ok, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	} else if !ok {
		return nil, ErrLocked
	}
	if err := prepare(dir); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock, nil
}
