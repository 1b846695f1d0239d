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

	"github.com/berth/berth/internal/kit/pin"
	"github.com/berth/berth/pkg/contract"
)

// ErrLocked means that another process has the store open.
var ErrLocked = errors.New("another berth has the data folder open")

// ErrClosed means that the store was used after Close.
var ErrClosed error = contract.CodeShuttingDown.Errorf("the store is closed")

// ErrDisplaced is wrapped by the error of a store whose folder is no longer where it was opened.
var ErrDisplaced = errors.New("the data folder was removed, moved or replaced while this berth had it open")

// Options adjust a [Store]. The zero value is right for production, and logs nothing.
type Options struct {
	Log hclog.Logger
	// Now replaces the system's clock.
	Now func() time.Time
	// FreeSpace replaces the measure of how many bytes the disk has left.
	FreeSpace func() int64

	later []migration // stand for schemas after this one, in tests
}

func (o Options) history() history { return append(migrations(), o.later...) }

// A Store is an open data folder. It is safe for concurrent use.
type Store struct {
	dir       string
	log       hclog.Logger
	lock      *flock.Flock
	freeSpace func() int64
	history   history
	clock     clock
	onRedate  func()
	written   chan struct{}
	reported  sync.Map // the places of the damage that has been logged

	folder    *pin.Pin // Badger's; set while the store is opened
	displaced atomic.Bool

	// opened is above the version of every change of an earlier run.
	opened int64
	// settled is the highest version that is reserved, and that no unfinished write is using.
	settled atomic.Int64

	writer  sync.Mutex // held by the one running Update; guards counter and ceiling
	counter int64
	ceiling int64 // stored, and above any version that may be handed out

	handle sync.RWMutex // held for reading by every Tx
	db     *database    // nil once closed
	mode   mode
}

// Open opens the store in the data folder dir, and creates both if need be. It returns
// [ErrLocked] if another process has it. A store of an earlier schema is migrated. One of a
// newer schema, or one that has lost a file, is refused untouched. On a disk that is full or
// read-only it opens for reading, and saves again as soon as it can.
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
	history := opts.history()
	lock, err := lockFolder(dir, history.newest())
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, lock: lock, history: history, log: opts.Log, freeSpace: opts.FreeSpace, written: make(chan struct{}, 1)}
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
	if err := s.openFolder(); err != nil {
		return err
	}
	if err := s.migrate(); err != nil {
		return err
	}
	if err := s.View(s.loadCounters); err != nil {
		return err
	}
	// Sweep what the last run left. A run that only reads writes nothing else, and closes quickly.
	return s.Update(func(tx *Tx) error { tx.marksGarbage = true; return nil })
}

func (s *Store) openFolder() (err error) {
	if err := checkNotLost(s.dir); err != nil {
		return err
	}
	path := filepath.Join(s.dir, storeFolder)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	if s.folder, err = pin.Open(path); err != nil {
		return err
	}
	return s.openBadger()
}

func (s *Store) openBadger() error {
	if err := awaitBadgerLock(s.folder.Path()); err != nil {
		return err
	}
	// Badger creates and deletes its files by path, in the background too. Through the pin's
	// path, it cannot reach a folder that has taken this one's place.
	files, err := surveyFiles(s.folder.Path())
	if err != nil {
		return err
	}
	s.releaseReserve()
	m := s.modeFor(s.freeSpace())
	if m != modeReadOnly {
		err = stateSchema(s.dir, s.history.newest())
	} else if _, used := files.sizes[badger.ManifestFilename]; !used {
		err = s.CheckSpace(0) // there is nothing to read
	}
	if err != nil {
		return err
	}
	db, err := files.open(s.log, m)
	if err != nil {
		return fmt.Errorf("%w; if the store is damaged, berth restore --replace goes back to a backup", err)
	}
	s.db, s.mode = db, m
	noteMade(s.dir)
	s.takeReserve()
	return nil
}

// resume opens Badger again if the disk now lets it do more. The caller is the writer.
func (s *Store) resume() error {
	if s.mode == modeNormal || s.db == nil || s.modeFor(s.freeSpace()) <= s.mode {
		return nil
	}
	s.handle.Lock()
	defer s.handle.Unlock()
	return s.reopen()
}

// maxOverwritten bounds the space that replaced values take before it is reclaimed.
const maxOverwritten = 8 << 20

// reclaim frees the space of values that were replaced. Badger finds them only as it merges
// tables, and never collects the value log that it is writing; opening it again does the one
// and ends the other. If a reader is at work, the next write tries. The caller is the writer.
func (s *Store) reclaim() error {
	if s.db == nil || s.db.overwritten < maxOverwritten || s.CheckSpace(memTableSize) != nil || !s.handle.TryLock() {
		return nil
	}
	defer s.handle.Unlock()
	if err := s.reopen(); err != nil {
		return err
	}
	s.db.collectValueLogs()
	return nil
}

func (s *Store) reopen() error {
	if err := s.closeBadger(); err != nil {
		return err
	}
	return s.openBadger()
}

func (s *Store) closeBadger() error {
	db := s.db
	s.db = nil
	if db == nil {
		return nil
	}
	s.releaseReserve()
	if s.mode == modeNormal && s.CheckSpace(maxPayload) == nil {
		db.collectValueLogs()
	}
	return db.close()
}

// Close waits for running transactions, and releases the folder. It may be called again.
//
// Badger writes as it closes. If it cannot, or its folder is displaced, Close leaves the store
// as a crash would, which loses nothing, and the folder stays locked until the process ends.
func (s *Store) Close() error {
	s.writer.Lock()
	defer s.writer.Unlock()
	s.handle.Lock()
	defer s.handle.Unlock()
	if s.db != nil && (s.CheckPlace() != nil || s.modeFor(freeSpace(s.dir)+s.reserved()) < s.mode) {
		s.log.Warn("cannot write to the store; the next start will finish closing it")
		s.db.trimmer.stop()
		// The lock and the pin live as long as Badger's goroutines do.
		runtime.AddCleanup(s.db.DB, func([]any) {}, []any{s.lock, s.folder})
		s.db, s.lock = nil, nil
	}
	if s.lock == nil {
		return nil
	}
	err := s.closeBadger()
	s.folder.Close()
	return errors.Join(err, s.lock.Unlock())
}

// Dir returns the data folder.
func (s *Store) Dir() string { return s.dir }

// CheckPlace returns an error that wraps [ErrDisplaced] if the store's folder is not where it
// was opened. From then on the store refuses every write, and its owner should exit.
func (s *Store) CheckPlace() error {
	if !s.displaced.Load() && !s.folder.Displaced() {
		return nil
	}
	s.displaced.Store(true)
	return fmt.Errorf("%w, so nothing more is saved: start berth again, with --data-dir if %s has moved", ErrDisplaced, s.dir)
}
