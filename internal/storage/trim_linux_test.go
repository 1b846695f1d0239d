package storage

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// detailOf returns a line of /proc/self/smaps for each of the store's files with an extension.
func detailOf(t *testing.T, s *Store, ext, label string) (values []string) {
	t.Helper()
	smaps := string(must(os.ReadFile("/proc/self/smaps")))
	for _, m := range mappings(s.db.dir) {
		_, details, found := strings.Cut(smaps, fmt.Sprintf("%x-%x ", m.start, m.end))
		if found && filepath.Ext(m.name) == ext {
			_, details, _ = strings.Cut(details, "\n"+label+":")
			value, _, _ := strings.Cut(details, "\n")
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		t.Fatalf("no %s file is mapped", ext)
	}
	return values
}

func resident(t *testing.T, s *Store, ext string) (bytes int64) {
	t.Helper()
	for _, value := range detailOf(t, s, ext, "Rss") {
		var kilobytes int64
		must(fmt.Sscan(value, &kilobytes))
		bytes += kilobytes << 10
	}
	return bytes
}

// storeMegabytes stores sessions of 1 MB from a number on, and returns the text of each one's messages.
func storeMegabytes(t *testing.T, s *Store, from, to int) (text string) {
	text = noise(rand.New(rand.NewPCG(1, 2)), 100_000)
	messages := transcript("m", 10)
	for i := range messages {
		messages[i].Content = text
	}
	for n := from; n < to; n++ {
		check(t, create(s, fmt.Sprint(n), messages...))
	}
	return text
}

func readAll(t *testing.T, s *Store, sessions int, want string) {
	t.Helper()
	view(t, s, func(tx *Tx) {
		for n := range sessions {
			for _, m := range must(tx.Transcript(fmt.Sprint(n))) {
				if m.Content != want {
					t.Fatalf("message %s of session %d has changed", m.ID, n)
				}
			}
		}
	})
}

func TestWhatIsReadLeavesTheProcess(t *testing.T) {
	const sessions = 3 * mappedBudget >> 20
	s := open(t, t.TempDir(), Options{})
	text := storeMegabytes(t, s, 0, sessions)
	s = reopen(t, s)
	readAll(t, s, sessions, text)
	awaitTablesWithin(t, s, mappedBudget+mappedBudget/2)
	readAll(t, s, sessions, text)
}

func awaitTablesWithin(t *testing.T, s *Store, bytes int64) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); resident(t, s, ".sst") > bytes; <-time.After(trimInterval) {
		if time.Now().After(limit) {
			t.Fatalf("%d bytes of tables stay in the process", resident(t, s, ".sst"))
		}
	}
}

func TestWhatOpeningReadsLeavesTheProcess(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	storeMegabytes(t, s, 0, 3)
	check(t, s.Close())
	s = must(newStore(s.Dir(), Options{}))
	defer s.Close()
	check(t, s.openFolder()) // which reads no record
	awaitTablesWithin(t, s, 0)
}

func TestOneSlowTrimDoesNotLiftTheBudget(t *testing.T) {
	// From a base of nothing, this program's pages stand for those that came during the trim.
	if base := open(t, t.TempDir(), Options{}).db.trimmer.trim(0); base > mappedBudget/2 {
		t.Errorf("%d bytes now count as other files", base)
	}
}

func TestTheLogIsCachedInSinglePagesAndReleased(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	storeMegabytes(t, s, 0, 4)
	if flags := detailOf(t, s, writeAheadExt, "VmFlags")[0]; !slices.Contains(strings.Fields(flags), "rr") {
		t.Errorf("the log's flags are%s, without random reads", flags)
	}
	if size := resident(t, s, writeAheadExt); size > 2*logStretch {
		t.Errorf("%d bytes of the log stay in the process", size)
	}
}

func TestTrimmingDuringMergesLosesNothing(t *testing.T) {
	const sessions = 4 * memTableSize >> 20 // enough to start a merge
	s := open(t, t.TempDir(), Options{})
	merged := make(chan struct{})
	var trimming sync.WaitGroup
	trimming.Go(func() {
		for tick := time.Tick(2 * time.Millisecond); ; {
			select {
			case <-tick:
				s.db.trimmer.trim(0)
			case <-merged:
				return
			}
		}
	})
	stop := sync.OnceFunc(func() { close(merged); trimming.Wait() })
	defer stop()
	text := storeMegabytes(t, s, 0, sessions)
	for levels := s.db.Levels(); levels[len(levels)-1].NumTables == 0; levels = s.db.Levels() {
		<-time.After(trimInterval)
	}
	readAll(t, s, sessions, text)
	stop()
	readAll(t, reopen(t, s), sessions, text)
}
