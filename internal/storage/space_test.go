package storage

import (
	"sync/atomic"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func create(s *Store, id string, messages ...contract.Message) error {
	_, err := Write(s, func(tx *Tx) (contract.Session, error) {
		return tx.CreateSession(contract.Session{ID: id}, messages...)
	})
	return err
}

func remove(s *Store, id string) error {
	_, err := Write(s, func(tx *Tx) (bool, error) { return tx.DeleteSession(id) })
	return err
}

func listed(t testing.TB, s *Store) (ids []string) {
	view(t, s, func(tx *Tx) { ids = idsOf(list(tx, contract.ListParams{})) })
	return ids
}

func TestAFullDisk(t *testing.T) {
	var free atomic.Int64
	free.Store(1 << 40)
	dir, opts := t.TempDir(), Options{FreeSpace: free.Load}
	s := open(t, dir, opts)
	for _, id := range []string{"a", "b", "c"} {
		check(t, create(s, id, transcript(id, 3)...))
	}
	refused := func(what string, err error) { t.Helper(); equal(t, what, contract.CodeOf(err), contract.CodeDiskFull) }

	free.Store(saveFloor - 1)
	refused("a small write", create(s, "d"))
	refused("a staged write", create(s, "d", transcript("d", inlineKeys)...))
	check(t, remove(s, "a"))
	check(t, s.Close())

	free.Store(0)
	s = open(t, dir, opts)
	equal(t, "with no room", listed(t, s), []string{"c", "b"})
	refused("with no room", create(s, "d"))
	refused("a delete with no room", remove(s, "b"))

	free.Store(2 * slack)
	check(t, remove(s, "b"))
	refused("with little room", create(s, "d"))

	free.Store(1 << 40)
	check(t, create(s, "d"))
	equal(t, "with room again", listed(t, reopen(t, s)), []string{"d", "c"})
}
