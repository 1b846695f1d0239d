package storage

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"

	"github.com/berth/berth/pkg/contract"
)

// A Tx is a transaction. It sees its own writes, and is valid only within the function
// that it was given to, which must not begin another.
type Tx struct {
	store        *Store
	txn          *badger.Txn
	version      int64
	groups       map[int64]group
	scratch      []byte
	writable     bool
	brokenTables int // how many reads have met a table whose framing is damaged

	writes       []write
	size         int64 // of writes, in bytes
	inline       int   // bytes of transcripts among writes
	ceiling      int64 // what saveCounters reserved
	saves        bool  // some write is not a deletion
	frees        bool  // the write's purpose is to remove things
	marksGarbage bool  // garbage may have been marked, and is swept when the transaction ends
	journaled    bool
}

// A write sets a key, or with no value deletes it.
type write struct {
	key   key
	value []byte
}

// size returns about how much of Badger's log w takes.
func (w write) size() int64 { return int64(len(w.key) + len(w.value) + 24) }

func (w write) apply(txn *badger.Txn) error {
	if w.value == nil {
		return txn.Delete(w.key)
	}
	return txn.Set(w.key, w.value)
}

// View calls fn with a snapshot of the store. It never waits for a write.
func (s *Store) View(fn func(*Tx) error) error {
	s.handle.RLock()
	defer s.handle.RUnlock()
	if s.db == nil {
		return ErrClosed
	}
	s.db.trimmer.noteUse()
	tx := &Tx{store: s, version: s.settled.Load()}
	tx.txn = s.db.NewTransaction(false)
	defer tx.txn.Discard()
	return fn(tx)
}

// Update calls fn once, with no other writer running. If fn returns nil, all that it
// wrote is committed and synced; if Update returns an error, none of it was.
func (s *Store) Update(fn func(*Tx) error) error {
	s.writer.Lock()
	defer s.writer.Unlock()
	for _, step := range []func() error{s.CheckPlace, s.resume, s.reclaim, s.redate} {
		if err := step(); err != nil {
			return err
		}
	}
	return s.update(fn)
}

// update is Update for a caller that is the writer.
func (s *Store) update(fn func(*Tx) error) error {
	s.handle.RLock()
	defer s.handle.RUnlock()
	if s.db == nil {
		return ErrClosed
	}
	tx := &Tx{store: s, version: s.Version(), writable: true, txn: s.db.NewTransaction(true)}
	defer tx.finish()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.commit()
}

// Read is [Store.View] for a function with a result.
func Read[T any](s *Store, fn func(*Tx) (T, error)) (result T, err error) {
	err = s.View(func(tx *Tx) error { result, err = fn(tx); return err })
	return result, err
}

// Write is [Store.Update] for a function with a result.
func Write[T any](s *Store, fn func(*Tx) (T, error)) (result T, err error) {
	err = s.Update(func(tx *Tx) error { result, err = fn(tx); return err })
	return result, err
}

func (tx *Tx) commit() error {
	// A transaction that wrote nothing commits only to reserve more versions, when few are left.
	if s := tx.store; len(tx.writes) == 0 && (tx.version == s.Version() || s.counter < s.ceiling-lease/2) {
		return nil
	}
	if err := tx.store.admit(tx.size, tx.frees || !tx.saves); err != nil {
		return err
	}
	if err := tx.saveCounters(); err != nil {
		return err
	}
	if err := tx.store.db.commit(tx.txn, tx.writes); err != nil {
		return fmt.Errorf("not saved: %w", err)
	}
	tx.store.ceiling = tx.ceiling
	return nil
}

func (tx *Tx) finish() {
	s := tx.store
	tx.txn.Discard()
	s.settled.Store(max(min(s.counter, s.ceiling), s.opened))
	if tx.marksGarbage {
		if err := s.sweep(); err != nil {
			s.log.Warn("could not remove deleted records yet", "error", err)
		}
	}
	if tx.journaled {
		select {
		case s.written <- struct{}{}:
		default:
		}
	}
}

// checkSize keeps an oversized value from Badger, whose refusal would quote it.
func checkSize(payload []byte) error {
	if len(payload) > maxPayload {
		return contract.CodeTooLarge.Errorf("not saved: one record of %d MiB is over the limit of %d MiB", len(payload)>>20, contract.MaxFrame>>20)
	}
	return nil
}

func (tx *Tx) put(k key, payload []byte) error {
	if err := checkSize(payload); err != nil {
		return err
	}
	return tx.add(write{k, seal(k, payload)})
}

func (tx *Tx) delete(k key) error { return tx.add(write{key: k}) }

func (tx *Tx) add(w write) error {
	if tx.writable && tx.store.mode == modeReadOnly {
		return cmp.Or(tx.store.CheckSpace(0), tx.store.errFull(saveFloor))
	}
	err := w.apply(tx.txn)
	if errors.Is(err, badger.ErrTxnTooBig) {
		return contract.CodeTooLarge.Errorf("not saved: the change has too many parts for one write; make it in steps")
	} else if err != nil {
		return err
	}
	tx.writes = append(tx.writes, w)
	tx.size += w.size()
	tx.saves = tx.saves || w.value != nil
	return nil
}
