package durability

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// withoutHoles cuts the zeros that a kill leaves at the end of Badger's logs, but for a few.
func withoutHoles(dir string) {
	for _, log := range append(must(filepath.Glob(dir+"/store/*.mem")), must(filepath.Glob(dir+"/store/*.vlog"))...) {
		f, start := must(os.OpenFile(log, os.O_RDWR, 0)), make([]byte, 2<<20) // more than any test writes
		n, _ := f.Read(start)
		must(0, f.Truncate(int64(min(n, len(bytes.TrimRight(start[:n], "\x00"))+64))))
		must(0, f.Close())
	}
}

// records describes every task in a store, and what a check of it finds.
func records(t *testing.T, dir string) (string, error) {
	s, err := storage.Open(dir, storage.Options{})
	if err != nil {
		return "", err
	}
	defer s.Close()
	var all strings.Builder
	err = s.View(func(tx *storage.Tx) error {
		for _, task := range must(must(tx.List(contract.ListParams{})).Decoded()).Sessions {
			fmt.Fprintln(&all, task.ID, must(tx.Transcript(task.ID)), must(tx.Draft(task.ID)))
		}
		return nil
	})
	fmt.Fprint(&all, must(s.Check(t.Context())))
	return all.String(), err
}

// TestLosingAnyFile removes, empties and truncates each file of a data folder in turn. The store
// must then open whole, or be refused untouched, with the file's name and a way out.
func TestLosingAnyFile(t *testing.T) {
	for _, end := range []string{"quit", "kill"} {
		t.Run("after a "+end, func(t *testing.T) {
			t.Parallel()
			dir, noise := t.TempDir(), make([]byte, 300<<10)
			for run, id := range []string{"first", "second"} {
				p := start(t, dir)
				p.do("secrets.set", `{"secretRef":"`+id+`","value":"not-a-real-key"}`)
				p.do("session.create", `{"id":"`+id+`"}`)
				must(rand.Read(noise))
				for n, text := range []string{"small", base64.StdEncoding.EncodeToString(noise), "last"} {
					call(p, contract.SessionAppendMessage, contract.AppendParams{SessionID: id, Message: said(fmt.Sprint(n), text)})
				}
				if run == 1 && end == "kill" {
					p.kill()
				} else {
					p.quit()
				}
			}
			withoutHoles(dir)
			must(0, os.RemoveAll(filepath.Join(dir, "store.reserve")))
			intact := snapshot(dir)
			want := must(records(t, dir))
			for name, file := range intact {
				for _, size := range []int{-1, 0, len(file.Data) / 2} {
					loseFile(t, intact, name, size, want)
				}
			}
		})
	}
}

// loseFile cuts one file of a copy of intact to size, or removes it if size is negative.
func loseFile(t *testing.T, intact fstest.MapFS, name string, size int, want string) {
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	must(0, os.CopyFS(dir, intact))
	file := filepath.Join(dir, name)
	if size < 0 {
		must(0, os.Remove(file))
	} else {
		must(0, os.Truncate(file, int64(size)))
	}
	before := snapshot(dir)
	got, err := records(t, dir)
	if err != nil {
		message := err.Error()
		if named := strings.Contains(message, path.Base(name)) || strings.Contains(message, "*"+path.Ext(name)); !named || !strings.Contains(message, "put the file back") {
			t.Errorf("%s at size %d: the refusal is %q", name, size, message)
		}
		if !maps.EqualFunc(snapshot(dir), before, func(a, b *fstest.MapFile) bool { return bytes.Equal(a.Data, b.Data) }) {
			t.Errorf("%s at size %d: the refusal changed the folder", name, size)
		}
		must(0, os.WriteFile(file, intact[name].Data, 0o600))
		got, err = records(t, dir)
	}
	if err != nil || got != want {
		t.Errorf("%s at size %d: the store is not whole (%v): it ends with %s", name, size, err, got[max(0, len(got)-300):])
	}
}

func TestLosingTheWholeStore(t *testing.T) {
	t.Parallel()
	dir, aside := t.TempDir(), filepath.Join(t.TempDir(), "store")
	store := filepath.Join(dir, "store")
	p := start(t, dir)
	p.do("session.create", `{"id":"first"}`)
	p.quit()
	want := must(records(t, dir))
	refused := func() {
		t.Helper()
		if _, err := records(t, dir); err == nil || !strings.Contains(err.Error(), "store is missing or empty. Nothing was changed") {
			t.Fatalf("opening gave %v", err)
		}
	}
	must(0, os.Rename(store, aside))
	refused()
	must(0, os.Mkdir(store, 0o700)) // the refusal has made none
	refused()
	must(0, os.Remove(store)) // and has put nothing in this one
	must(0, os.Rename(aside, store))
	if got := must(records(t, dir)); got != want {
		t.Errorf("the store is not whole: %s", got)
	}
	must(0, os.RemoveAll(store))
	must(0, os.Remove(filepath.Join(dir, "store.made")))
	must(records(t, dir))
}
