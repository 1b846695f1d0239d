package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	reported  sync.Map // the keys of the damaged records that have been logged

	// opened is above every version of an earlier run.
	opened int64
	// settled is the highest version that no unfinished write can still be using.
	settled atomic.Int64

	writer  sync.Mutex // held by the one running Update; guards counter and ceiling
	counter int64
	ceiling int64 // stored, and above any version that may be handed out

	handle sync.RWMutex // held for reading by every Tx
	db     *badger.DB   // nil once closed
}

// Open opens the store in the data folder dir, and creates both if need be. It returns
// [ErrLocked] if another process has it, and leaves a store of a newer schema untouched.
func Open(dir string, opts Options) (*Store, error) {
	lock, err := claim(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, lock: lock, log: opts.Log, freeSpace: opts.FreeSpace, written: make(chan struct{}, 1)}
	if s.log == nil {
		s.log = hclog.NewNullLogger()
	}
	if s.clock.now = opts.Now; opts.Now == nil {
		s.clock.now = time.Now
	}
	if s.freeSpace == nil {
		s.freeSpace = func() int64 { return freeSpace(dir) }
	}
	if err := s.start(); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	return s, nil
}

func (s *Store) start() (err error) {
	if s.db, err = openBadger(filepath.Join(s.dir, storeFolder), s.log); err != nil {
		return err
	}
	if err := s.View(s.loadCounters); err != nil {
		return err
	}
	// The write reserves this run's versions, and finishes what the last run left.
	err = s.Update(func(tx *Tx) error {
		tx.frees, tx.littered = true, true
		return tx.saveCounters()
	})
	if contract.CodeOf(err) == contract.CodeDiskFull {
		return nil
	}
	return err
}

// Close waits for running transactions, and releases the folder. It may be called again.
func (s *Store) Close() error {
	s.writer.Lock()
	defer s.writer.Unlock()
	s.handle.Lock()
	defer s.handle.Unlock()
	var err error
	if s.db != nil {
		err = s.db.Close()
		s.db = nil
	}
	return errors.Join(err, s.lock.Unlock())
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
