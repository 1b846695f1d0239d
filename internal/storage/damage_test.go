package storage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/pkg/contract"
)

func TestAFlippedByteCostsOneMessage(t *testing.T) {
	s, want := open(t, t.TempDir(), Options{}), transcript("m", 5)
	want[2].Content = "the unlucky one"
	check(t, create(s, "a", want...))
	check(t, s.Close())
	for path, data := range files(t, s.Dir()) {
		check(t, os.WriteFile(path, []byte(strings.Replace(data, "unlucky", "unlacky", 1)), 0o600))
	}

	var log bytes.Buffer
	s = open(t, s.Dir(), Options{Log: hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Error})})
	verify := func(tx *Tx) {
		got := must(tx.Transcript("a"))
		equal(t, "JSON", decode[[]contract.Message](t, must(tx.AppendTranscriptJSON(nil, "a"))), got)
		equal(t, "code", decode[contract.Failure](t, got[2].Error).Code, CodeDamaged)
		got[2] = want[2]
		equal(t, "the others", got, want)
	}
	view(t, s, verify)
	equal(t, "log lines", strings.Count(log.String(), "is damaged"), 1)
	equal(t, "findings", must(s.Check(t.Context())).Findings, []Finding{{"a", "message 3 is damaged"}})
	check(t, s.Close())

	_, err := Vacuum(t.Context(), s.Dir(), VacuumOptions{})
	equal(t, "a vacuum asks first", errors.Is(err, ErrDamaged), true)
	equal(t, "copied", must(Vacuum(t.Context(), s.Dir(), VacuumOptions{DiscardDamaged: true})), Copied{1, 5, 1})
	s = reopen(t, s)
	view(t, s, verify)
	equal(t, "findings", must(s.Check(t.Context())).Findings, nil)
}

func TestATornTableIsReportedAndNeverVacuumed(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	check(t, create(s, "a", transcript("m", 400)...))
	check(t, s.Close())
	for path, data := range files(t, s.Dir()) {
		// Before a record's value lie the end of its key, and before that the key's length.
		if at := strings.Index(data, "\x08m200"); at >= 0 {
			check(t, os.WriteFile(path, []byte(data[:at-40]+strings.Repeat("\xff", 35)+data[at-5:]), 0o600))
		}
	}
	s = reopen(t, s)
	view(t, s, func(tx *Tx) {
		got := slices.DeleteFunc(must(tx.Transcript("a")), func(m contract.Message) bool { return m.IsError })
		equal(t, "all but a block of messages are read", len(got) > 340 && len(got) < 400 && tx.brokenTables > 0, true)
	})
	equal(t, "reported", slices.Contains(must(s.Check(t.Context())).Findings, Finding{Problem: brokenTableAdvice}), true)
	check(t, s.Close())
	_, err := Vacuum(t.Context(), s.Dir(), VacuumOptions{DiscardDamaged: true})
	equal(t, "vacuum", fmt.Sprint(err), brokenTableAdvice)
}

// facts lists what a user could see of the store, one line for each record that holds it.
func facts(tx *Tx) (lines []string) {
	note := func(v ...any) { lines = append(lines, fmt.Sprint(v...)) }
	for _, s := range list(tx, contract.ListParams{Group: new("/p")}).Sessions {
		note(s.ID, s.Title, must(tx.Session(s.ID)).Group)
		note("draft", must(tx.Draft(s.ID)).Text)
		for _, m := range must(tx.Transcript(s.ID)) {
			found, index, _ := tx.FindMessage(s.ID, m.ID)
			note(m.Content, found.ID, index)
		}
	}
	for _, row := range must(notes.All(tx)) {
		note(row)
	}
	for _, row := range must(tx.Checkpoints()) {
		note(row.Value.Content)
	}
	return lines
}

func TestEachRecordCostsOnlyItself(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	update(t, s, func(tx *Tx) {
		for _, id := range []string{"a", "b"} {
			must(tx.CreateSession(contract.Session{ID: id, Title: "title", Group: "/p"}, transcript(id, 2)...))
			must(tx.SetDraft(contract.Draft{SessionID: id, Text: id}))
			check(t, notes.Put(tx, id, "n", "note"))
			check(t, tx.Checkpoint(id, message("reply", "so far "+id)))
		}
	})
	var whole []string
	var records []write
	view(t, s, func(tx *Tx) {
		whole = facts(tx)
		check(t, tx.scan(nil, nil, func(e entry) error {
			records = append(records, write{e.item.KeyCopy(nil), must(e.item.ValueCopy(nil))})
			return nil
		}))
	})
	for _, record := range records {
		check(t, s.db.Update(func(txn *badger.Txn) error { return txn.Set(record.key, []byte("nonsense")) }))
		view(t, s, func(tx *Tx) {
			left := facts(tx)
			lost := slices.DeleteFunc(slices.Clone(whole), func(fact string) bool { return slices.Contains(left, fact) })
			if original := strings.IndexByte("mtc", record.key[0]) >= 0; len(lost) > 1 || len(lost) > 0 && !original {
				t.Errorf("damage to %q cost %q", record.key, lost)
			}
		})
		if findings := must(s.Check(t.Context())).Findings; len(findings) == 0 || !strings.Contains(findings[0].Problem, "is damaged") {
			t.Errorf("damage to %q: found %v", record.key, findings)
		}
		check(t, s.db.Update(record.apply))
	}

	before := s.Version()
	check(t, s.db.Update(func(txn *badger.Txn) error { return txn.Set(key{kindMeta}, []byte("nonsense")) }))
	equal(t, "versions grow past damaged counters", reopen(t, s).Version() > before, true)
}

func TestCheckMissesNoLostKey(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	check(t, create(s, "a", transcript("m", 2)...))
	var records []write
	view(t, s, func(tx *Tx) {
		check(t, tx.scan(nil, nil, func(e entry) error {
			if strings.IndexByte("ijlmos", e.key()[0]) >= 0 {
				records = append(records, write{e.item.KeyCopy(nil), must(e.item.ValueCopy(nil))})
			}
			return nil
		}))
	})
	for _, record := range records {
		check(t, s.db.Update(write{key: record.key}.apply))
		if len(must(s.Check(t.Context())).Findings) == 0 {
			t.Errorf("the loss of %q went unnoticed", record.key)
		}
		check(t, s.db.Update(record.apply))
	}
}

func TestVacuumLeavesNoDeletedText(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	var kept string
	update(t, s, func(tx *Tx) {
		kept = must(tx.PutBlob([]byte("a kept file")))
		with := func(m contract.Message, ref string) contract.Message {
			m.Attachments = []contract.Attachment{{Ref: ref}}
			return m
		}
		must(tx.CreateSession(contract.Session{ID: "kept"}, with(message("m", "kept text"), kept), message("cut", "SECRET cut")))
		must(tx.SetDraft(contract.Draft{SessionID: "kept", Text: "SECRET old draft"}))
		must(tx.CreateSession(contract.Session{ID: "gone", Title: "SECRET title"}, with(message("m", "SECRET"), must(tx.PutBlob([]byte("SECRET file"))))))
		must(tx.AddRevision("gone", "m", []contract.Message{message("m", "SECRET revision")}, true))
		check(t, tx.Checkpoint("gone", message("reply", "SECRET stream")))
	})
	s = reopen(t, s)
	update(t, s, func(tx *Tx) {
		must(tx.DeleteSession("gone"))
		must(tx.Cut("kept", 1))
		must(tx.SetDraft(contract.Draft{SessionID: "kept"}))
	})
	check(t, s.Close())
	check(t, os.Mkdir(filepath.Join(s.Dir(), IndexFolder), 0o700))
	check(t, os.WriteFile(filepath.Join(s.Dir(), IndexFolder, "x"), []byte("SECRET"), 0o600))

	equal(t, "copied", must(Vacuum(t.Context(), s.Dir(), VacuumOptions{})), Copied{Sessions: 1, Messages: 1})
	for path, data := range files(t, s.Dir()) {
		equal(t, path+" has deleted text", strings.Contains(data, "SECRET"), false)
	}
	view(t, reopen(t, s), func(tx *Tx) { equal(t, "blob", string(must(tx.Blob(kept))), "a kept file") })
}

func TestRestoreIsAllOrNothing(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	check(t, create(s, "a", transcript("m", 50)...))
	var buf bytes.Buffer
	must(s.Backup(t.Context(), &buf, nil))
	backup, dir := buf.String(), t.TempDir()
	restore := func(dir, data string) error { return Restore(t.Context(), dir, strings.NewReader(data), Options{}) }

	middle := len(backup) / 2
	for _, bad := range []string{"", "hello", backup[:middle], backup[:len(backup)-1], backup[:middle] + "xx" + backup[middle+2:]} {
		if err := restore(dir, bad); err == nil || !strings.Contains(err.Error(), "backup") {
			t.Errorf("a bad backup of %d bytes: %v", len(bad), err)
		}
	}
	check(t, restore(dir, backup))
	equal(t, "over a store", errors.Is(restore(dir, backup), ErrNotEmpty), true)
	equal(t, "over an open store", errors.Is(restore(s.Dir(), backup), ErrLocked), true)
	restored := open(t, dir, Options{})
	equal(t, "report", must(restored.Check(t.Context())), Report{Sessions: 1, Messages: 50})
	equal(t, "versions grow", restored.Version() > s.Version(), true)
}
