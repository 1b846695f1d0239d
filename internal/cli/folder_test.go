//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func TestDoctorRefusesAStoreThatLostAFile(t *testing.T) {
	u := newUser(t).withHistory()
	manifest, aside := filepath.Join(u.data, "store", "MANIFEST"), filepath.Join(u.project, "MANIFEST")
	u.must(os.Rename(manifest, aside))
	if report := u.start("doctor", "--offline").exits(1); !strings.Contains(report, "store/MANIFEST is missing. Nothing was changed") {
		t.Errorf("doctor said:\n%s", report)
	}
	u.must(os.Rename(aside, manifest))
	u.shows("tasks", "fix")
}

func TestAnOwnerWhoseFolderIsReplacedExits(t *testing.T) {
	u := newUser(t)
	old := u.rpc()
	call(old, contract.SessionCreate, contract.CreateParams{ID: "old"})
	joiner := u.start("serve")
	joiner.prints(&joiner.stderr, "standing by")
	old.signal(syscall.SIGSTOP) // so that it finds the next owner's files in place
	moved := filepath.Join(u.project, "moved")
	u.must(os.Rename(u.data, moved))
	next := u.rpc()
	call(next, contract.SessionCreate, contract.CreateParams{ID: "new"})

	old.signal(syscall.SIGCONT)
	old.exits(1, "removed, moved or replaced", "--data-dir")
	joiner.exits(1, "removed, moved or replaced")
	u.shows("tasks", "new") // through next's socket
	next.Close()
	next.exits(0)
	u.shows("tasks", "new")
	u.shows("tasks --data-dir "+moved, "old")
}

func TestWhatAKilledRestoreUnpackedIsRemoved(t *testing.T) {
	u := newUser(t).withHistory()
	backup := u.start("backup", "-").exits(0)
	owner := u.rpc()
	restore := u.command("restore", "-")
	in, err := restore.StdinPipe()
	u.must(err)
	restore.start()
	_, err = in.Write([]byte(backup[:len(backup)-8]))
	u.must(err)
	unpacked := func() bool {
		found, _ := filepath.Glob(filepath.Join(u.data, "restoring", "*", "store.lock"))
		return len(found) > 0
	}
	if !eventually(unpacked) {
		t.Fatal("nothing was unpacked")
	}
	owner.Close()
	owner.exits(0)
	u.write("whole.backup", backup)
	u.shows("restore whole.backup")
	if !unpacked() {
		t.Error("one restore removed the copy of another that still runs")
	}
	restore.kill()
	u.shows("tasks")
	if unpacked() {
		t.Error("the copy is still there")
	}
}

func TestQuitStates(t *testing.T) {
	events := []quitEvent{turnsChanged, choseWait, choseStop, userGone, secondSignal}
	for from, want := range map[quitState][]quitState{
		asking:      {asking, waiting, stoppingAll, stoppingOwn, stoppingAll},
		stoppingOwn: {stoppingOwn, stoppingOwn, stoppingOwn, stoppingOwn, stoppingAll},
		waiting:     {waiting, waiting, waiting, waiting, stoppingAll},
		stoppingAll: {stoppingAll, stoppingAll, stoppingAll, stoppingAll, stoppingAll},
	} {
		for i, event := range events {
			if got := from.after(event); got != want[i] {
				t.Errorf("state %d after event %d is %d, want %d", from, event, got, want[i])
			}
		}
	}
}
