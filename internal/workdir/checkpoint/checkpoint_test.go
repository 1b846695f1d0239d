package checkpoint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

// A rig has the tasks "a" and "b" in one repository. Its data folder is in there too, and not ignored.
type rig struct {
	*testing.T
	*checkpoint.Service
	user gittest.Repo
	jobs bool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	user := gittest.New(t)
	store, err := storage.Open(filepath.Join(user.Dir, "data"), storage.Options{Log: hclog.NewNullLogger()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	for _, id := range []string{"a", "b"} {
		if _, err := storage.Write(store, func(tx *storage.Tx) (contract.Session, error) { return tx.CreateSession(contract.Session{ID: id}) }); err != nil {
			t.Fatal(err)
		}
	}
	return &rig{T: t, Service: checkpoint.New(store, hclog.NewNullLogger()), user: user}
}

func (r *rig) watch(task string, announced bool) *checkpoint.Watch {
	return r.Watch(checkpoint.Turn{SessionID: task, Dir: r.user.Dir, Env: r.user.Env, MessageID: "prompt", Announced: announced, HasJobs: func() bool { return r.jobs }})
}

// recorded checks a task's history, as "path author message".
func (r *rig) recorded(task string, want ...string) []checkpoint.Change {
	r.Helper()
	history, err := r.History(task)
	var got []string
	for _, c := range history {
		got = append(got, fmt.Sprint(c.Path, " ", c.By, " ", c.MessageID))
	}
	if err != nil || !slices.Equal(got, want) {
		r.Fatalf("the history of %s is %q (%v), want %q", task, got, err, want)
	}
	return history
}

func TestAnEngineThatAnnouncesNothingOwnsItsWholeTurn(t *testing.T) {
	r := newRig(t)
	w := r.watch("a", false)
	w.Before(t.Context())
	r.user.Write("one", "")
	w.After("call")
	w.Before(t.Context())
	r.user.Write("two", "")
	w.End()
	r.recorded("a", "one command call", "two command call")
}

func TestCallsThatHaveEndedShareOneCheckpoint(t *testing.T) {
	r := newRig(t)
	queued, checkpoints := make(chan struct{}), 0
	w := r.Watch(checkpoint.Turn{SessionID: "a", Dir: r.user.Dir, Env: r.user.Env, MessageID: "prompt", HasJobs: func() bool {
		<-queued
		if checkpoints++; checkpoints == 2 { // the end of the one for x
			r.user.Write("late", "")
		}
		return false
	}})
	for _, call := range []string{"x", "y", "z"} {
		w.After(call)
	}
	close(queued)
	w.End()
	r.recorded("a", "late command z")
}

func TestWhatTwoCommandsOrAJobMayHaveDoneIsNobodysToUndo(t *testing.T) {
	r := newRig(t)
	a, b := r.watch("a", true), r.watch("b", true)
	a.Before(t.Context(), checkpoint.Call{ID: "x"})
	b.Before(t.Context(), checkpoint.Call{ID: "y"})
	r.user.Write("both", "")
	b.After("y")
	b.End()
	r.jobs = true
	a.After("x")
	a.Before(t.Context())
	r.user.Write("job", "")
	a.End()
	r.recorded("a", "both either x", "job either x")
	r.recorded("b", "both either y")
	undo, _ := r.PlanUndo("a", r.user.Dir, []contract.Message{{ID: "x"}})
	if files, err := undo.Run(false); err != nil || len(files) != 2 || r.user.Read("both") != "" || r.user.Read("job") != "" {
		t.Errorf("the undo did %v, %v", files, err)
	}
}

func TestASmallChangeTakesLittleRoomAndADamagedCopyIsNotUsed(t *testing.T) {
	r := newRig(t)
	text := strings.Repeat("a line\n", 10_000)
	r.user.Write("f", text+text)
	w := r.watch("a", true)
	w.Before(t.Context(), checkpoint.Call{ID: "x", Path: "f"})
	r.user.Write("f", text+"new\n"+text)
	w.End()
	change := r.recorded("a", "f edit x")[0]
	copies := filepath.Join(r.Store.Dir(), "snapshots", "a", "checkpoints")
	if info, err := os.Stat(filepath.Join(copies, change.After.ID)); err != nil || info.Size() > 200 || string(r.Load("a", change.After).Data) != text+"new\n"+text {
		t.Errorf("the copy is %+v, %v", info, err)
	}
	if err := os.Truncate(filepath.Join(copies, change.Before.ID), 100); err != nil {
		t.Fatal(err)
	}
	if !r.Load("a", change.Before).Lost || !r.Load("a", change.After).Lost {
		t.Error("a damaged copy was used")
	}
}

func TestLargeFilesLeaveRoomForSmallOnes(t *testing.T) {
	r := newRig(t)
	w := r.watch("a", true)
	for i := range 5 {
		r.user.Write(fmt.Sprint("big", i), "")
		if err := os.Truncate(filepath.Join(r.user.Dir, fmt.Sprint("big", i)), 16<<20); err != nil {
			t.Fatal(err)
		}
	}
	r.user.Write("source", "old")
	w.Before(t.Context(), checkpoint.Call{ID: "x"})
	r.user.Write("source", "new")
	w.End()
	if change := r.recorded("a", "source command x")[0]; string(r.Load("a", change.Before).Data) != "old" {
		t.Error("no copy was kept")
	}
}
