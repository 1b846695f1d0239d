package checkpoint

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long one checkpoint may take. After that, its turn goes on without git.
const patience = 20 * time.Second

// A Turn is what is to be watched.
type Turn struct {
	SessionID string
	// Dir is the task's working folder, and Env the environment for git.
	Dir string
	Env []string
	// MessageID names the message that the turn answers. It stands for the turn in its changes.
	MessageID string
	// Announced says that every call which can change a file comes after a [Watch.Before].
	// What changes between such calls is then someone else's work.
	Announced bool
	// HasJobs reports whether commands of the task are running in the background.
	HasJobs func() bool
}

// A Call is a tool call that is about to start.
type Call struct {
	ID string
	// Path is the one file that it edits, or "" if it can change anything.
	Path string
}

// A Watch records what changes during one turn. Its methods are safe for concurrent use, and a
// nil Watch does nothing.
type Watch struct {
	Turn
	service *Service

	// Calls of Service.Changed run one at a time, and at most one waits.
	notices       sync.WaitGroup
	noticing      sync.Mutex
	noticeWaiting atomic.Bool

	mu sync.Mutex
	// last is closed when the last job that was queued is done.
	last chan struct{}

	// The folder's lock guards the rest.
	calls    map[string]Call
	lastCall string
	hadJobs  bool // at the last checkpoint
}

// Watch begins to watch a turn, and returns at once. The caller must call [Watch.End].
func (s *Service) Watch(turn Turn) *Watch {
	w := &Watch{Turn: turn, service: s, calls: map[string]Call{}, lastCall: turn.MessageID, last: make(chan struct{})}
	close(w.last)
	w.notify() // the branch may have changed since the last turn
	if !turn.Announced {
		w.queue(w.join)
	}
	return w
}

// Before returns once the files are recorded as the calls will find them, or ctx ends.
func (w *Watch) Before(ctx context.Context, calls ...Call) {
	if w == nil {
		return
	}
	done := w.queue(func(f *folder) {
		w.join(f)
		for _, call := range calls {
			w.calls[call.ID] = call
			f.follow(call.Path)
		}
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// After records what a call has changed. It returns at once.
func (w *Watch) After(callID string) {
	if w == nil {
		return
	}
	ended := time.Now()
	w.queue(func(f *folder) {
		if _, running := w.calls[callID]; !running && w.Announced {
			return
		}
		w.lastCall = callID
		if !w.Announced && f.checked.After(ended) { // such an engine's calls may end faster than git can look
			w.share(f, nil, callID)
		} else {
			w.checkpoint(f, callID)
		}
		delete(w.calls, callID)
	})
}

// End returns once all that the turn changed is recorded.
func (w *Watch) End() {
	if w == nil {
		return
	}
	<-w.queue(func(f *folder) {
		if i := slices.Index(f.watches, w); i >= 0 {
			w.checkpoint(f, "")
			f.watches = slices.Delete(f.watches, i, i+1)
		}
	})
	w.notices.Wait()
}

// queue runs a job with the folder locked, after the watch's earlier jobs.
func (w *Watch) queue(job func(*folder)) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous, done := w.last, make(chan struct{})
	w.last = done
	go func() {
		defer close(done)
		<-previous
		f := w.service.folders.Lock(w.Dir)
		defer w.service.folders.Unlock(w.Dir)
		job(f)
	}()
	return done
}

// join takes a checkpoint, and has the watch told of what changes from then on.
func (w *Watch) join(f *folder) {
	w.checkpoint(f, "")
	if !slices.Contains(f.watches, w) {
		f.watches = append(f.watches, w)
	}
}

// checkpoint gives every turn in the folder what has changed since the last one. finished is the
// id of the call that has just ended, or "".
func (w *Watch) checkpoint(f *folder, finished string) {
	s := w.service
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if f.files == nil {
		f.checkouts, _ = openCheckouts(ctx, f.dir, "", w.Env) // Missed tells the user why
	}
	changed, err := f.checkpoint(ctx)
	if err != nil {
		s.Log.Warn("a checkpoint failed", "session", w.SessionID, "error", err)
	}
	w.share(f, changed, finished)
}

// share records changes for every turn in the folder, and that the call finished is accounted for.
func (w *Watch) share(f *folder, changed []difference, finished string) {
	s := w.service
	for _, watch := range f.watches {
		var covered string
		if watch == w && len(f.checkouts) > 0 && w.calls[finished].Path == "" {
			covered = finished
		}
		hasJobs := watch.HasJobs()
		watch.hadJobs = watch.hadJobs || hasJobs
		changes := make([]Change, len(changed))
		for i, d := range changed {
			changes[i] = Change{Path: d.path, Before: d.before.Version, After: d.after.Version, Turn: watch.MessageID, MovedIn: d.movedIn}
			changes[i].By, changes[i].MessageID = watch.author(f, d.path)
		}
		watch.hadJobs = hasJobs
		if err := s.record(watch.SessionID, changes, changed, covered); err != nil {
			s.Log.Warn("a checkpoint was not stored", "session", watch.SessionID, "error", err)
		}
		if len(changes) > 0 || watch == w && covered != "" { // a command may have switched branches
			watch.notify()
		}
	}
}

// author says who changed a path, as far as this turn can tell, and with which of its messages.
func (w *Watch) author(f *folder, path string) (Author, string) {
	var editors, runners []*Watch
	for _, other := range f.watches {
		if other.callOn(path) != "" {
			editors = append(editors, other)
		} else if other.callOn("") != "" || !other.Announced {
			runners = append(runners, other)
		}
	}
	by, suspects, call := ByEdit, editors, w.callOn(path)
	if len(editors) == 0 {
		by, suspects, call = ByCommand, runners, w.callOn("")
	}
	if call == "" {
		call = w.lastCall
	}
	switch {
	case len(suspects) == 0 && w.hadJobs:
		return ByEither, call
	case !slices.Contains(suspects, w):
		return ByOther, call
	case len(suspects) > 1:
		return ByEither, call
	}
	return by, call
}

// callOn returns the id of a running call with this path, or "".
func (w *Watch) callOn(path string) string {
	for _, id := range slices.Sorted(maps.Keys(w.calls)) {
		if w.calls[id].Path == path {
			return id
		}
	}
	return ""
}

func (w *Watch) notify() {
	if w.noticeWaiting.Swap(true) {
		return
	}
	w.notices.Go(func() {
		w.noticing.Lock()
		defer w.noticing.Unlock()
		w.noticeWaiting.Store(false)
		w.service.Changed(w.SessionID)
	})
}
