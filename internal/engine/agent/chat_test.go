package agent_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestAReplyStreamsAndIsStored(t *testing.T) {
	t.Parallel()
	r := newRig(t, "think Hm.\ntext \"Hello \"\nhold\ntext there.\nusage 100 20 60")
	r.write("AGENTS.md", "\ufeffUse tabs.\r\n")
	first := r.send("hi")
	r.awaitText()
	if again := r.send("hi"); again.TurnID != first.TurnID || again.Queued {
		t.Errorf("the same prompt gave %+v, then %+v", first, again)
	}
	r.model.Release("")
	r.ends("completed")
	if again := r.send("hi"); again.TurnID != first.TurnID {
		t.Errorf("the same prompt gave the turn %q, then %q", first.TurnID, again.TurnID)
	}
	r.shows("hi", "Hello there.")
	r.told(":\n\nUse tabs.", "user: hi")
	if m := r.detail().Messages[1]; m.Thinking != "Hm." || m.Usage.TotalTokens != 120 || m.ModelID != modeltest.Model {
		t.Errorf("stored %+v", m)
	}
}

func TestARefusedPromptStoresNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	prompt := contract.PromptParams{SessionID: r.task, Content: "hi"}
	refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.task, Content: " \n"}, contract.CodeInvalidParams)
	refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.task, Content: strings.Repeat("x", 4<<20+1)}, contract.CodeTooLarge)
	refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.task, Attachments: []contract.Attachment{{Ref: "gone"}}}, contract.CodeNotFound)
	refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "hi"}, contract.CodeNotFound)
	if err := r.model.Add("models" + strings.Repeat(" m", 50)); err != nil {
		t.Fatal(err)
	}
	refused(r, contract.AgentPrompt, prompt, contract.CodeNoProvider) // too many to choose for the user
	r.configure(contract.ConfigureParams{ModelID: "m"})
	refused(r, contract.AgentRetry, r.by(), contract.CodeConflict)
	r.env = nil
	r.connect()
	refused(r, contract.AgentPrompt, prompt, contract.CodeNoProvider)
	r.shows()
}

func TestStopAndShutdownKeepThePartialReply(t *testing.T) {
	t.Parallel()
	r := newRig(t, "text One\nsilence\n\ntext Two\nsilence\n\ntext Three")
	r.send("count")
	r.awaitText()
	call(r, contract.AgentAbort, r.by())
	r.ends("aborted")
	call(r, contract.AgentRetry, r.by())
	r.awaitText()
	r.restart()
	call(r, contract.AgentRetry, r.by())
	r.ends("completed")
	r.shows("count", "One[aborted]", "Two[interrupted]", "Three")
	r.told("assistant: One\nuser: Continue", "assistant: Two")
	refused(r, contract.AgentRetry, r.by(), contract.CodeConflict)
}

func TestFailuresNeverPassForSuccess(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	for script, code := range map[string]string{
		"status 401":                     "PROVIDER_UNAUTHORIZED",
		"status 429\nretry-after 3600":   "PROVIDER_RATE_LIMITED",
		"text Half\ncut":                 "STREAM_CUT",
		"text Half\ncall Write {}\ndrop": "STREAM_CUT",
		"think Only.":                    "EMPTY_REPLY",
		"think Long.\nlength":            "OUTPUT_LIMIT",
	} {
		if err := r.model.Add(script); err != nil {
			t.Fatal(err)
		}
		r.send(script)
		r.ends(code)
		messages := r.detail().Messages
		last := messages[len(messages)-1]
		if last.Status != contract.MessageError || !strings.Contains(string(last.Error), code) || strings.Contains(script, "Half") != (last.Content == "Half") {
			t.Errorf("%q: stored %+v", script, last)
		}
		call(r, contract.AgentRetry, r.by())
		r.ends("completed")
	}
}

func TestASilentStreamFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, "silence")
	r.configure(contract.ConfigureParams{ModelID: modeltest.Model})
	r.env = append(r.env, "BERTH_STREAM_TIMEOUT=50ms")
	r.connect()
	r.send("hi")
	r.ends("STREAM_SILENT")
}

func TestPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	const busy = "status 503\nretry-after 0.001\n\n"
	r := newRig(t, busy+"text Half\nfail Overloaded\n\ntext Done.\n\n"+strings.Repeat(busy, 4)+"status 429\nretry-after 50")
	r.chat("one")
	r.send("two")
	r.ends("PROVIDER_ERROR")
	call(r, contract.AgentRetry, r.by())
	retry := r.awaitActivity(func(a *contract.Activity) bool { return a.Retry != nil }).Retry
	if retry.Attempt != 1 || retry.Of != 3 || !strings.Contains(retry.Reason, "limiting") {
		t.Errorf("the countdown is %+v", retry)
	}
	call(r, contract.AgentAbort, r.by())
	r.ends("aborted")
	r.shows("one", "Done.", "two", "[aborted]")
}

func TestWhatAModelRefusesIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, "status 400 this model does not support tools\n\nstatus 500 image input is not supported")
	image := call(r, contract.AttachmentsPut, contract.File{Name: "a.gif", Data: []byte("GIF89a")}).Attachment
	call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.task, Attachments: []contract.Attachment{image}})
	r.ends("completed")
	r.told("cannot call tools", "refused it")
	if first, last := r.model.Requests()[0], r.lastRequest(); len(first.Messages[0].Images) != 1 || len(last.Tools)+len(last.Messages[0].Images) > 0 {
		t.Errorf("sent %s, then %s", first.Body, last.Body)
	}
}

func TestTheQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t, "text A\nsilence")
	r.send("first")
	r.awaitText()
	for _, text := range []string{"second", "third", "fourth", "second"} {
		if !r.send(text).Queued {
			t.Fatalf("%s was not queued", text)
		}
	}
	call(r, contract.QueueUpdate, contract.QueueParams{SessionID: r.task, MessageID: "second", Content: "edited"})
	call(r, contract.QueueRemove, contract.QueueParams{SessionID: r.task, MessageID: "third"})
	refused(r, contract.QueueRemove, contract.QueueParams{SessionID: r.task, MessageID: "third"}, contract.CodeNotFound)
	refused(r, contract.QueueResume, r.by(), contract.CodeAgentBusy)
	call(r, contract.AgentAbort, r.by())
	r.ends("aborted")
	r.restart()
	if live := r.detail().Live; len(live.Queue) != 2 || live.TurnID != "" {
		t.Fatalf("after a restart: %+v", live)
	}
	call(r, contract.QueueResume, r.by())
	r.ends("completed")
	r.ends("completed")
	r.restart()
	r.shows("first", "A[aborted]", "edited", "Reply 2.", "fourth", "Reply 3.")
	if queue := r.detail().Live.Queue; len(queue) > 0 {
		t.Errorf("still queued: %+v", queue)
	}
}

func TestRacingPromptsEachRunOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	const prompts = 10
	var senders sync.WaitGroup
	for i := range 2 * prompts {
		senders.Go(func() {
			id := fmt.Sprint(i / 2)
			if _, err := contract.AgentPrompt.Call(r.ctx, r.client, contract.PromptParams{SessionID: r.task, Content: id, MessageID: id}); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	for range prompts {
		r.ends("completed")
	}
	if d := r.detail(); d.MessageCount != 2*prompts || len(d.Live.Queue) > 0 || len(r.model.Requests()) != prompts {
		t.Errorf("%d messages, %d queued, %d requests", d.MessageCount, len(d.Live.Queue), len(r.model.Requests()))
	}
}

func TestAPromptWaitsForAnOutsideAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	turn := call(r, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: r.task})
	r.send("hi")
	call(r, contract.SessionEndTurn, contract.EndTurnParams{TurnID: turn.TurnID})
	r.ends("completed")
	r.ends("completed")
	r.shows("hi", "Reply 1.")
	call(r, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: r.task})
	call(r, contract.AgentAbort, r.by())
	r.ends("aborted")
}

func TestTasksRunAtOnceAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t, "when slow\nhold")
	call(r, contract.SessionCreate, contract.CreateParams{ID: "other"})
	call(r, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "slow"})
	call(r, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "queued"})
	if request, err := r.model.AwaitRequest(r.ctx, 1); err != nil || len(request.Tools) > 0 {
		t.Fatalf("a task with no project was offered %v: %v", request.Tools, err)
	}
	r.chat("fast")
	call(r, contract.SessionDelete, contract.ByID{ID: "other"})
	r.restart()
	if n := len(r.model.Requests()); n != 2 {
		t.Errorf("%d requests", n)
	}
}

func TestDiscoverModels(t *testing.T) {
	t.Parallel()
	r := newRig(t, "models a b\nkey sk-right")
	params := contract.ProviderParams{Name: "Local", BaseURL: &r.model.URL, SecretValue: "sk-wrong"}
	if _, err := contract.ProvidersDiscoverModels.Call(r.ctx, r.client, params); err == nil || !strings.Contains(err.Error(), "refused the API key") || strings.Contains(err.Error(), "sk-") {
		t.Errorf("got %v", err)
	}
	params.SecretValue = "sk-right"
	id := call(r, contract.ProvidersCreate, params).Provider.ID
	found := call(r, contract.ProvidersDiscoverModels, contract.ProviderParams{ID: id}).Models
	cached := call(r, contract.ProvidersListModels, contract.ModelQuery{ProviderID: id}).Models
	if len(found) != 2 || len(cached) != 2 {
		t.Errorf("found %+v, cached %+v", found, cached)
	}
}
