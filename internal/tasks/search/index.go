package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
)

const (
	// settleTime is the pause before indexing. It keeps that work out of a start, and makes one
	// look at the journal serve a burst of writes.
	settleTime = 100 * time.Millisecond
	// retryAfter is the pause after a failure to index, such as a full disk.
	retryAfter = 30 * time.Second
)

// An Index searches one store, which must have no other. It is safe for concurrent use.
type Index struct {
	store *storage.Store
	log   hclog.Logger
	dir   string
	sizes sizes

	load  func() // reads the folder, the first time
	nudge chan struct{}
	stop  context.CancelFunc
	done  sync.WaitGroup

	builder  sync.Mutex // held by whoever may change segments
	mu       sync.RWMutex
	segments []*segment // in the journal's order, from its start, with no gap
}

// Open returns the store's index at once, and keeps it up to date in the background.
func Open(store *storage.Store, log hclog.Logger) *Index {
	x := newIndex(store, log, defaultSizes())
	ctx, stop := context.WithCancel(context.Background())
	x.stop = stop
	x.done.Go(func() { x.follow(ctx) })
	return x
}

func newIndex(store *storage.Store, log hclog.Logger, sizes sizes) *Index {
	x := &Index{store: store, log: log, dir: filepath.Join(store.Dir(), storage.IndexFolder), sizes: sizes}
	x.load, x.nudge, x.stop = sync.OnceFunc(x.readFolder), make(chan struct{}, 1), func() {}
	return x
}

// Close stops the indexing, which the next Open takes up again. It must precede the store's.
func (x *Index) Close() error {
	x.stop()
	x.done.Wait()
	x.builder.Lock()
	defer x.builder.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.segments {
		_ = s.file.Close() // it was only read
	}
	x.segments = nil
	return nil
}

// Rebuild discards the index, and returns when it has been built again from the store.
// Queries are answered meanwhile.
func (x *Index) Rebuild(ctx context.Context) error {
	x.load()
	x.builder.Lock()
	x.replace(0, len(x.segments))
	x.builder.Unlock()
	return x.catchUp(ctx)
}

func (x *Index) wake() {
	select {
	case x.nudge <- struct{}{}:
	default:
	}
}

func (x *Index) follow(ctx context.Context) {
	for pause(ctx, settleTime) {
		if err := x.catchUp(ctx); err != nil && ctx.Err() == nil {
			x.log.Warn("could not index; search is slower meanwhile", "error", err)
			pause(ctx, retryAfter)
			continue
		}
		select {
		case <-x.store.Journaled():
		case <-x.nudge:
		case <-ctx.Done():
		}
	}
}

// pause waits for d, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// covered returns the number of the last span that segments cover.
func covered(segments []*segment) int64 {
	if len(segments) == 0 {
		return 0
	}
	return segments[len(segments)-1].Last.Seq
}

func isSpoiled(s *segment) bool { return s.spoiled.Load() }

// namePattern names a segment's file. Of two that start together, the longer sorts last.
func namePattern(s summary) string { return fmt.Sprintf("%016x-%016x-*.seg", s.After, s.Last.Seq) }

func openFile(path string) (*segment, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var s *segment
	info, err := f.Stat()
	if err == nil {
		s, err = openSegment(f, info.Size())
	}
	if err != nil {
		_ = f.Close()
	}
	return s, err
}

// readFolder takes the files that cover the journal from its start, and removes the others.
func (x *Index) readFolder() {
	files, _ := os.ReadDir(x.dir) // without them, the index starts again
	var segments []*segment
	for _, file := range files {
		path := filepath.Join(x.dir, file.Name())
		s, err := openFile(path)
		if err != nil {
			x.log.Info("discarding a search file", "error", err)
			_ = os.Remove(path)
			continue
		}
		if n := len(segments) - 1; n >= 0 && segments[n].After == s.After { // a merge was cut short
			segments[n].remove()
			segments = segments[:n]
		}
		if s.After == covered(segments) && x.journalHas(s.Last) {
			segments = append(segments, s)
		} else {
			s.remove()
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.segments = segments
}

// journalHas tells a file of this store from one of its future, as after a folder was copied back.
func (x *Index) journalHas(want storage.Span) (has bool) {
	err := x.store.View(func(tx *storage.Tx) error {
		return tx.Journal(want.Seq-1, func(span storage.Span) bool { has = span == want; return false })
	})
	return has && err == nil
}

// replace puts with in the place of segments[i:j], whose files it removes.
func (x *Index) replace(i, j int, with ...*segment) {
	x.mu.Lock()
	old := slices.Clone(x.segments[i:j])
	x.segments = slices.Replace(x.segments, i, j, with...)
	x.mu.Unlock()
	for _, s := range old {
		s.remove()
	}
}

// remove deletes a segment's file. If that fails, the next start finds it out of place.
func (s *segment) remove() { _, _ = s.file.Close(), os.Remove(s.file.Name()) }
