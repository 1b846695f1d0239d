package storage

import "testing"

func TestTablesGrowWithTheStore(t *testing.T) {
	for store, want := range map[int64]int64{0: 2 << 20, 160 << 20: 2 << 20, 300 << 20: 4 << 20, 1 << 40: 8 << 20} {
		equal(t, "the size of a table", tableSize(store), want)
	}
}
