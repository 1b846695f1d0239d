package storage

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A Table is the name of a set of JSON records of type T, each under a key. The name is
// part of the format on disk; names that start with a dot are the store's own.
//
//	const providers storage.Table[Provider] = "providers"
//
// A damaged record is logged, and reads as absent.
type Table[T any] string

func (t Table[T]) prefix() key { return key{kindGlobal}.text(string(t)).bytes(0) }

// Get returns the record under name, and whether there is one.
func (t Table[T]) Get(tx *Tx, name string) (T, bool, error) {
	return getRow[T](tx, t.prefix().name(name))
}

// Put stores v under name.
func (t Table[T]) Put(tx *Tx, name string, v T) error { return putRow(tx, t.prefix().name(name), v) }

// Delete removes the record under name, if there is one.
func (t Table[T]) Delete(tx *Tx, name string) error { return tx.delete(t.prefix().name(name)) }

// List returns the records whose names start with prefix, in the order of their names.
func (t Table[T]) List(tx *Tx, prefix string) ([]T, error) {
	return listRows[T](tx, t.prefix().text(prefix))
}

// A SessionTable is like a [Table], but each record belongs to a session and is deleted
// with it. In a session that does not exist, Put is NOT_FOUND and the rest find nothing.
type SessionTable[T any] string

func (t SessionTable[T]) prefix() key { return key{kindRow}.text(string(t)).bytes(0) }

// of returns the prefix of a session's records.
func (t SessionTable[T]) of(tx *Tx, sessionID string) (key, error) {
	h, err := tx.head(sessionID)
	return t.prefix().number(h.number), err
}

// Get returns the session's record under name, and whether there is one.
func (t SessionTable[T]) Get(tx *Tx, sessionID, name string) (v T, found bool, err error) {
	prefix, err := t.of(tx, sessionID)
	if err != nil {
		return v, false, unlessMissing(err)
	}
	return getRow[T](tx, prefix.name(name))
}

// Put stores v under name. The session's summary stays as it is.
func (t SessionTable[T]) Put(tx *Tx, sessionID, name string, v T) error {
	prefix, err := t.of(tx, sessionID)
	if err != nil {
		return err
	}
	return putRow(tx, prefix.name(name), v)
}

// Delete removes the session's record under name, if there is one.
func (t SessionTable[T]) Delete(tx *Tx, sessionID, name string) error {
	prefix, err := t.of(tx, sessionID)
	if err != nil {
		return unlessMissing(err)
	}
	return tx.delete(prefix.name(name))
}

// List returns the session's records whose names start with prefix, in the order of their names.
func (t SessionTable[T]) List(tx *Tx, sessionID, prefix string) ([]T, error) {
	session, err := t.of(tx, sessionID)
	if err != nil {
		return []T{}, unlessMissing(err)
	}
	return listRows[T](tx, session.text(prefix))
}

// A Row is a record of a [SessionTable], with the session that it belongs to.
type Row[T any] struct {
	SessionID string
	Value     T
}

// All returns the records of every session, oldest session first.
func (t SessionTable[T]) All(tx *Tx) (rows []Row[T], err error) {
	prefix := t.prefix()
	err = tx.scan(prefix, nil, func(e entry) error {
		h, ok, err := tx.owner(e.key().numberAt(len(prefix)))
		if !ok {
			return err
		}
		row := Row[T]{SessionID: h.ID}
		if err = e.read(decodeInto(&row.Value)); err == nil {
			rows = append(rows, row)
		}
		return err
	})
	return rows, err
}

// tableOf returns the name of the table in a record's key.
func tableOf(k key) []byte {
	name, _, _ := bytes.Cut(k[1:], []byte{0})
	return name
}

// dropRows removes a session's records from every table.
func (tx *Tx) dropRows(number int64) error {
	for from := (key{kindRow}); ; {
		var table key
		err := tx.scan(key{kindRow}, from, func(e entry) error {
			table = key{kindRow}.bytes(tableOf(e.key())...)
			return errStop
		})
		if err != nil || table == nil {
			return err
		}
		if err := tx.drop(table.bytes(0).number(number)); err != nil {
			return err
		}
		from = table.bytes(1)
	}
}

func unlessMissing(err error) error {
	if contract.CodeOf(err) == contract.CodeNotFound {
		return nil
	}
	return err
}

func decodeInto(v any) func([]byte) error {
	return func(payload []byte) error {
		if err := json.Unmarshal(payload, v); err != nil {
			return errors.Join(ErrDamaged, err)
		}
		return nil
	}
}

func getRow[T any](tx *Tx, k key) (v T, found bool, err error) {
	found, err = tx.get(k, decodeInto(&v))
	if errors.Is(err, ErrDamaged) {
		return *new(T), false, nil
	}
	return v, found, err
}

func putRow(tx *Tx, k key, v any) error {
	payload, err := plainjson.Append(nil, v)
	if err != nil {
		return err
	}
	return tx.put(k, payload)
}

func listRows[T any](tx *Tx, prefix key) ([]T, error) {
	rows := []T{}
	err := tx.scan(prefix, nil, func(e entry) error {
		var v T
		err := e.read(decodeInto(&v))
		if err == nil {
			rows = append(rows, v)
		}
		return err
	})
	return rows, err
}
