// Package keyed provides a lock for each of any number of keys.
package keyed

import "sync"

// Locks has a mutex, and a value that it guards, for each key in use. A key takes memory only
// while it is locked or its value is kept. The zero value has only the mutexes. For values, set both
// functions before the first Lock. They run one at a time, and must not use the Locks.
type Locks[V any] struct {
	// New makes the value of a key that has none.
	New func(key string) V
	// Keep is called when a key's last user unlocks it. The value is dropped unless Keep reports true.
	Keep func(V) bool

	mu      sync.Mutex
	entries map[string]*entry[V]
}

type entry[V any] struct {
	mu    sync.Mutex
	users int // how many hold mu or wait for it; guarded by Locks.mu
	value V
}

// Lock waits until key is free, locks it, and returns its value. It delays no other key.
func (l *Locks[V]) Lock(key string) V {
	l.mu.Lock()
	e := l.entries[key]
	if e == nil {
		if l.entries == nil {
			l.entries = map[string]*entry[V]{}
		}
		if e = new(entry[V]); l.New != nil {
			e.value = l.New(key)
		}
		l.entries[key] = e
	}
	e.users++
	l.mu.Unlock()
	e.mu.Lock()
	return e.value
}

// Unlock unlocks key, which must be locked. Any goroutine may call it.
func (l *Locks[V]) Unlock(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.entries[key]
	if e.users--; e.users == 0 && (l.Keep == nil || !l.Keep(e.value)) {
		delete(l.entries, key)
	}
	e.mu.Unlock()
}

// Len returns how many keys are locked or kept.
func (l *Locks[V]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}
