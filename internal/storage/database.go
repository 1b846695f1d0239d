package storage

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/hashicorp/go-hclog"
)

// A database is an open Badger, with the receipt for its files. Only the writer may call the
// methods that are declared here.
type database struct {
	*badger.DB
	dir     string
	log     hclog.Logger
	trimmer *trimmer

	mirror string // the temporary folder that Badger has in the place of dir, if any

	receipt     receipt
	receiptFile *os.File // nil if it cannot be written

	// overwritten counts the bytes of the large values that have been replaced since opening.
	overwritten int64
}

// open opens the surveyed files.
func (s *survey) open(log hclog.Logger, m mode) (db *database, err error) {
	db = &database{dir: s.dir, log: log, receipt: receipt{s.lastSave, s.receipt.valueLogs}}
	opts := badgerOptions(s.dir, s.tablesSize(), log)
	if m != modeNormal {
		opts = opts.WithNumCompactors(0).WithCompactL0OnClose(false).WithNumLevelZeroTablesStall(math.MaxInt32)
	}
	if m == modeReadOnly {
		err = db.openReadOnly(s, opts.WithReadOnly(true))
	} else {
		err = db.openWritable(s, opts)
	}
	if err != nil {
		return nil, err
	}
	db.trimmer = startTrimmer(db.DB, db.dir)
	return db, nil
}

func (db *database) openWritable(s *survey, opts badger.Options) error {
	for _, name := range s.useless {
		if err := os.Remove(filepath.Join(s.dir, name)); err != nil {
			return err
		}
	}
	err := s.sealValueLog()
	if err != nil {
		return err
	}
	if db.DB, err = badger.Open(opts); err != nil {
		return err
	}
	if db.receiptFile, err = os.OpenFile(filepath.Join(s.dir, receiptFile), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		db.log.Warn("cannot keep the store's receipt", "error", err)
	}
	db.updateReceipt(true)
	return nil
}

// sealValueLog ends the last value log and starts an empty one after it. Badger cuts the last
// log off at the first bad checksum, so one bad byte would cost every value after it.
func (s *survey) sealValueLog() error {
	logs := s.named(valueLogExt)
	if len(logs) == 0 {
		return nil
	}
	last := logs[len(logs)-1]
	used, hasValues := s.receipt.valueLogs[last]
	number, err := strconv.Atoi(strings.TrimSuffix(last, valueLogExt))
	if !hasValues || err != nil {
		return err
	}
	if used, err = valueLogEnd(filepath.Join(s.dir, last), used); err != nil {
		return err
	}
	next := filepath.Join(s.dir, fmt.Sprintf("%06d%s", number+1, valueLogExt))
	return errors.Join(os.Truncate(filepath.Join(s.dir, last), used), os.WriteFile(next, make([]byte, logHeaderSize), 0o600))
}

func (db *database) openReadOnly(s *survey, opts badger.Options) (err error) {
	if !s.needsRecovery() {
		db.DB, err = badger.Open(opts)
		return err
	}
	if db.mirror, err = s.mirror(); err != nil {
		return err
	}
	db.DB, err = badger.Open(opts.WithDir(db.mirror).WithValueDir(db.mirror))
	if err != nil {
		return errors.Join(err, os.RemoveAll(db.mirror))
	}
	// Badger has the copies mapped. Without their names, a kill leaves no text behind.
	for name := range s.logs {
		_ = os.Remove(filepath.Join(db.mirror, name))
	}
	return nil
}

// commit commits txn, which has the given writes, and notes it in the receipt.
func (db *database) commit(txn *badger.Txn, writes []write) error {
	overwritten := db.replacedBy(writes)
	if err := txn.Commit(); err != nil {
		return err
	}
	db.overwritten += overwritten
	var size int64
	usesValueLog := false
	for _, w := range writes {
		size += w.size()
		usesValueLog = usesValueLog || len(w.value) >= valueThreshold
		if len(w.key) == 1 && w.key[0] == kindMeta {
			latest := db.NewTransaction(false)
			db.receipt.lastSave = latest.ReadTs()
			latest.Discard()
		}
	}
	db.updateReceipt(usesValueLog)
	db.trimmer.noteCommit(size)
	return nil
}

// replacedBy returns the size of the values that the large ones among writes will replace.
func (db *database) replacedBy(writes []write) (size int64) {
	const large = 16 << 10
	for _, w := range writes {
		// Only a table's records, such as drafts, are written again and again.
		if len(w.value) >= large && (w.key[0] == kindRow || w.key[0] == kindGlobal) {
			_ = db.View(func(txn *badger.Txn) error {
				if item, err := txn.Get(w.key); err == nil {
					size += item.ValueSize()
				}
				return nil
			})
		}
	}
	return size
}

// updateReceipt only logs a failure, because a receipt that is behind does no harm.
func (db *database) updateReceipt(measure bool) {
	if db.receiptFile == nil {
		return
	}
	var err error
	if measure {
		err = db.receipt.measureValueLogs(db.dir)
	}
	if err = errors.Join(err, db.receipt.writeTo(db.receiptFile)); err != nil {
		db.log.Debug("could not update the store's receipt", "error", err)
	}
}

// collectValueLogs deletes the value logs that are mostly garbage. No transaction may be open,
// or Badger would put the deletion off until after the receipt has been written.
func (db *database) collectValueLogs() {
	if len(db.receipt.valueLogs) == 0 || db.receiptFile == nil {
		return
	}
	db.trimmer.busy.Lock() // a trim has an iterator open
	defer db.trimmer.busy.Unlock()
	// After a crash, the receipt must not ask for a log that was deleted.
	if (receipt{lastSave: db.receipt.lastSave}).writeTo(db.receiptFile) != nil || db.receiptFile.Sync() != nil {
		return
	}
	_ = db.RunValueLogGC(0.5) // an error is how it says that there was nothing to collect
	db.updateReceipt(true)
}

func (db *database) close() error {
	db.trimmer.stop()
	err := db.Close()
	if db.receiptFile != nil {
		err = errors.Join(err, db.receiptFile.Close())
	}
	if db.mirror != "" {
		err = errors.Join(err, os.RemoveAll(db.mirror))
	}
	return err
}
