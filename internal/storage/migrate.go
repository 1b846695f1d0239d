package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Schema is the version of the format that this program writes. It reads those from
// oldestSchema on. Raise it, by adding a migration, whenever the last release could lose
// something that is now stored: a new field is reason enough.
const (
	oldestSchema = 11
	Schema       = 12
)

// A migration turns the records of one schema into those of the next. It is given each in
// turn, and calls put for every record that is to take its place. A nil migration says that
// the records are valid as they are, which spares the store a copy.
type migration func(k key, payload []byte, put func(key, []byte) error) error

// migrations returns the step from each schema to the next, starting with oldestSchema.
func migrations() []migration {
	return []migration{
		nil, // to 12: a summary may end with its traits, and the store keeps a receipt
	}
}

// A history is the migrations that a store knows.
type history []migration

func (h history) newest() int { return oldestSchema + len(h) }

// rewrites reports whether the records of a schema differ from the newest's.
func (h history) rewrites(schema int) bool {
	return slices.ContainsFunc(h[schema-oldestSchema:], func(m migration) bool { return m != nil })
}

// upgrading returns a sink for records of a schema, which passes them on as the newest has them.
func (h history) upgrading(schema int, sink func(write) error) func(write) error {
	if !h.rewrites(schema) {
		return sink
	}
	put := func(k key, payload []byte) error { return sink(write{slices.Clone(k), seal(k, payload)}) }
	for _, step := range slices.Backward(h[schema-oldestSchema:]) {
		if next := put; step != nil {
			put = func(k key, payload []byte) error { return step(k, payload, next) }
		}
	}
	return func(w write) error {
		payload, err := unseal(w.key, w.value, new([]byte))
		if err != nil {
			return sink(w) // it stays damaged, for doctor to name
		}
		return put(w.key, payload)
	}
}

// schemaKey holds the schema that the records were last rewritten to, or nothing for the
// oldest. Unlike the schema file, it changes at the same instant as they do.
func schemaKey() key { return key{kindMeta, 's'} }

func (tx *Tx) recordSchema() (int, error) {
	schema := oldestSchema
	_, err := tx.get(schemaKey(), func(payload []byte) error {
		r := fieldReader{data: payload}
		schema = max(int(r.number()), oldestSchema)
		return r.err
	})
	if errors.Is(err, ErrDamaged) {
		return tx.store.history.newest(), nil // a migration that ran twice would do more harm
	}
	return schema, err
}

// migrate brings the open store to the newest schema. It builds a new store beside the old
// one, so a failure or a kill leaves one of the two whole.
func (s *Store) migrate() error {
	schema, err := Read(s, (*Tx).recordSchema)
	switch newest := s.history.newest(); {
	case err != nil:
		return err
	case schema > newest:
		return errNewer(s.dir, schema, newest)
	case !s.history.rewrites(schema):
		return nil
	}
	s.log.Info("migrating the store", "from", schema, "to", s.history.newest())
	err = s.buildNext(func(sink func(write) error) error {
		return s.View(func(tx *Tx) error { return tx.copyAll(s.history.upgrading(schema, sink)) })
	})
	if err != nil {
		return fmt.Errorf("it could not be brought from schema %d to %d, and is as it was: %w", schema, s.history.newest(), err)
	}
	if err := s.swapInNext(); err != nil {
		return err
	}
	return s.openFolder()
}

// copyAll passes on every record, without looking into any.
func (tx *Tx) copyAll(sink func(write) error) (fault error) {
	err := tx.scan(nil, nil, func(e entry) error {
		var value []byte
		if value, fault = e.item.ValueCopy(nil); fault == nil {
			fault = sink(write{slices.Clone(e.key()), value})
		}
		if fault != nil { // a scan would pass over ErrDamaged
			return errStop
		}
		return nil
	})
	if tx.brokenTables > 0 {
		return errors.New(brokenTableAdvice)
	}
	return cmp.Or(fault, err)
}
