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
func badgerOptions(dir string, log hclog.Logger) badger.Options {
	return badger.DefaultOptions(dir).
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
		WithNumCompactors(2).
		WithNumLevelZeroTables(3). // so that merging them fits in saveFloor
		WithNumLevelZeroTablesStall(8).
		WithCompactL0OnClose(true) // or each short run would leave one more table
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
