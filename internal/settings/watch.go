package settings

import (
	"context"
	"maps"
	"os"
	"sync"
	"time"
)

// watchInterval is how soon toolbars follow a file that was saved. Turns never depend on it.
const watchInterval = time.Second

// A watcher notices when a file that was read is changed, made or removed. It polls, because
// most of the files and their folders do not exist.
type watcher struct {
	mu   sync.Mutex
	seen map[string]stamp
}

// A stamp tells the versions of a file apart. It is zero for one that does not exist.
type stamp struct{ modified, size int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}

// add starts to watch path. Call it before the file is read, so that no change is missed.
func (w *watcher) add(path string) {
	now := stampOf(path)
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, watched := w.seen[path]; !watched {
		w.seen[path] = now
	}
}

// run calls changed after each change, until ctx ends.
func (w *watcher) run(ctx context.Context, changed func()) {
	for ticks := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if w.poll() {
				changed()
			}
		}
	}
}

// poll holds no lock while it looks, so that a stalled disk holds up no turn elsewhere.
func (w *watcher) poll() (changed bool) {
	w.mu.Lock()
	files := maps.Clone(w.seen)
	w.mu.Unlock()
	for path, before := range files {
		files[path] = stampOf(path)
		changed = changed || files[path] != before
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.Copy(w.seen, files)
	return changed
}
