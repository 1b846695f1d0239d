package contract

import "time"

// retryDelay is the pause before a failed load or draft save is tried again.
const retryDelay = time.Second

// lock takes the workbench's lock, and returns the function that releases it.
func (b *Workbench) lock() (unlock func()) {
	b.mu.Lock()
	return b.mu.Unlock
}

// unlocked runs wait without the lock. Any state may have changed when it returns.
func (b *Workbench) unlocked(wait func()) {
	b.mu.Unlock()
	defer b.mu.Lock()
	wait()
}

// ask calls the host, and lets go of the lock until it answers.
func ask[P, R any](b *Workbench, method Method[P, R], params P) (result R, err error) {
	b.unlocked(func() { result, err = method.Call(b.ctx, b.host, params) })
	return result, err
}

// await lets go of the lock until done is closed, and fails if the workbench stops first.
func (b *Workbench) await(done <-chan struct{}) (err error) {
	b.unlocked(func() {
		select {
		case <-done:
		case <-b.ctx.Done():
			err = ErrClosed
		}
	})
	return err
}

// spawn runs work on its own goroutine, with the lock held.
func (b *Workbench) spawn(work func()) {
	b.working++
	go func() {
		defer b.lock()()
		work()
		if b.working--; b.working == 0 {
			b.settled.Broadcast()
		}
	}()
}

// spawnRefresh is spawn for a load that frames report as [Frame.Refreshing].
func (b *Workbench) spawnRefresh(load func()) {
	b.refreshing++
	b.spawn(func() {
		load()
		b.refreshing--
		for _, w := range b.windows {
			if b.refreshing == 0 || !w.ready {
				w.wake()
			}
		}
	})
}

// after runs f with the lock held once d has passed, unless the workbench has stopped.
func (b *Workbench) after(d time.Duration, f func()) {
	time.AfterFunc(d, func() {
		defer b.lock()()
		if b.ctx.Err() == nil {
			f()
		}
	})
}

// A reload runs one load at a time, so that a late reply cannot replace a newer one.
type reload struct {
	running, stale bool
	tried          bool // a load has ended, well or not
}

// refresh runs load soon, or again after the run in progress. It retries if load fails.
func (b *Workbench) refresh(r *reload, load func() error) {
	r.stale = true
	if r.running {
		return
	}
	r.running = true
	b.spawnRefresh(func() {
		var err error
		for r.stale {
			r.stale = false
			err = load()
		}
		r.running, r.tried = false, true
		if err != nil {
			b.after(retryDelay, func() { b.refresh(r, load) })
		}
	})
}
