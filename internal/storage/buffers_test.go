package storage

import "testing"

func TestBadgersSpareBuffersAreDropped(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	spare := spareBuffersOf(s.db.DB)
	if spare.pool == nil {
		t.Fatal("this Badger has no allocPool: see whether a large import still keeps to its memory")
	}
	s.db.trimmer.stop() // or it might come first
	spare.pool.Return(spare.pool.Get(1<<20, ""))
	if first, second := spare.drop(), spare.drop(); first < 1<<20 || second != 0 {
		t.Errorf("%d bytes were dropped, and then %d", first, second)
	}
}
