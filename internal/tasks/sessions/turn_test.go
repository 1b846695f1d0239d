package sessions

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// inFakeTime runs a test, with the task "s", on a clock that moves only in pass.
func inFakeTime(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.create("s")
		r.heard()
		test(r)
	})
}

func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func TestEventsOfATurn(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		turn := must(r.Begin(r.Context(), "s", Start{Prompt: new(message("u", "Hello")), ClearDraft: true}))
		r.equal("start", r.heard(), "turn.started message draft.changed running")
		r.equal("summary", []any{turn.Session.Title, turn.Session.MessageCount, turn.DraftVersion}, []any{"Hello", 1, r.read("s").Draft.Version})

		turn.Open(message("a", ""))
		for _, piece := range []string{"1", "2", "3"} {
			turn.Text("a", piece)
		}
		r.equal("the first delta goes at once", r.heard(), "row text:1")
		r.equal("the live row has what was sent", r.Live("s").Rows[0].Content, "1")
		pass(deltaInterval)
		r.equal("the rest are joined", r.heard(), "text:23")

		r.UpdateActivity("s", func(a *contract.Activity) { a.Approvals = append(a.Approvals, contract.PermissionRequest{}) })
		r.UpdateActivity("s", func(a *contract.Activity) { a.Approvals = a.Approvals[:0] })
		r.UpdateActivity("s", func(*contract.Activity) {})
		r.equal("an approval", r.heard(), "activity waiting activity running")

		must(0, turn.Save(message("a", "123")))
		must(0, turn.End(contract.TurnCompleted, nil))
		r.equal("end", r.heard(), "message running turn.ended idle notifications.changed")
		r.equal("left in memory", r.tasks.Len()+len(r.turns), 0)
		r.equal("seq outlives the live state", r.Live("s"), contract.Live{Seq: 9})
	})
}

func TestARunningTurnBlocks(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.create("s")
	configure := func(mode contract.Mode) error {
		return errOf(r.Configure(ctx, contract.ConfigureParams{ID: "s", Mode: mode}))
	}
	turn := r.begin("s")
	r.refused(contract.CodeAgentBusy, errOf(r.BeginTurn(ctx, contract.BeginTurnParams{SessionID: "s"})))
	r.refused(contract.CodeConflict, errOf(r.Fork(ctx, contract.ForkParams{SessionID: "s"})))
	r.refused(contract.CodeConflict, errOf(r.EndTurn(ctx, contract.EndTurnParams{TurnID: turn.ID})))
	r.refused("PLAN_CONFIGURATION_BLOCKED", configure("plan"))
	must(0, configure("agent"))
	r.equal("busy", r.Busy(), true)

	must(0, turn.End(contract.TurnCompleted, nil))
	r.equal("busy", r.Busy(), false)
	must(0, configure("plan"))
	r.BlockWhile(func(string) bool { return true })
	r.refused("PLAN_CONFIGURATION_BLOCKED", configure("goal"))
}

func TestStopAndCloseKeepTheText(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		run := func(id string) {
			turn := r.begin("s")
			turn.Open(message(id, "so "))
			turn.Text(id, "far")
			context.AfterFunc(turn.Context(), func() { _ = turn.End(contract.TurnAborted, nil) })
		}
		r.OnTurnEnd(func(Ended) {
			if turns, _ := r.Turns(); len(turns) != 1 {
				t.Error("a turn must stay listed while its hooks run")
			}
		})
		run("a1")
		r.Stop("s")
		synctest.Wait()
		run("a2")
		r.Close()
		r.equal("messages", outcomes(r.read("s").Messages), []string{"aborted: so far", "interrupted: so far"})
		if _, err := r.Begin(r.Context(), "s", Start{}); !errors.Is(err, ErrClosed) {
			t.Errorf("Begin after Close gave %v", err)
		}
	})
}

func outcomes(list []contract.Message) (lines []string) {
	for _, m := range list {
		lines = append(lines, fmt.Sprintf("%s: %s%s%s", m.Status, m.ToolName, m.Thinking, m.Content))
	}
	return lines
}

func TestRecovery(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		turn := r.begin("s")
		tool := message("t", "")
		tool.ToolName = "Bash"
		for _, row := range []contract.Message{message("a", "first attempt"), message("a-dropped", "x"), tool} {
			turn.Open(row)
		}
		pass(checkpointInterval)
		turn.Drop("a-dropped")
		turn.Open(message("a", ""))
		turn.Think("a", "hm ")
		for _, piece := range []string{"one ", "two"} {
			turn.Text("a", piece)
			pass(checkpointInterval)
		}
		turn.Text("a", " lost")
		running := r.read("s").Session
		r.equal("checkpoints leave the summary", running, turn.Session)

		for range 2 {
			r.crash()
			got := r.read("s")
			r.equal("messages", outcomes(got.Messages), []string{"interrupted: Bash", "interrupted: hm one two"})
			r.equal("state", []any{got.Status, got.Version > running.Version, got.Live.TurnID}, []any{"idle", true, ""})
		}
		r.equal("notifications", must(r.ListNotifications(r.Context(), contract.NotificationQuery{})).UnreadCount, 0)
	})
}

func TestACrashKeepsTheOrderOfCallsAndWhatTheyCost(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		turn := r.begin("s")
		first, second, inner := message("t1", ""), message("t2", ""), message("a-inner", "")
		first.CreatedAt, second.CreatedAt, inner.CreatedAt = r.Now().String(), r.Now().String(), r.Now().String()
		inner.ParentToolCallID = "t2"
		turn.Open(first)
		turn.Open(second)
		turn.Open(inner)
		turn.Spend("p/m", contract.Spending{Requests: 3})
		must(0, turn.Save(message("a-saved", "")))
		pass(checkpointInterval)
		turn.Open(first) // as when its subagent has finished
		pass(checkpointInterval)
		r.crash()
		got := r.read("s").Messages
		r.equal("messages", idsOf(got), "a-saved a-inner t1 t2")
		r.equal("the turn's total", got[3].Spent, contract.Spending{Requests: 3})
	})
}

func TestFullDisk(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		unsaved := func() bool { return strings.Contains(r.Live("s").Unsaved, "full") }
		turn := r.begin("s")
		turn.Open(message("a1", ""))
		r.full.Store(true)
		turn.Text("a1", "kept")
		pass(time.Second)
		r.equal("unsaved while streaming", unsaved(), true)
		r.full.Store(false)
		pass(time.Second)
		r.equal("unsaved with room", unsaved(), false)

		r.full.Store(true)
		r.crash()
		r.Stop("s") // must not wait for room
		r.equal("after a start on a full disk", []any{unsaved(), r.Live("s").Rows[0].Content}, []any{true, "kept"})
		r.full.Store(false)
		pass(time.Second)

		turn = r.begin("s")
		turn.Open(message("a2", "whole"))
		r.full.Store(true)
		saved := make(chan error, 1)
		go func() { saved <- errors.Join(turn.Save(message("a2", "whole")), turn.End(contract.TurnCompleted, nil)) }()
		pass(2 * time.Second)
		r.equal("while Save waits", []any{unsaved(), len(saved)}, []any{true, 0})
		r.full.Store(false)
		must(0, <-saved)
		r.equal("messages", outcomes(r.read("s").Messages), []string{"interrupted: kept", ": whole"})
		r.equal("live", r.Live("s").Activity, contract.Activity{})
	})
}

func TestOnlyAWindowsTurnWaitsLongForRoom(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		for _, peer := range []*rpc.Peer{{Label: "window", Renderer: true}, {Label: "script"}} {
			r.create(peer.Label)
			turn := must(r.Begin(rpc.WithPeer(r.Context(), peer), peer.Label, Start{}))
			turn.Open(message("a", "whole"))
			r.notices()
			r.full.Store(true)
			ended := make(chan error, 1)
			go func() { ended <- errors.Join(turn.Save(message("a", "whole")), turn.End(contract.TurnCompleted, nil)) }()
			pass(scriptPatience + 2*retryInterval)
			r.equal(peer.Label+" has ended", len(ended) == 1, !peer.Renderer)
			r.full.Store(false)
			if peer.Renderer {
				must(0, <-ended)
				continue
			}
			r.refused(contract.CodeDiskFull, <-ended)
			var end contract.Change
			for _, notice := range r.notices() {
				if update, ok := contract.AgentEvent.Decode(notice); ok {
					end = update.Event
				}
			}
			r.equal("the end", []any{end.Type, end.Status, end.Error.Code}, []any{contract.ChangeTurnEnded, contract.TurnError, contract.CodeDiskFull})
			pass(retryInterval)
			r.equal("with room again", outcomes(r.read(peer.Label).Messages), []string{"aborted: whole"})
		}
	})
}

func TestToolOutputIsBounded(t *testing.T) {
	inFakeTime(t, func(r *rig) {
		turn := r.begin("s")
		turn.Open(message("t", ""))
		for i := range 300 {
			turn.Text("t", strings.Repeat("é", 4001)+fmt.Sprint(i))
			pass(5 * time.Millisecond)
		}
		pass(time.Second)
		row := r.Live("s").Rows[0]
		if len(row.Content) > 2*shownString || !row.Cut || !strings.HasSuffix(row.Content, "é299") {
			t.Errorf("the row has %d bytes, cut: %v", len(row.Content), row.Cut)
		}
		r.crash()
		r.equal("recovered", r.read("s").Messages[0].Content, row.Content)
	})
}

// Whoever opens a task at any moment of a turn, and applies the events, ends with the truth.
func TestReadersJoinWithNoGapAndNoRepeat(t *testing.T) {
	r := newRig(t)
	r.create("s")
	var mirrors []mirror
	var wg sync.WaitGroup
	turn, stepped := r.begin("s"), make(chan bool)
	defer func() { _ = turn.End(contract.TurnAborted, nil) }()
	for writer, prefix := range []string{"a", "t"} {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(9, uint64(writer)))
			for step, n := 0, 0; step < 300; step++ {
				switch id := fmt.Sprint(prefix, n); random.IntN(12) {
				case 0, 1:
					turn.Open(message(id, ""))
				case 2:
					turn.Drop(id)
				case 3:
					must(0, turn.Save(message(id, "done")))
					n++
				case 4:
					r.UpdateActivity("s", func(a *contract.Activity) { a.Compacting = !a.Compacting })
				case 5:
					turn.Think(id, fmt.Sprint(step))
				default:
					turn.Text(id, fmt.Sprint(step))
				}
				if step%10 == 0 {
					stepped <- true
				}
			}
		})
	}
	go func() { wg.Wait(); close(stepped) }()
	for range stepped {
		mirrors = append(mirrors, r.mirror("s"))
	}
	truth := r.mirror("s")
	var updates []contract.AgentUpdate
	for _, n := range r.notices() {
		if update, ok := contract.AgentEvent.Decode(n); ok && update.Seq <= truth.Live.Seq {
			updates = append(updates, update)
		}
	}
	for _, m := range mirrors {
		for _, update := range updates {
			if !m.apply(update) {
				t.Fatalf("event %d follows %d", update.Seq, m.Live.Seq)
			}
		}
		r.equal("mirror", m, truth)
	}
}
