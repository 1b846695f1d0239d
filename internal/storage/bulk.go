package storage

import (
	"errors"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// What is too large for one of Badger's transactions is made all or nothing by garbage
// marks. A mark names a key prefix that nothing refers to, and that is never used again.
// New keys are staged under a mark, which the commit that refers to them lifts; old keys
// are marked by the commit that stops referring to them. Marked keys are then swept.

// inlineKeys and inlineBytes bound the bulk that a transaction takes on itself.
const (
	inlineKeys  = 1000
	inlineBytes = 1 << 20
)

// putAll stores writes, whose keys all start with one of the unused prefixes.
func (tx *Tx) putAll(writes []write, prefixes ...key) error {
	size := 0
	for _, w := range writes {
		size += len(w.value)
	}
	if tx.inline+size > inlineBytes || len(tx.writes)+len(writes) > inlineKeys {
		return tx.stage(writes, int64(size), prefixes)
	}
	tx.inline += size
	for _, w := range writes {
		if err := tx.add(w); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) stage(writes []write, size int64, prefixes []key) error {
	s := tx.store
	if !tx.writable {
		return badger.ErrReadOnlyTxn
	}
	if err := s.CheckSpace(size); err != nil {
		return err
	}
	// The counters go first, so that no later run can draw these prefixes again.
	marks := []write{{key{kindMeta}, seal(key{kindMeta}, s.counters())}}
	for _, prefix := range prefixes {
		marks = append(marks, write{garbageKey(prefix), seal(garbageKey(prefix), nil)})
	}
	tx.marksGarbage = true
	if err := s.commitInSteps(append(marks, writes...), false); err != nil {
		return err
	}
	// Move to a snapshot that has the staged keys.
	tx.txn.Discard()
	tx.txn = s.db.NewTransaction(true)
	for _, w := range tx.writes {
		if err := w.apply(tx.txn); err != nil {
			return err
		}
	}
	for _, prefix := range prefixes {
		if err := tx.delete(garbageKey(prefix)); err != nil {
			return err
		}
	}
	return nil
}

// commitInSteps commits writes in order, in as many transactions as they need.
func (s *Store) commitInSteps(writes []write, frees bool) error {
	for len(writes) > 0 {
		n, err := s.commitSome(writes, frees)
		if err != nil {
			return err
		}
		writes = writes[n:]
	}
	return nil
}

func (s *Store) commitSome(writes []write, frees bool) (n int, err error) {
	txn := s.db.NewTransaction(true)
	defer txn.Discard()
	var size int64
	for ; n < len(writes) && size < memTableSize; n++ {
		if err := writes[n].apply(txn); errors.Is(err, badger.ErrTxnTooBig) && n > 0 {
			break
		} else if err != nil {
			return 0, err
		}
		size += writes[n].size()
	}
	if err := s.admit(size, frees); err != nil {
		return 0, err
	}
	return n, s.db.commit(txn, writes[:n])
}

// drop removes all the keys that have prefix, which must never be used again.
func (tx *Tx) drop(prefix key) error {
	room := inlineKeys - len(tx.writes)
	var keys []key
	err := tx.scan(prefix, nil, func(e entry) error {
		if keys = append(keys, slices.Clone(e.key())); len(keys) > room {
			return errStop
		}
		return nil
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	if len(keys) > room {
		tx.marksGarbage = true
		return tx.put(garbageKey(prefix), nil)
	}
	for _, k := range keys {
		if err := tx.delete(k); err != nil {
			return err
		}
	}
	return nil
}

// garbage returns the marked prefixes.
func (tx *Tx) garbage() (prefixes []key, err error) {
	err = tx.scan(key{kindGarbage}, nil, func(e entry) error {
		// Reading checks the key: a damaged mark must not condemn something else.
		return e.read(func([]byte) error {
			prefixes = append(prefixes, slices.Clone(e.key()[1:]))
			return nil
		})
	})
	return prefixes, err
}

// sweep deletes what is marked as garbage, and then each mark. The caller is the writer.
func (s *Store) sweep() error {
	tx := &Tx{store: s, txn: s.db.NewTransaction(false)}
	defer tx.txn.Discard()
	prefixes, err := tx.garbage()
	if err != nil {
		return err
	}
	for _, prefix := range prefixes {
		var deletes []write
		err := tx.scan(prefix, nil, func(e entry) error {
			deletes = append(deletes, write{key: slices.Clone(e.key())})
			return nil
		})
		if err != nil {
			return err
		}
		if err := s.commitInSteps(append(deletes, write{key: garbageKey(prefix)}), true); err != nil {
			return err
		}
	}
	return nil
}
