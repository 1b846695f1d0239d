package storage

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
)

const (
	// mappedBudget is how much of the store's files may be in the process before it is trimmed.
	mappedBudget = 12 << 20
	trimInterval = 25 * time.Millisecond
	// trimPatience is how long the trimmer outlasts any activity, since a merge may start a second later.
	trimPatience = 1500 * time.Millisecond
	// logStretch is how much is written to the write-ahead log between two trims of it.
	logStretch = 256 << 10
)

// A trimmer keeps Badger's files from piling up in the process. Badger maps them, and a page that
// it has touched stays until the system runs short, so one merge or one export would make the
// process as large as the store. It drops Badger's [spareBuffers] too, and sleeps while the store is idle.
type trimmer struct {
	db   *badger.DB
	dir  string
	used chan struct{}
	stop func() // must precede the closing of db

	unreleased int64 // bytes of the write-ahead log; the writer's own

	busy sync.Mutex // held during a trim; guards snapshot
	// snapshot is kept at hand because a new one waits for the running commit, which may be
	// waiting for a long merge.
	snapshot *badger.Txn
}

func startTrimmer(db *badger.DB, dir string) *trimmer {
	t := &trimmer{db: db, dir: dir, used: make(chan struct{}, 1), snapshot: db.NewTransaction(false)}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { t.run(ctx) })
	t.stop = func() {
		cancel()
		running.Wait()
		t.snapshot.Discard()
	}
	return t
}

// noteUse wakes the trimmer, or keeps it awake.
func (t *trimmer) noteUse() {
	select {
	case t.used <- struct{}{}:
	default:
	}
}

func (t *trimmer) run(ctx context.Context) {
	t.releaseTables() // opening has read the index of each
	base, spare := residentFiles(), spareBuffersOf(t.db)
	for last := base; ; {
		select {
		case <-t.used:
		case <-ctx.Done():
			return
		}
		for active, wait := time.Now(), trimInterval; time.Since(active) < trimPatience; {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
			spare.drop()
			now := residentFiles()
			if wait = trimInterval; now-last > 1<<20 {
				wait /= 5 // a merge maps hundreds of megabytes a second
			}
			if now > base+mappedBudget {
				base = t.trim(base)
			}
			if t.takeUse() || now != last {
				last, active = now, time.Now()
			}
		}
	}
}

func (t *trimmer) takeUse() bool {
	select {
	case <-t.used:
		return true
	default:
		return false
	}
}

// trim takes the store's files out of the process. It is given how many bytes of other files were
// resident, and returns how many are now.
func (t *trimmer) trim(base int64) int64 {
	others := t.releaseTables()
	if now := residentFiles(); now < base+mappedBudget/2 {
		return min(base, now)
	}
	for _, m := range others {
		m.evict()
	}
	// What is left may be the program's own pages, or what a merge has mapped meanwhile.
	return min(residentFiles(), base+mappedBudget/2)
}

// releaseTables releases the tables that are in use. It returns the mappings that nothing holds in
// place: value logs, and tables that a merge has yet to hand over.
func (t *trimmer) releaseTables() (others []mapping) {
	t.busy.Lock()
	defer t.busy.Unlock()
	// An iterator keeps mapped the tables that it began with, such as those listed both before and after.
	before := t.tableNames()
	it := t.snapshot.NewIterator(badger.IteratorOptions{})
	defer it.Close()
	after := t.tableNames()

	for _, m := range mappings(t.dir) {
		if before[m.name] && after[m.name] {
			m.release()
		} else if !strings.HasSuffix(m.name, writeAheadExt) {
			others = append(others, m)
		}
	}
	return others
}

func (t *trimmer) tableNames() map[string]bool {
	names := map[string]bool{}
	for _, info := range t.db.Tables() {
		names[table.IDToFilename(info.ID)] = true
	}
	return names
}

// noteCommit releases the write-ahead log after each stretch. The newest log stays mapped until a
// commit replaces it, so only the writer may call this.
func (t *trimmer) noteCommit(size int64) {
	t.noteUse()
	if t.unreleased += size; t.unreleased < logStretch {
		return
	}
	t.unreleased = 0
	if log, found := newestLog(mappings(t.dir)); found {
		// Linux reads ahead in ever larger units, and a sync writes a whole unit for one changed
		// byte: hundreds of kilobytes for each commit.
		log.stopReadingAhead()
		log.release()
	}
	// An old snapshot would keep merges from dropping what has been replaced since.
	if t.busy.TryLock() {
		defer t.busy.Unlock()
		t.snapshot.Discard()
		t.snapshot = t.db.NewTransaction(false)
	}
}

func newestLog(all []mapping) (newest mapping, found bool) {
	highest := 0
	for _, m := range all {
		if number, _ := strconv.Atoi(strings.TrimSuffix(m.name, writeAheadExt)); number > highest {
			newest, highest = m, number
		}
	}
	return newest, highest > 0
}
