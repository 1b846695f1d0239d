package storage

import (
	"fmt"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/hashicorp/go-hclog"
)

const (
	memTableSize = 16 << 20
	// A value of valueThreshold or more goes to the value log, and takes no room in a
	// transaction, which holds 15% of a memtable.
	valueThreshold = 256 << 10
)

// badgerOptions trade Badger's defaults, which suit a server, for a quick start and little memory.
// size is that of the tables in dir.
func badgerOptions(dir string, size int64, log hclog.Logger) badger.Options {
	opts := badger.DefaultOptions(dir)
	opts.BaseTableSize, opts.TableSizeMultiplier = tableSize(size), 1
	return opts.
		WithLogger(badgerLog{log.Named("badger")}).
		WithSyncWrites(true).
		WithDetectConflicts(false). // there is one writer at a time
		WithMetricsEnabled(false).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(maxPayload + 1<<20).
		// Records are compressed one by one, so that a bad byte cannot spoil its neighbours.
		// Blocks are then read in place, and need no cache.
		WithCompression(options.None).
		WithBlockCacheSize(0).
		// A merge builds a block again, at twice the size, for a record that overflows it. With
		// Badger's 4 KiB, tool output would treble its buffers.
		WithBlockSize(16 << 10).
		WithNumCompactors(2).
		WithNumLevelZeroTables(3). // so that merging them fits in saveFloor
		WithNumLevelZeroTablesStall(8).
		WithCompactL0OnClose(true) // or each short run would leave one more table
}

// tableSize returns how large the tables of a store should be. A merge builds up to thirteen at
// once, each in a buffer of twice that size, and every start opens them all. So they are small
// until there would be too many.
func tableSize(storeSize int64) int64 {
	const smallest, largest, most = 2 << 20, 8 << 20, 100
	size := int64(smallest)
	for size < largest && storeSize/size > most {
		size *= 2 // Badger rounds a buffer up to a power of two
	}
	return size
}

// badgerLog passes Badger's lines to hclog, its routine ones a level lower.
type badgerLog struct{ log hclog.Logger }

func (l badgerLog) Errorf(format string, args ...any)   { l.print(hclog.Error, format, args) }
func (l badgerLog) Warningf(format string, args ...any) { l.print(hclog.Warn, format, args) }
func (l badgerLog) Infof(format string, args ...any)    { l.print(hclog.Debug, format, args) }
func (l badgerLog) Debugf(format string, args ...any)   { l.print(hclog.Trace, format, args) }

func (l badgerLog) print(level hclog.Level, format string, args []any) {
	if level >= l.log.GetLevel() {
		l.log.Log(level, strings.TrimSpace(fmt.Sprintf(format, args...)))
	}
}
