package storage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// A manifest that has lost only its last change lists tables that are all there.
func TestEveryCutOfTheManifestIsRefusedOrHarmless(t *testing.T) {
	dir, little := t.TempDir(), Options{FreeSpace: func() int64 { return saveFloor / 2 }}
	s := open(t, dir, Options{})
	for _, id := range []string{"a", "b", "c"} {
		check(t, create(s, id))
	}
	check(t, s.Close())
	s = open(t, dir, little) // it merges no tables
	check(t, remove(s, "a"))
	check(t, s.Close())
	check(t, os.Remove(filepath.Join(dir, storeFolder, receiptFile))) // as in a store of schema 11

	path := filepath.Join(dir, storeFolder, "MANIFEST")
	whole := must(os.ReadFile(path))
	for size := range whole {
		check(t, os.WriteFile(path, whole[:size], 0o600))
		if _, err := surveyFiles(filepath.Dir(path)); !strings.Contains(fmt.Sprint(err), "MANIFEST") {
			t.Errorf("cut to %d of %d bytes: got %v", size, len(whole), err)
		}
	}
	check(t, os.WriteFile(path, whole, 0o600))
	equal(t, "tasks", listed(t, open(t, dir, Options{})), []string{"c", "b"})
}

func TestABadByteInAValueLogCostsOneValue(t *testing.T) {
	s, rng := open(t, t.TempDir(), Options{}), rand.New(rand.NewPCG(1, 2))
	var refs [2]string
	for i := range refs {
		update(t, s, func(tx *Tx) { refs[i] = must(tx.PutBlob([]byte(noise(rng, 2*valueThreshold)))) })
	}
	check(t, s.Close())
	log := must(os.OpenFile(must(filepath.Glob(filepath.Join(s.Dir(), storeFolder, "*.vlog")))[0], os.O_WRONLY, 0))
	must(log.WriteAt([]byte("bad"), 1000))
	check(t, log.Close())
	view(t, reopen(t, reopen(t, s)), func(tx *Tx) {
		equal(t, "whole", []bool{must(tx.HasBlob(refs[0])), must(tx.HasBlob(refs[1]))}, []bool{false, true})
	})
}

func TestADisplacedStoreRefusesWritesAndLeavesItsSuccessorAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		return // an open folder cannot be moved
	}
	for name, displace := range map[string]func(dir string) error{
		"moved":   func(dir string) error { return os.Rename(dir, dir+".old") },
		"removed": os.RemoveAll,
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "data")
			old := open(t, dir, Options{})
			check(t, create(old, "old"))
			check(t, displace(dir))
			next := open(t, dir, Options{})
			check(t, create(next, "new"))
			check(t, next.Close())
			before := files(t, dir)

			equal(t, "a save is refused", errors.Is(create(old, "late"), ErrDisplaced), true)
			equal(t, "a delete is refused", errors.Is(remove(old, "old"), ErrDisplaced), true)
			check(t, old.Close())
			equal(t, "files", files(t, dir), before)
			equal(t, "tasks", listed(t, reopen(t, next)), []string{"new"})
		})
	}
}

func TestAClockThatJumpedAheadIsFollowedBack(t *testing.T) {
	for _, restart := range []bool{false, true} {
		today := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		now, told := today, false
		dir, opts := t.TempDir(), Options{Now: func() time.Time { return now }}
		s := open(t, dir, opts)
		s.OnRedate(func() { told = true })
		check(t, create(s, "before"))
		now = today.AddDate(10, 0, 0)
		check(t, create(s, "z-during"))
		check(t, create(s, "during"))

		now = time.Unix(0, 0) // a system that has lost the time changes no date
		check(t, create(s, "lost"))
		equal(t, "told at 1970", told, false)

		now = today.Add(time.Hour)
		if restart {
			check(t, s.Close())
			s = open(t, dir, opts)
		}
		check(t, create(s, "after"))
		equal(t, "told", told, !restart)
		equal(t, "order", listed(t, s), []string{"after", "lost", "during", "z-during", "before"})
		view(t, s, func(tx *Tx) {
			for _, task := range list(tx, contract.ListParams{}).Sessions {
				if late := contract.TimeOf(now.Add(time.Second)); task.UpdatedAt > late || task.CreatedAt > late {
					t.Errorf("%s is dated %v and %v", task.ID, task.CreatedAt, task.UpdatedAt)
				}
			}
			equal(t, "an earlier date", must(tx.Session("before")).UpdatedAt.Time().Hour(), 0)
		})
		equal(t, "findings", must(s.Check(t.Context())).Findings, nil)
	}
}

func TestSavingADraftAgainAndAgainTakesBoundedSpace(t *testing.T) {
	for _, size := range []int{200 << 10, 490 << 10} { // kept in a table, and in a value log
		s, text := open(t, t.TempDir(), Options{}), make([]byte, size)
		for i := range text {
			text[i] = byte('#' + rand.IntN(57))
		}
		check(t, create(s, "a"))
		var kept string
		update(t, s, func(tx *Tx) { kept = must(tx.PutBlob(text)) })
		var most int64
		for range 5 * maxOverwritten / size {
			update(t, s, func(tx *Tx) { must(tx.SetDraft(contract.Draft{SessionID: "a", Text: string(text)})) })
			var used int64
			for _, path := range must(filepath.Glob(filepath.Join(s.Dir(), storeFolder, "*"))) {
				if info, err := os.Stat(path); err == nil {
					used += allocated(info)
				}
			}
			most = max(most, used)
		}
		if most > 2*maxOverwritten && runtime.GOOS != "windows" { // where a sparse file counts in full
			t.Errorf("drafts of %d KiB took %d MiB", size>>10, most>>20)
		}
		view(t, reopen(t, s), func(tx *Tx) {
			equal(t, "the draft is whole", must(tx.Draft("a")).Text == string(text), true)
			equal(t, "the attachment is whole", string(must(tx.Blob(kept))) == string(text), true)
		})
	}
}
