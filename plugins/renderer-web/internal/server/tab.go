package server

import (
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	// linger is how long a tab's window waits for its socket to come back.
	linger = 2 * time.Minute
	// confirmDelay gathers intents, so that the host is asked about them together.
	confirmDelay = 200 * time.Millisecond
)

// A tab is one browser tab, across its sockets.
type tab struct {
	server  *Server
	id      string
	win     *contract.Window
	changed chan struct{} // for what the window does not know of

	// Guarded by the server's lock.
	users  int
	expiry *time.Timer

	// turn is held by the one socket that serves the tab.
	turn sync.Mutex

	mu         sync.Mutex
	hangUp     func() // ends the newest socket
	begun      bool
	record     Record
	saved      int // the last intent whose effect the host is known to have
	edited     int // the last intent that edited the composer
	unsaved    []unsaved
	confirming bool
	wipes      int  // counts the intents on which the page wiped its task
	allGroups  bool // the page has asked for the whole sidebar
	dialog     dialog
	effects    effects
	uploads    map[int]chan upload // by the intent that announced each, until its request comes
}

// tabFor returns the tab with an id, for one more socket, or nil if the server has closed.
func (s *Server) tabFor(id string) *tab {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil
	}
	t := s.tabs[id]
	if t == nil {
		t = &tab{server: s, id: id, win: s.config.Bench.NewWindow(s.config.Group), changed: make(chan struct{}, 1), uploads: map[int]chan upload{}}
		t.win.UseDialogs(pageKeys()...)
		s.tabs[id] = t
	} else if t.expiry != nil {
		t.expiry.Stop()
	}
	t.users++
	s.sockets.Add(1)
	return t
}

// release closes the tab's window if no socket comes for it in time.
func (s *Server) release(t *tab) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.users--; t.users > 0 {
		return
	}
	t.expiry = time.AfterFunc(linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.users == 0 && s.tabs[t.id] == t {
			delete(s.tabs, t.id)
			t.win.Close()
		}
	})
}

// connect gives the tab to a new socket, in place of any other, and catches up with what
// the page did meanwhile. The result gives it back.
func (t *tab) connect(h hello, hangUp func()) (disconnect func()) {
	t.mu.Lock()
	if t.hangUp != nil {
		t.hangUp()
	}
	t.hangUp = hangUp
	t.mu.Unlock()

	t.turn.Lock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.begun {
		t.begun = true
		t.begin(h)
	}
	for _, in := range h.Outbox {
		t.apply(in)
	}
	t.dropUploads() // the page may have been reloaded since, and lost the files
	t.confirmSoon()
	return func() {
		t.mu.Lock()
		t.dropUploads()
		t.mu.Unlock()
		t.win.SetVisible(false)
		t.turn.Unlock()
		t.server.release(t)
	}
}

// apply carries out an intent, unless that has been done.
func (t *tab) apply(in intent) {
	if in.Seq <= t.record.Applied {
		return
	}
	t.record.Applied = in.Seq
	t.keep(in)
	switch {
	case t.applyHarmless(in):
	case in.Do == "send":
		t.send(in.Seq, in.on())
		t.remember()
	default:
		t.remember() // first, so that it is not carried out again after a crash
		t.carryOut(in)
		t.remember()
	}
	t.confirmSoon()
	signal(t.changed)
}

// confirmSoon finds out when the host has the effects of the intents so far.
func (t *tab) confirmSoon() {
	if t.confirming || t.saved == t.record.Applied {
		return
	}
	t.confirming = true
	time.AfterFunc(confirmDelay, func() {
		t.mu.Lock()
		applied, prompts := t.record.Applied, len(t.record.Prompts)
		t.mu.Unlock()
		err := t.server.config.Bench.Flush(t.server.ctx)

		t.mu.Lock()
		defer t.mu.Unlock()
		if t.server.ctx.Err() != nil {
			return
		}
		if err == nil {
			t.saved = applied
			t.unsaved = slices.DeleteFunc(slices.Clone(t.unsaved), func(u unsaved) bool { return u.Seq <= applied })
			signal(t.changed)
		}
		// Even if some draft was not saved, every prompt has had its answer.
		t.record.Prompts = t.record.Prompts[prompts:]
		if prompts > 0 {
			t.remember()
		}
		t.confirming = false
		t.confirmSoon()
	})
}
