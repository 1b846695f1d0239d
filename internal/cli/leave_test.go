//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestFinishedOwnerStopsItsOwnTurnAndWaitsForOthers(t *testing.T) {
	u := newUser(t).withModel("text mine\nhold mine\n\ntext one\nhold\ntext \" two\"")
	owner := u.rpc()
	task := call(owner, contract.SessionCreate, contract.CreateParams{}).Session
	call(owner, contract.AgentPrompt, contract.PromptParams{SessionID: task.ID, Content: "first"})
	if !eventually(func() bool {
		rows := call(owner, contract.SessionGet, contract.GetParams{ID: task.ID}).Session.Live.Rows
		return len(rows) > 0 && rows[0].Content == "mine"
	}) {
		t.Fatal("no reply began")
	}
	run, watcher := u.start("run", "count"), u.rpc()
	run.prints(&run.stdout, "one")

	owner.Close()
	owner.prints(&owner.stderr, "count, from berth run")
	if !eventually(func() bool {
		return call(watcher, contract.SessionGet, contract.GetParams{ID: task.ID}).Session.Status == contract.StatusIdle
	}) {
		t.Error("the owner's own turn still runs")
	}
	u.model.Release("")
	owner.exits(0)
	if got := run.exits(0); got != "one two\n" {
		t.Errorf("the joiner printed %q", got)
	}
	watcher.stores("user: first, aborted: mine; user: count, complete: one two")
}

func TestServe(t *testing.T) {
	u := newUser(t).withModel("always\ntext one\nhold")
	first := u.start("serve")
	first.prints(&first.stderr, "serving "+u.data)
	second := u.start("serve")
	second.prints(&second.stderr, "standing by")

	run := u.start("run", "count")
	run.prints(&run.stdout, "one")
	first.signal(syscall.SIGTERM)
	first.prints(&first.stderr, "waiting for the turns")
	first.signal(syscall.SIGTERM)
	first.exits(0)
	run.exits(1, "stopped")
	second.prints(&second.stderr, "serving "+u.data)

	run = u.start("run", "again")
	run.prints(&run.stdout, "one")
	second.kill()
	run.exits(1, "cut short", "--task ")
}

// TestKillOwners kills one owner after another, sometimes in the middle of a hand-over,
// under a writer that must see no failure and lose nothing.
func TestKillOwners(t *testing.T) {
	u := newUser(t)
	kills, _ := strconv.Atoi(os.Getenv("BERTH_KILLS"))
	rounds := max(1, kills/4)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range rounds {
		owners := []session{u.rpc(), u.rpc(), u.rpc(), u.rpc()}
		writer := u.rpc()
		id := fmt.Sprint("round", round)
		call(writer, contract.SessionCreate, contract.CreateParams{ID: id})

		var written atomic.Int64
		var stop atomic.Bool
		var writing sync.WaitGroup
		writing.Go(func() {
			for !stop.Load() {
				message := contract.Message{ID: fmt.Sprint("m", written.Load()), Role: contract.RoleUser, Content: "x", CreatedAt: "now"}
				if _, err := contract.SessionAppendMessage.Call(t.Context(), writer.Client, contract.AppendParams{SessionID: id, Message: message}); err != nil {
					t.Errorf("append %s: %v\n%s", message.ID, err, &writer.stderr)
					stop.Store(true)
				}
				written.Add(1)
			}
		})
		for len(owners) > 0 {
			goal := written.Load() + 5*random.Int64N(2)
			eventually(func() bool { return written.Load() >= goal || stop.Load() })
			i := max(0, slices.IndexFunc(owners, u.owns))
			owners[i].kill()
			owners = slices.Delete(owners, i, i+1)
		}
		stop.Store(true)
		writing.Wait()
		writer.kill()

		reader := u.rpc()
		messages := call(reader, contract.SessionGet, contract.GetParams{ID: id}).Session.Messages
		for i, m := range messages {
			if m.ID != fmt.Sprint("m", i) {
				t.Fatalf("round %d: message %d is %s", round, i, m.ID)
			}
		}
		if int64(len(messages)) != written.Load() {
			t.Fatalf("round %d: %d messages are stored, and %d were acknowledged", round, len(messages), written.Load())
		}
		reader.kill()
	}
}

// owns reports whether s holds the data folder's lock, even if it is still opening the store.
func (u *user) owns(s session) bool {
	record, _ := os.ReadFile(filepath.Join(u.data, "owner.json"))
	return bytes.Contains(record, fmt.Appendf(nil, "(pid %d)", s.Process.Pid))
}
