package engine_test

import (
	"slices"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

const glob = `call Glob {"pattern":"*"}` + "\n\n"

// working returns a rig whose turn has streamed some text, and goes on with script once released.
func working(t *testing.T, script string) *enginetest.Rig {
	t.Parallel()
	r := enginetest.New(t, "text Working\nhold\n"+script)
	r.Send("first")
	r.AwaitText()
	return r
}

// wantPaused checks that the task has fallen idle, with these prompts paused.
func wantPaused(r *enginetest.Rig, want ...string) {
	r.Helper()
	r.AwaitIdle()
	var got []string
	for _, m := range r.Detail().Live.Queue {
		if m.Paused {
			got = append(got, m.Content)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("paused are %q, want %q", got, want)
	}
}

func TestSteeringArrivesBeforeTheNextCall(t *testing.T) {
	r := working(t, write+"text Understood.")
	r.Send("later")
	r.Steer("do not write a")
	r.Steer("do not write a") // a repeat, as after a lost reply
	r.Model.Release("")
	r.Ends("completed")
	r.Ends("completed")
	r.Shows("first", "Working", "Write[denied]", "do not write a", "Understood.", "later", "Reply 3.")
	if r.File("a") != "absent" {
		t.Error("the file was written")
	}
	if messages := r.Detail().Messages; !messages[3].MidTurn || messages[5].MidTurn {
		t.Errorf("the steering is %+v, and the next turn's prompt %+v", messages[3], messages[5])
	}
}

func TestSteeringEndsTheWaitForAnAnswer(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, `call AskUser {"question":"Which?","choices":["Red","Blue"]}`+"\n\ntext Understood.")
	r.Send("first")
	r.Approval()
	r.Steer("Green")
	r.Ends("completed")
	r.Told("not awaited, because the user sent a message", "Green")
}

func TestSteeringThatMeetsNoCallGoesNext(t *testing.T) {
	r := working(t, "")
	r.Send("later")
	r.Steer("now")
	r.Model.Release("")
	wantPaused(r)
	r.Shows("first", "Working", "now", "Reply 2.", "later", "Reply 3.")
}

func TestACorrectionGoesBeforeARetry(t *testing.T) {
	r := working(t, "")
	r.Send("later")
	r.Steer("not that")
	r.Stop()
	r.Restart()
	wantPaused(r, "not that", "later")
	enginetest.Call(r, contract.AgentRetry, r.By())
	wantPaused(r, "later")
	r.Shows("first", "Working[aborted]", "not that", "Reply 2.")
	r.Told("not that")
}

func TestOnlyTheUserResumesAPausedQueue(t *testing.T) {
	r := working(t, "\ntext Corrected\nhold")
	r.Send("older")
	enginetest.Call(r, contract.AgentAbort, r.By())
	r.Send("correction") // perhaps before the stopped turn has ended
	r.Ends("aborted")
	r.AwaitText()
	r.Send("newer")
	r.Model.Release("")
	wantPaused(r, "older")
	r.Shows("first", "Working[aborted]", "correction", "Corrected", "newer", "Reply 3.")

	enginetest.Call(r, contract.AgentShell, contract.PromptParams{SessionID: r.Task, Content: "exit 0"})
	wantPaused(r, "older")
	enginetest.Call(r, contract.AgentCompact, r.By())
	wantPaused(r, "older")
	enginetest.Call(r, contract.QueueResume, r.By())
	wantPaused(r)
	r.Told("older")
}
