package agent_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

const summarises = "when Summarise this\nalways\ntext THE GIST\n\n"

func hasCompactions(r *enginetest.Rig, want, messages int) {
	r.Helper()
	if d := r.Detail(); len(d.Compactions) != want || d.MessageCount != messages {
		r.Fatalf("%d compactions and %d messages, want %d and %d", len(d.Compactions), d.MessageCount, want, messages)
	}
}

func TestCompactOnRequest(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, summarises)
	enginetest.Refused(r, contract.AgentCompact, r.By(), contract.CodeConflict)
	r.Chat("apples")
	enginetest.Call(r, contract.AgentCompact, r.By())
	r.AwaitActivity(func(a *contract.Activity) bool { return a.Compacting })
	r.Ends("completed")
	r.Told("user: apples")
	r.Restart()
	r.Chat("pears")
	r.Told("THE GIST", "pears", "!apples")
	hasCompactions(r, 1, 4)
}

func TestCompactBeforeOverflow(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, summarises+"text Full.\nusage 120000 10")
	r.Seed(40, 4000)
	r.Chat("apples")
	r.Chat("pears")
	r.Told("THE GIST", "message 39", "apples", "pears", "!message 3 ")
	r.Chat("plums") // the count from before the summary no longer holds
	r.Told("THE GIST", "message 39")
	hasCompactions(r, 1, 46)
}

func TestCompactAfterOverflow(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		summarises:                              "THE GIST",
		"when Summarise this\nalways\noverflow": "shortened extract",
		"when Summarise this\nalways\ntext The user\nlength": "shortened extract",
	} {
		r := enginetest.New(t, "window 6000\n"+script)
		r.Configure(contract.ConfigureParams{ModelID: modeltest.Model}) // so its window is not known
		r.Seed(40, 1000)
		r.Chat("apples")
		r.Told(want, "message 39", "apples")
		hasCompactions(r, 1, 42)
	}
}

func TestNothingHugeBlocksATask(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "window 6000\n"+summarises+"when read\n"+`call Read {"path":"big"}`)
	r.WriteFile("big", strings.Repeat(strings.Repeat("x", 99)+"\n", 400))
	r.Chat("hello")
	r.Send(strings.Repeat("huge ", 10_000))
	r.Ends("CONTEXT_OVERFLOW")
	hasCompactions(r, 0, 4)
	r.Chat("read")
	r.Told("bytes left out")
}

func TestCompactionCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "window 6000")
	enginetest.Call(r, contract.SettingsSet, contract.Settings{ContextCompaction: &contract.ContextCompaction{}})
	r.Seed(40, 1000)
	r.Send("apples")
	if end := r.Ends("CONTEXT_OVERFLOW"); !strings.Contains(end.Error.Message, "/compact") {
		t.Errorf("got %s", end.Error.Message)
	}
	hasCompactions(r, 0, 42)
}

func TestTheBriefingShrinksToFitATinyWindow(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "window 1000")
	r.WriteFile("AGENTS.md", strings.Repeat("Be careful. ", 2000))
	r.Chat("one")
	r.Chat("two")
	if last := r.LastRequest(); len(last.Tools) != 6 || strings.Contains(string(last.Body), "headLimit") {
		t.Errorf("sent %s", last.Body)
	}
	hasCompactions(r, 0, 4)
}
