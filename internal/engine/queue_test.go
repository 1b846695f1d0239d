package engine_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestTheQueue(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "text A\nsilence")
	r.Send("first")
	r.AwaitText()
	for _, text := range []string{"second", "third", "fourth", "second"} {
		if !r.Send(text).Queued {
			t.Fatalf("%s was not queued", text)
		}
	}
	enginetest.Call(r, contract.QueueUpdate, contract.QueueParams{SessionID: r.Task, MessageID: "second", Content: "edited"})
	enginetest.Call(r, contract.QueueRemove, contract.QueueParams{SessionID: r.Task, MessageID: "third"})
	enginetest.Refused(r, contract.QueueRemove, contract.QueueParams{SessionID: r.Task, MessageID: "third"}, contract.CodeNotFound)
	enginetest.Refused(r, contract.QueueResume, r.By(), contract.CodeAgentBusy)
	enginetest.Call(r, contract.AgentAbort, r.By())
	r.Ends("aborted")
	r.Restart()
	if live := r.Detail().Live; len(live.Queue) != 2 || live.TurnID != "" {
		t.Fatalf("after a restart: %+v", live)
	}
	enginetest.Call(r, contract.QueueResume, r.By())
	r.Ends("completed")
	r.Ends("completed")
	r.Restart()
	r.Shows("first", "A[aborted]", "edited", "Reply 2.", "fourth", "Reply 3.")
	if queue := r.Detail().Live.Queue; len(queue) > 0 {
		t.Errorf("still queued: %+v", queue)
	}
}

func TestRacingPromptsEachRunOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	const prompts = 10
	var senders sync.WaitGroup
	for i := range 2 * prompts {
		senders.Go(func() {
			id := fmt.Sprint(i / 2)
			if _, err := contract.AgentPrompt.Call(r.Ctx, r.Client, contract.PromptParams{SessionID: r.Task, Content: id, MessageID: id}); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	for range prompts {
		r.Ends("completed")
	}
	if d := r.Detail(); d.MessageCount != 2*prompts || len(d.Live.Queue) > 0 || len(r.Model.Requests()) != prompts {
		t.Errorf("%d messages, %d queued, %d requests", d.MessageCount, len(d.Live.Queue), len(r.Model.Requests()))
	}
}

func TestAPromptWaitsForAnOutsideAgent(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	turn := enginetest.Call(r, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: r.Task})
	r.Send("hi")
	enginetest.Call(r, contract.SessionEndTurn, contract.EndTurnParams{TurnID: turn.TurnID})
	r.Ends("completed")
	r.Ends("completed")
	r.Shows("hi", "Reply 1.")
	enginetest.Call(r, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: r.Task})
	enginetest.Call(r, contract.AgentAbort, r.By())
	r.Ends("aborted")
}

func TestTasksRunAtOnceAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "when slow\nhold")
	enginetest.Call(r, contract.SessionCreate, contract.CreateParams{ID: "other"})
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "slow"})
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "queued"})
	if request, err := r.Model.AwaitRequest(r.Ctx, 1); err != nil || len(request.Tools) > 0 {
		t.Fatalf("a task with no project was offered %v: %v", request.Tools, err)
	}
	r.Chat("fast")
	enginetest.Call(r, contract.SessionDelete, contract.ByID{ID: "other"})
	r.Restart()
	if n := len(r.Model.Requests()); n != 2 {
		t.Errorf("%d requests", n)
	}
}

func TestAQueuedPromptKeepsItsOwnRules(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "text A\nsilence\n\ncall Write {\"path\":\"f\",\"content\":\"x\"}\n\ntext Done.")
	r.Send("first")
	r.AwaitText()
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "second", Steer: true, Rules: []contract.Rule{{Pattern: "Write", Deny: true}}})
	if r.Detail().Live.Queue[0].Steer {
		t.Error("it would join a turn that lacks its rules")
	}
	r.Stop()
	enginetest.Call(r, contract.QueueResume, r.By())
	r.Ends("completed")
	r.Shows("first", "A[aborted]", "second", "Write[denied]", "Done.")
}
