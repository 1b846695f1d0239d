package agent_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestAReplyStreamsAndIsStored(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "think Hm.\ntext \"Hello \"\nhold\ntext there.\nusage 100 20 60")
	r.WriteFile("AGENTS.md", "\ufeffUse tabs.\r\n")
	first := r.Send("hi")
	r.AwaitText()
	if again := r.Send("hi"); again.TurnID != first.TurnID || again.Queued {
		t.Errorf("the same prompt gave %+v, then %+v", first, again)
	}
	r.Model.Release("")
	r.Ends("completed")
	if again := r.Send("hi"); again.TurnID != first.TurnID {
		t.Errorf("the same prompt gave the turn %q, then %q", first.TurnID, again.TurnID)
	}
	r.Shows("hi", "Hello there.")
	r.Told(":\n\nUse tabs.", "user: hi")
	if m := r.Detail().Messages[1]; m.Thinking != "Hm." || m.Usage.TotalTokens != 120 || m.ModelID != modeltest.Model {
		t.Errorf("stored %+v", m)
	}
}

func TestARefusedPromptStoresNothing(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	prompt := contract.PromptParams{SessionID: r.Task, Content: "hi"}
	enginetest.Refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: " \n"}, contract.CodeInvalidParams)
	enginetest.Refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: strings.Repeat("x", 4<<20+1)}, contract.CodeTooLarge)
	enginetest.Refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Attachments: []contract.Attachment{{Ref: "gone"}}}, contract.CodeNotFound)
	enginetest.Refused(r, contract.AgentPrompt, contract.PromptParams{SessionID: "other", Content: "hi"}, contract.CodeNotFound)
	if err := r.Model.Add("models m n"); err != nil {
		t.Fatal(err)
	}
	enginetest.Refused(r, contract.AgentPrompt, prompt, contract.CodeNoProvider) // the choice is the user's
	r.Configure(contract.ConfigureParams{ModelID: "m"})
	enginetest.Refused(r, contract.AgentRetry, r.By(), contract.CodeConflict)
	r.Env = nil
	r.Connect()
	enginetest.Refused(r, contract.AgentPrompt, prompt, contract.CodeNoProvider)
	r.Shows()
}

func TestStopAndShutdownKeepThePartialReply(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "text One\nsilence\n\ntext Two\nsilence\n\ntext Three")
	r.Send("count")
	r.AwaitText()
	enginetest.Call(r, contract.AgentAbort, r.By())
	r.Ends("aborted")
	enginetest.Call(r, contract.AgentRetry, r.By())
	r.AwaitText()
	r.Restart()
	enginetest.Call(r, contract.AgentRetry, r.By())
	r.Ends("completed")
	r.Shows("count", "One[aborted]", "Two[interrupted]", "Three")
	r.Told("assistant: One\nuser: Continue", "assistant: Two")
	enginetest.Refused(r, contract.AgentRetry, r.By(), contract.CodeConflict)
}

func TestFailuresNeverPassForSuccess(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	for script, code := range map[string]string{
		"status 401":                     "PROVIDER_UNAUTHORIZED",
		"status 429\nretry-after 3600":   "PROVIDER_RATE_LIMITED",
		"text Half\ncut":                 "STREAM_CUT",
		"text Half\ncall Write {}\ndrop": "STREAM_CUT",
		"text Half\nlength":              "OUTPUT_LIMIT",
		"think Only.":                    "EMPTY_REPLY",
		"think Long.\nlength":            "OUTPUT_LIMIT",
	} {
		if err := r.Model.Add(script); err != nil {
			t.Fatal(err)
		}
		r.Send(script)
		r.Ends(code)
		messages := r.Detail().Messages
		last := messages[len(messages)-1]
		if last.Status != contract.MessageError || !strings.Contains(string(last.Error), code) || strings.Contains(script, "Half") != (last.Content == "Half") {
			t.Errorf("%q: stored %+v", script, last)
		}
		enginetest.Call(r, contract.AgentRetry, r.By())
		r.Ends("completed")
	}
}

func TestASilentStreamFails(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "silence")
	r.Configure(contract.ConfigureParams{ModelID: modeltest.Model})
	r.Env = append(r.Env, "BERTH_STREAM_TIMEOUT=50ms")
	r.Connect()
	r.Send("hi")
	r.Ends("STREAM_SILENT")
}

func TestPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	const busy = "status 503\nretry-after 0.001\n\n"
	r := enginetest.New(t, busy+"text Half\nfail Overloaded\n\ntext Done.\n\n"+strings.Repeat(busy, 4)+"status 429\nretry-after 50")
	r.Chat("one")
	r.Send("two")
	r.Ends("PROVIDER_ERROR")
	enginetest.Call(r, contract.AgentRetry, r.By())
	retry := r.AwaitActivity(func(a *contract.Activity) bool { return a.Retry != nil }).Retry
	if retry.Attempt != 1 || retry.Of != 3 || !strings.Contains(retry.Reason, "limiting") {
		t.Errorf("the countdown is %+v", retry)
	}
	enginetest.Call(r, contract.AgentAbort, r.By())
	r.Ends("aborted")
	r.Shows("one", "Done.", "two", "[aborted]")
}

func TestWhatAModelRefusesIsLeftOut(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "status 400 this model does not support tools\n\nstatus 500 image input is not supported")
	image := enginetest.Call(r, contract.AttachmentsPut, contract.File{Name: "a.gif", Data: []byte("GIF89a")}).Attachment
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Attachments: []contract.Attachment{image}})
	r.Ends("completed")
	r.Told("cannot call tools", "refused it")
	if first, last := r.Model.Requests()[0], r.LastRequest(); len(first.Messages[0].Images) != 1 || len(last.Tools)+len(last.Messages[0].Images) > 0 {
		t.Errorf("sent %s, then %s", first.Body, last.Body)
	}
}

func TestDiscoverModels(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "models a b\nkey sk-right")
	params := contract.ProviderParams{Name: "Local", BaseURL: &r.Model.URL, SecretValue: "sk-wrong"}
	if _, err := contract.ProvidersDiscoverModels.Call(r.Ctx, r.Client, params); err == nil || !strings.Contains(err.Error(), "refused the API key") || strings.Contains(err.Error(), "sk-") {
		t.Errorf("got %v", err)
	}
	params.SecretValue = "sk-right"
	id := enginetest.Call(r, contract.ProvidersCreate, params).Provider.ID
	found := enginetest.Call(r, contract.ProvidersDiscoverModels, contract.ProviderParams{ID: id}).Models
	cached := enginetest.Call(r, contract.ProvidersListModels, contract.ModelQuery{ProviderID: id}).Models
	if len(found) != 2 || len(cached) != 2 {
		t.Errorf("found %+v, cached %+v", found, cached)
	}
}
