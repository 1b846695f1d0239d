package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/plans"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// Run makes a function an engine with no optional ability.
func (do work) Run(ctx context.Context, turn *Turn) error { return do(ctx, turn) }

// A bare is a scheduler with one task, and no host or built-in agent around it.
type bare struct {
	*testing.T
	*Scheduler
	ctx  context.Context
	free atomic.Int64 // the bytes left on the disk
}

var by = contract.BySession{SessionID: "task"}

func newBare(t *testing.T, run work) *bare {
	t.Parallel()
	b := &bare{T: t, ctx: rpc.WithPeer(t.Context(), new(rpc.Peer))}
	b.free.Store(math.MaxInt32)
	log, bus := hclog.NewNullLogger(), new(events.Bus)
	store, err := storage.Open(t.TempDir(), storage.Options{Log: log, FreeSpace: b.free.Load})
	b.must(store, err)
	tasks, err := sessions.Open(store, bus, projects.New(store, bus), log)
	b.must(tasks.Create(b.ctx, contract.CreateParams{ID: by.SessionID}))
	proposals, planErr := plans.Open(store, bus, tasks)
	b.must(nil, errors.Join(err, planErr))
	b.Scheduler, err = New(Services{
		Engine: run, Store: store, Sessions: tasks, Attachments: attachments.New(store), Plans: proposals,
		Review: &review.Service{Store: store, Sessions: tasks}, Log: log,
		SpendingLimit: func(contract.Group) float64 { return 0 },
		Resources:     func(context.Context, string, string) ([]contract.Attachment, error) { return nil, nil },
	})
	b.must(nil, err)
	t.Cleanup(func() {
		tasks.Close()
		b.must(nil, errors.Join(b.Close(), store.Close()))
	})
	return b
}

func (b *bare) must(_ any, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bare) send(text string, steer bool) {
	b.must(b.Prompt(b.ctx, contract.PromptParams{SessionID: by.SessionID, Content: text, Steer: steer}))
}

// shows waits for the turns to end, and checks each message as "agent/text[status]".
func (b *bare) shows(want ...string) {
	b.Helper()
	b.running.Wait()
	task, err := b.Sessions.Transcript(by.SessionID)
	b.must(task, err)
	var got []string
	for _, m := range task.Messages {
		got = append(got, strings.Trim(strings.TrimSuffix(fmt.Sprintf("%s/%s%s[%s]", m.AgentName, m.Content, m.ToolName, m.Status), "[]"), "/"))
	}
	if !slices.Equal(got, want) {
		b.Errorf("the transcript is\n%q, want\n%q", got, want)
	}
}

// say leaves a reply open.
func say(turn *Turn, text string) {
	reply := turn.NewReply()
	turn.Open(reply)
	turn.Text(reply.ID, text)
}

func TestTheSchedulerStoresWhatAnEngineLeavesOpen(t *testing.T) {
	for name, c := range map[string]struct {
		run  work
		want []string
	}{
		"done":   {func(_ context.Context, turn *Turn) error { say(turn, "All"); return nil }, []string{"All[complete]"}},
		"failed": {func(_ context.Context, turn *Turn) error { say(turn, "Half"); return errors.New("no") }, []string{"Half[error]"}},
		"panic":  {func(_ context.Context, turn *Turn) error { turn.Open(turn.NewCall("Go", nil)); panic("no") }, []string{"Go[error]", "[error]"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBare(t, c.run)
			b.send("hi", false)
			b.shows(append([]string{"hi"}, c.want...)...)
			if _, err := b.Compact(b.ctx, by); contract.CodeOf(err) != contract.CodeConflict {
				t.Errorf("an engine that cannot compact gave %v", err)
			}
		})
	}
}

func TestAPromptThatCannotStartSaysSoAndWaits(t *testing.T) {
	proceed := make(chan struct{})
	b := newBare(t, func(context.Context, *Turn) error { <-proceed; return nil })
	b.send("first", false)
	b.send("second", false)
	b.free.Store(0)
	close(proceed)
	b.shows("first")
	if live := b.Sessions.Live(by.SessionID); !strings.Contains(live.NotStarted, "disk") || len(live.Queue) != 1 || !live.Queue[0].Paused {
		t.Fatalf("the task shows %+v", live)
	}
	b.free.Store(math.MaxInt32)
	b.must(b.ResumeQueue(b.ctx, by))
	b.shows("first", "second")
	if why := b.Sessions.Live(by.SessionID).NotStarted; why != "" {
		t.Errorf("the task still says %q", why)
	}
}

func TestAPromptSentAsAStoppedTurnEndsGoesNext(t *testing.T) {
	proceed := make(chan struct{})
	b := newBare(t, func(ctx context.Context, _ *Turn) error { <-proceed; return ctx.Err() })
	b.send("first", false)
	b.send("older", false)
	b.send("unread", true)
	b.must(b.Abort(b.ctx, by))
	b.send("correction", false)
	close(proceed)
	b.shows("first", "[aborted]", "unread", "correction")
}

func TestADelegateHasAConversationOfItsOwn(t *testing.T) {
	proceed := make(chan struct{})
	echo := work(func(_ context.Context, turn *Turn) error {
		c, err := turn.Conversation(1 << 20)
		steering, _ := turn.TakeSteering()
		say(turn, fmt.Sprint(len(c.Messages), len(steering), " ", c.Messages[0].Content))
		return err
	})
	b := newBare(t, func(ctx context.Context, turn *Turn) error {
		<-proceed
		call := turn.NewCall("Task", nil)
		turn.Open(call)
		report, err := turn.Delegate(ctx, echo, call.ID, "scout", "look")
		call.Content, call.Status = report+" from ", contract.MessageComplete
		err = errors.Join(err, turn.Save(call))
		_, steerErr := turn.TakeSteering()
		return errors.Join(err, steerErr)
	})
	b.send("hi", false)
	b.send("mind the tests", true)
	close(proceed)
	b.shows("hi", "scout/1 0 look[complete]", "1 0 look from Task[complete]", "mind the tests")
}
