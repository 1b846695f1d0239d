package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// files returns the contents of every file under dir.
func files(t *testing.T, dir string) map[string]string {
	contents := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			contents[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return contents
}

func TestTheFolderIsPrivateAndHasOneOwner(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "new", "data"), Options{})
	if runtime.GOOS != "windows" {
		equal(t, "mode", must(os.Stat(s.Dir())).Mode().Perm(), 0o700)
	}
	_, err := Open(s.Dir(), Options{})
	equal(t, "a second Open is ErrLocked", errors.Is(err, ErrLocked), true)
	_, err = Vacuum(t.Context(), s.Dir(), VacuumOptions{})
	equal(t, "a vacuum is ErrLocked", errors.Is(err, ErrLocked), true)
	reopen(t, s)
	equal(t, "after Close", errors.Is(s.View(func(*Tx) error { return nil }), ErrClosed), true)
}

func TestSchema(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	check(t, s.Close())
	for text, want := range map[string]string{fmt.Sprintln(Schema + 1): "upgrade berth", "3": "schema number", "x": "schema number", "\ufeff11\r\n": "", "": ""} {
		check(t, os.WriteFile(filepath.Join(s.Dir(), schemaFile), []byte(text), 0o600))
		before := files(t, s.Dir())
		other, err := Open(s.Dir(), Options{})
		if want == "" {
			check(t, must(other, err).Close())
		} else if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("schema %q: got %v, want %q", text, err, want)
		} else {
			equal(t, "files", files(t, s.Dir()), before)
		}
	}
}

func TestOpensBesideFilesThatAKillLeftEmpty(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	check(t, s.Close())
	for _, name := range []string{"00009.mem", "000009.vlog"} {
		check(t, os.WriteFile(filepath.Join(s.Dir(), storeFolder, name), nil, 0o600))
	}
	reopen(t, s)
}

func TestTimesAndVersionsOnlyGrow(t *testing.T) {
	dir, now := t.TempDir(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var last contract.Session
	var status int64
	for _, id := range []string{"a", "b", "c"} {
		now = now.Add(-time.Hour)
		s := open(t, dir, Options{Now: func() time.Time { return now }})
		update(t, s, func(tx *Tx) {
			if old, err := tx.Session(last.ID); err == nil && old.Version <= status {
				t.Errorf("after a restart, version %d loses to the status of version %d", old.Version, status)
			}
			made := must(tx.CreateSession(contract.Session{ID: id, UpdatedAt: 1 << 50}))
			if made.CreatedAt <= last.CreatedAt || made.UpdatedAt != made.CreatedAt || made.Version <= status {
				t.Errorf("%+v follows %+v and version %d", made, last, status)
			}
			last = made
		})
		s.counter += lease - 1 // as after very many changes of status
		s.NextVersion()
		status = s.NextVersion()
		equal(t, "Version", s.Version(), status)
		check(t, s.Close())
	}
}

func TestReadersSeeWholeWrites(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	update(t, s, func(tx *Tx) { must(tx.CreateSession(contract.Session{ID: "a"})) })
	var wg sync.WaitGroup
	for _, prefix := range []string{"x", "y", "z"} {
		wg.Go(func() {
			for _, m := range transcript(prefix, 15) {
				must(Write(s, func(tx *Tx) (int, error) { return add(tx, "a", m), nil }))
				must(Read(s, func(tx *Tx) (int, error) {
					listed := list(tx, contract.ListParams{}).Sessions
					if stored := must(tx.Transcript("a")); len(listed) != 1 || listed[0].MessageCount != len(stored) {
						t.Errorf("listed %+v with %d messages", listed, len(stored))
					}
					return 0, nil
				}))
			}
		})
	}
	wg.Wait()
	equal(t, "report", must(s.Check(t.Context())), Report{Sessions: 1, Messages: 45})
}

func TestTables(t *testing.T) {
	const colours Table[string] = "colours"
	s, long := open(t, t.TempDir(), Options{}), strings.Repeat("k", 100_000)
	update(t, s, func(tx *Tx) {
		for _, name := range []string{"b/2", "b/1", "a", long + "1", long + "2"} {
			check(t, colours.Put(tx, name, name[len(name)-1:]))
		}
		check(t, Table[string]("colour").Put(tx, "s", "other"))
		check(t, colours.Delete(tx, long+"1"))
		equal(t, "all", must(colours.List(tx, "")), []string{"a", "1", "2", "2"})
		equal(t, "some", must(colours.List(tx, "b/")), []string{"1", "2"})

		equal(t, "code", contract.CodeOf(notes.Put(tx, "a", "n", "x")), contract.CodeNotFound)
		for _, id := range []string{"a", "b"} {
			must(tx.CreateSession(contract.Session{ID: id}))
			check(t, notes.Put(tx, id, "n", "of "+id))
			check(t, tx.PutTurn(Turn{ID: "t", SessionID: id}))
		}
		must(tx.DeleteSession("a"))
		must(tx.CreateSession(contract.Session{ID: "a"}))
		equal(t, "rows", must(notes.All(tx)), []Row[string]{{"b", "of b"}})
		equal(t, "running", must(tx.RunningTurns()), []Turn{{ID: "t", SessionID: "b"}})

		ended := Turn{ID: "t", SessionID: "b", Status: contract.TurnAborted}
		check(t, tx.PutTurn(ended))
		turn, _, err := tx.Turn("b", "t")
		equal(t, "turn", must(turn, err), ended)
		equal(t, "running", must(tx.RunningTurns()), nil)
	})
}

func TestARunThatOnlyReadsWritesNoTable(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	check(t, create(s, "a"))
	check(t, s.Close())
	pattern := filepath.Join(s.Dir(), storeFolder, "*.sst")
	before := must(filepath.Glob(pattern))
	s = reopen(t, s)
	equal(t, "sessions", listed(t, s), []string{"a"})
	check(t, s.Close())
	equal(t, "tables", must(filepath.Glob(pattern)), before)

	s = reopen(t, s)
	taken := s.NextVersion()
	equal(t, "a status alone is remembered", reopen(t, s).Version() > taken, true)
}
