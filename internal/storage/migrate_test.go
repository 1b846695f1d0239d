package storage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// appending is a migration that adds text to every note, and so shows how often it has run.
func appending(text string) migration {
	return func(k key, payload []byte, put func(key, []byte) error) error {
		if bytes.HasPrefix(k, notes.prefix()) {
			payload = fmt.Appendf(nil, `%s%s"`, payload[:len(payload)-1], text)
		}
		return put(k, payload)
	}
}

func threeSchemasLater() Options {
	return Options{later: []migration{appending(" one"), nil, appending(" two")}}
}

// withNote returns a closed store that has a task with a note.
func withNote(t *testing.T) (dir string, backup []byte) {
	s := open(t, t.TempDir(), Options{})
	check(t, create(s, "a", transcript("m", 3)...))
	update(t, s, func(tx *Tx) { check(t, notes.Put(tx, "a", "", "note")) })
	var out bytes.Buffer
	must(s.Backup(t.Context(), &out, nil))
	check(t, s.Close())
	return s.Dir(), out.Bytes()
}

func expectNote(t *testing.T, dir string, opts Options, want string) {
	t.Helper()
	s := open(t, dir, opts)
	view(t, s, func(tx *Tx) { equal(t, "notes", must(notes.List(tx, "a", "")), []string{want}) })
	equal(t, "report", must(s.Check(t.Context())), Report{Sessions: 1, Messages: 3})
	check(t, s.Close())
}

func TestMigrationsRunOnceAndInOrder(t *testing.T) {
	dir, backup := withNote(t)
	expectNote(t, dir, threeSchemasLater(), "note one two")
	must(Vacuum(t.Context(), dir, VacuumOptions{Options: threeSchemasLater()}))
	check(t, os.Remove(filepath.Join(dir, schemaFile)))
	expectNote(t, dir, threeSchemasLater(), "note one two")

	before := files(t, dir)
	_, err := Open(dir, Options{})
	equal(t, "an earlier berth is told to upgrade", strings.Contains(fmt.Sprint(err), "upgrade berth"), true)
	equal(t, "files", files(t, dir), before)

	restored := t.TempDir()
	check(t, Restore(t.Context(), restored, bytes.NewReader(backup), threeSchemasLater()))
	expectNote(t, restored, threeSchemasLater(), "note one two")

	var newer bytes.Buffer
	must(open(t, restored, threeSchemasLater()).Backup(t.Context(), &newer, nil))
	err = Restore(t.Context(), t.TempDir(), &newer, Options{})
	equal(t, "a newer backup is refused", strings.Contains(fmt.Sprint(err), "upgrade berth"), true)
}

func TestAMigrationThatFailsChangesNoRecord(t *testing.T) {
	dir, _ := withNote(t)
	fault := errors.New("no way")
	_, err := Open(dir, Options{later: []migration{appending(" one"), func(k key, payload []byte, put func(key, []byte) error) error {
		if bytes.HasPrefix(k, notes.prefix()) {
			return fault
		}
		return put(k, payload)
	}}})
	equal(t, "the error has the cause", errors.Is(err, fault), true)
	expectNote(t, dir, threeSchemasLater(), "note one two")
}

// TestAKillAtEachStepOfAMigration kills a process as it copies, and then lays out the folder as
// each later step leaves it.
func TestAKillAtEachStepOfAMigration(t *testing.T) {
	if dir := os.Getenv(victimEnv); dir != "" {
		opts := threeSchemasLater()
		opts.later[1] = func(k key, payload []byte, put func(key, []byte) error) error {
			if bytes.HasPrefix(k, notes.prefix()) {
				os.Exit(3)
			}
			return put(k, payload)
		}
		must(Open(dir, opts))
	}
	dir, _ := withNote(t)
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimEnv+"="+dir)
	_ = victim.Run()
	equal(t, "status", victim.ProcessState.ExitCode(), 3)
	expectNote(t, dir, threeSchemasLater(), "note one two")

	migrated := os.DirFS(filepath.Join(dir, storeFolder))
	for _, step := range []struct{ built, removed string }{
		{draftFolder, "nothing"}, {nextFolder, "nothing"}, {nextFolder, "store/MANIFEST"}, {nextFolder, "store"},
	} {
		dir, _ := withNote(t)
		check(t, stateSchema(dir, threeSchemasLater().history().newest()))
		check(t, os.CopyFS(filepath.Join(dir, step.built), migrated))
		check(t, os.RemoveAll(filepath.Join(dir, step.removed)))
		expectNote(t, dir, threeSchemasLater(), "note one two")
	}
}

func TestSchemaCountsItsMigrations(t *testing.T) {
	equal(t, "Schema", Schema, Options{}.history().newest())
}
