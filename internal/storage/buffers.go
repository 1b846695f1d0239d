package storage

import (
	"reflect"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/ristretto/v2/z"
)

// spareBuffers is Badger's pool of the buffers in which it builds tables. A buffer never shrinks,
// and each flush of a memtable makes another one many times larger than a merge needs. Badger
// empties the pool only when it is idle, so a long import would keep some 200 MiB there.
type spareBuffers struct{ pool *z.AllocatorPool }

// spareBuffersOf finds the pool, for which Badger has no option. A test fails if an upgrade moves it.
func spareBuffersOf(db *badger.DB) spareBuffers {
	field := reflect.ValueOf(db).Elem().FieldByName("allocPool")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*z.AllocatorPool]() {
		return spareBuffers{}
	}
	return spareBuffers{(*z.AllocatorPool)(field.UnsafePointer())}
}

// drop leaves the spare buffers to the collector, and returns their size. The database must be open.
func (b spareBuffers) drop() (size uint64) {
	const least = 512
	for {
		buffer := b.pool.Get(least, "") // an empty or nil pool makes one of that size
		held := buffer.Allocated()
		if buffer.Release(); held <= least {
			return size
		}
		size += held
	}
}
