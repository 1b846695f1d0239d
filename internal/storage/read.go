package storage

import (
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// get calls fn with the payload of k, if there is one. fn must not keep it, nor read more.
func (tx *Tx) get(k key, fn func(payload []byte) error) (found bool, err error) {
	var item *badger.Item
	if !tx.survive(func() { item, err = tx.txn.Get(k) }) {
		return true, ErrDamaged
	}
	if errors.Is(err, badger.ErrKeyNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, entry{tx, item}.read(fn)
}

// An entry is a stored key whose value has not been read.
type entry struct {
	tx   *Tx
	item *badger.Item
}

// key is valid until the scan moves on.
func (e entry) key() key { return e.item.Key() }

// read calls fn with the payload, and logs damage that it or fn finds.
func (e entry) read(fn func(payload []byte) error) error {
	err := e.item.Value(func(value []byte) error {
		payload, err := unseal(e.key(), value, &e.tx.scratch)
		if err != nil {
			return err
		}
		return fn(payload)
	})
	if errors.Is(err, ErrDamaged) {
		e.tx.store.report(fmt.Sprintf("key %x", e.key()))
	}
	return err
}

// errStop ends a scan early, without an error.
var errStop = errors.New("stop")

// scan calls fn for each key that has prefix, in order, beginning at from if it is not nil.
// A record that fn finds damaged is passed over. A table with damaged framing ends the scan early.
func (tx *Tx) scan(prefix, from key, fn func(entry) error) error {
	it := tx.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	for ok := tx.survive(func() { it.Seek(from) }); ok && it.Valid(); ok = tx.survive(it.Next) {
		if err := fn(entry{tx, it.Item()}); errors.Is(err, errStop) {
			break
		} else if err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	return nil
}

// survive runs a step of Badger's, which panics if the framing of a table is damaged.
func (tx *Tx) survive(step func()) (ok bool) {
	defer func() {
		if !ok {
			_ = recover() // its text may quote a record
			tx.brokenTables++
			tx.store.report("a table")
		}
	}()
	step()
	return true
}

// report logs damage, once for each place.
func (s *Store) report(place string) {
	if _, known := s.reported.LoadOrStore(place, true); !known {
		s.log.Error("a record is damaged; run berth doctor", "in", place)
	}
}
