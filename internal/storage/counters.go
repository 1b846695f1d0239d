package storage

import (
	"errors"

	"github.com/berth/berth/pkg/contract"
)

// lease is how many versions each write reserves, so that taking one needs no write.
const lease = 1 << 20

// Version returns the store's version: every change up to it is visible to a new transaction.
func (s *Store) Version() int64 { return s.settled.Load() }

// NextVersion takes a version for a change that is not stored, such as a status.
// It waits for the running write, so within one use [Tx.NextVersion].
func (s *Store) NextVersion() int64 {
	version, err := Write(s, func(tx *Tx) (int64, error) { return tx.NextVersion(), nil })
	if err != nil {
		s.log.Debug("could not reserve versions", "error", err)
	}
	return max(version, s.Version())
}

// Version returns the store's version as this transaction sees it.
func (tx *Tx) Version() int64 { return tx.version }

// NextVersion takes a version within an Update. The store also uses these numbers to
// name things, because none is ever used twice.
func (tx *Tx) NextVersion() int64 {
	if tx.writable {
		tx.store.counter++
		tx.version = tx.store.counter
	}
	return tx.version
}

func (tx *Tx) saveCounters() error {
	tx.ceiling = tx.store.counter + lease
	return tx.put(key{kindMeta}, tx.store.counters())
}

func (s *Store) counters() fields { return encodeCounters(s.counter+lease, s.clock.saved()) }

func encodeCounters(ceiling int64, clock contract.Time) fields {
	return fields{}.number(ceiling).number(int64(clock))
}

func (s *Store) loadCounters(tx *Tx) error {
	_, err := tx.get(key{kindMeta}, func(payload []byte) error {
		r := fieldReader{data: payload}
		s.ceiling = r.number()
		s.clock.restore(contract.Time(r.number()))
		return r.err
	})
	if errors.Is(err, ErrDamaged) {
		// Versions are taken far more slowly than microseconds pass.
		s.ceiling, err = s.clock.now().UnixMicro(), nil
	}
	s.counter, s.opened = s.ceiling+1, s.ceiling+1
	s.settled.Store(s.counter)
	return err
}
