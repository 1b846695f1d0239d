package storage

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sys/unix"
)

// BenchmarkBadger measures Badger alone, with the store's options: what no code around it can beat.
// Run it with -benchtime 1x.
func BenchmarkBadger(b *testing.B) {
	const sessions = 10_000
	rng, dir := rand.New(rand.NewPCG(1, 2)), b.TempDir()
	value := []byte(noise(rng, 1<<20))

	b.Run("create", func(b *testing.B) {
		b.ReportMetric(medianMS(20, func() time.Duration { return timeOpen(b, b.TempDir()) }), "ms")
	})
	b.Run("commit", func(b *testing.B) {
		db, file := openBare(b, b.TempDir()), must(os.Create(filepath.Join(b.TempDir(), "synced")))
		defer db.Close()
		defer file.Close()
		// Fewer commits than make the system read ahead in the log, which the store prevents.
		const commits = 500
		sync := medianMS(commits, timed(func() {
			must(file.Write(value[:500]))
			check(b, unix.Fdatasync(int(file.Fd())))
		}))
		commit := medianMS(commits, timed(func() {
			check(b, db.Update(func(txn *badger.Txn) error { return txn.Set(key{kindSession}.number(rng.Int64()), value[:500]) }))
		}))
		b.ReportMetric(commit, "ms")
		b.ReportMetric(commit/sync, "fsyncs")
	})
	b.Run("seed", func(b *testing.B) {
		debug.FreeOSMemory()
		check(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets the peak
		db := openBare(b, dir)
		defer db.Close()
		for n := range int64(sessions) {
			check(b, db.Update(func(txn *badger.Txn) error { return putLikeASession(txn, n, value[rng.IntN(1<<19):]) }))
		}
		b.ReportMetric(peakMiB(), "peak-MiB")
	})
	b.Run("open", func(b *testing.B) {
		b.ReportMetric(medianMS(20, func() time.Duration { return timeOpen(b, dir) }), "ms")
	})
	b.Run("list", func(b *testing.B) {
		db := openBare(b, dir)
		defer db.Close()
		b.ReportMetric(medianMS(50, timed(func() { equal(b, "the summaries", countListed(db), sessions) })), "ms")
	})
}

func openBare(b *testing.B, dir string) *badger.DB {
	return must(badger.Open(badgerOptions(dir, 0, hclog.NewNullLogger())))
}

func timeOpen(b *testing.B, dir string) time.Duration {
	began := time.Now()
	db := openBare(b, dir)
	took := time.Since(began)
	check(b, db.Close())
	return took
}

// putLikeASession sets keys and values of the kinds and sizes that a session of 20 messages has.
func putLikeASession(txn *badger.Txn, n int64, value []byte) error {
	id := string(value[:36])
	writes := []write{{key{kindMeta}, value[:16]}, {sessionKey(id), value[:170]}, {rangePrefix(n%20, 0).number(-n).name(id), value[:170]}}
	for i := range 20 {
		writes = append(writes, write{messageKey(n, i), value[:500]}, write{idsKey(n).hash(strconv.Itoa(i)), value[:6]})
	}
	for _, w := range writes {
		if err := w.apply(txn); err != nil {
			return err
		}
	}
	return nil
}

func countListed(db *badger.DB) (count int) {
	txn := db.NewTransaction(false)
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{Prefix: key{kindList}})
	defer it.Close()
	for it.Rewind(); it.Valid(); it.Next() {
		if it.Item().Value(func([]byte) error { return nil }) == nil {
			count++
		}
	}
	return count
}

func timed(f func()) func() time.Duration {
	return func() time.Duration {
		began := time.Now()
		f()
		return time.Since(began)
	}
}

func medianMS(samples int, sample func() time.Duration) float64 {
	times := make([]time.Duration, samples)
	for i := range times {
		times[i] = sample()
	}
	slices.Sort(times)
	return times[samples/2].Seconds() * 1000
}

func peakMiB() float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}
