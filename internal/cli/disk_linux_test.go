package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/storage/smalldisk"
	"github.com/berth/berth/pkg/contract"
)

func TestAFolderThatCannotBeWrittenCanBeRead(t *testing.T) {
	u := newUser(t)
	disk := smalldisk.New(t, 128)
	if disk == nil {
		return
	}
	u.data, u.env = filepath.Join(disk.Dir, "data"), append(u.env, "TMPDIR="+t.TempDir())
	u.withHistory()
	for _, fault := range []struct {
		cause      string
		make, undo func()
	}{
		{"is full", disk.Fill, disk.Free},
		{"is read-only", disk.Freeze, disk.Thaw},
	} {
		for _, killed := range []bool{false, true} {
			last := u.rpc()
			id := call(last, contract.SessionCreate, contract.CreateParams{}).Session.ID
			if killed {
				last.kill()
				u.must(os.Remove(filepath.Join(u.data, "store.reserve"))) // as on systems that have none
			} else {
				last.Close()
				last.exits(0)
				u.must(os.Remove(filepath.Join(u.data, "owner.lock")))
			}
			fault.make()
			u.shows("tasks", id)

			owner, copied := u.rpc(), t.TempDir()
			_, err := contract.SessionCreate.Call(t.Context(), owner.Client, contract.CreateParams{})
			if contract.CodeOf(err) != contract.CodeDiskFull || !strings.Contains(err.Error(), fault.cause) {
				t.Errorf("saving gave %v, want %q", err, fault.cause)
			}
			u.shows("search xyzzy", "plugh") // it joins
			u.shows("backup --force saved.backup")
			u.shows("restore saved.backup --data-dir " + copied)
			u.shows("tasks --data-dir "+copied, id)
			fault.undo()
			call(owner, contract.SessionDelete, contract.ByID{ID: id})
			owner.Close()
			owner.exits(0)
		}
	}
}

func TestRPCExitsAtTheFirstSignalOnAFullDisk(t *testing.T) {
	u := newUser(t)
	disk := smalldisk.New(t, 128)
	if disk == nil {
		return
	}
	u.data = filepath.Join(disk.Dir, "data")
	owner := u.withModel("hold\ntext unsaved\nhold never").rpc()
	id := call(owner, contract.SessionCreate, contract.CreateParams{}).Session.ID
	call(owner, contract.AgentPrompt, contract.PromptParams{SessionID: id, Content: "first"})
	disk.Fill()
	u.model.Release("")
	if !eventually(func() bool {
		live := call(owner, contract.SessionGet, contract.GetParams{ID: id}).Session.Live
		return live.Unsaved != "" && len(live.Rows) > 0 && live.Rows[0].Content != ""
	}) {
		t.Fatal("the reply never showed as unsaved")
	}
	owner.signal(syscall.SIGTERM)
	owner.exits(0, `stopped "first", whose latest text is not stored`, "is full")
}

func TestRunEndsWhenTheDiskFills(t *testing.T) {
	u := newUser(t)
	disk := smalldisk.New(t, 128)
	if disk == nil {
		return
	}
	u.data = filepath.Join(disk.Dir, "data")
	u.withModel("text one\nhold a\ntext two\n\ntext one\nhold b\ntext two\nhold never")
	fillDuring := func(hold string) *process {
		p := u.start("run", "count")
		p.prints(&p.stdout, "one")
		disk.Fill()
		u.model.Release(hold)
		p.prints(&p.stderr, "is full")
		return p
	}
	if got := fillDuring("a").exits(1, "berth: not saved"); got != "onetwo\n" {
		t.Errorf("stdout is %q", got)
	}
	disk.Free()
	p := fillDuring("b")
	p.signal(syscall.SIGTERM)
	p.exits(143)
	disk.Free()
	u.shows("tasks", "count")
}
