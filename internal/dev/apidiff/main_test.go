package main

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const released = `package p
type Driver interface{ Send() }
type Mark struct{ ID string }
const Get = "session.get"
func Open(dir string) {}
`

func compile(t *testing.T, name, source string) []*types.Package {
	t.Helper()
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module "+module), 0o600),
		os.Mkdir(filepath.Join(dir, name), 0o700),
		os.WriteFile(filepath.Join(dir, name, "p.go"), []byte(source), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := load(dir, "./...")
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestOnlyBreaksFail(t *testing.T) {
	dir := t.TempDir()
	if err := save(dir, compile(t, "p", released)); err != nil {
		t.Fatal(err)
	}
	if err := check(dir, compile(t, "p", strings.Replace(released, "ID string", "ID, Title string", 1)+"func Close() {}")); err != nil {
		t.Errorf("additions failed: %v", err)
	}
	for want, edit := range map[string][2]string{
		"Open: removed":      {"Open", "Start"},
		"Open: changed":      {"dir string", "dir string, force bool"},
		"Driver.Stop: added": {"Send()", "Send(); Stop()"},
		"Mark.ID: removed":   {"ID string", "Key string"},
		"Get: value changed": {"session.get", "task.get"},
		"old is comparable":  {"ID string", "ID string; Tags []string"},
	} {
		err := check(dir, compile(t, "p", strings.Replace(released, edit[0], edit[1], 1)))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := check(dir, compile(t, "moved", released)); !strings.Contains(fmt.Sprint(err), "removed") {
		t.Errorf("a package has gone, and the error is %v", err)
	}
}
