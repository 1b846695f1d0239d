package agent_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

const summarises = "when Summarise this\nalways\ntext THE GIST\n\n"

func (r *rig) hasCompactions(want, messages int) {
	r.Helper()
	if d := r.detail(); len(d.Compactions) != want || d.MessageCount != messages {
		r.Fatalf("%d compactions and %d messages, want %d and %d", len(d.Compactions), d.MessageCount, want, messages)
	}
}

func TestCompactOnRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, summarises)
	refused(r, contract.AgentCompact, r.by(), contract.CodeConflict)
	r.chat("apples")
	call(r, contract.AgentCompact, r.by())
	r.awaitActivity(func(a *contract.Activity) bool { return a.Compacting })
	r.ends("completed")
	r.told("user: apples")
	r.restart()
	r.chat("pears")
	r.told("THE GIST", "pears", "!apples")
	r.hasCompactions(1, 4)
}

func TestCompactBeforeOverflow(t *testing.T) {
	t.Parallel()
	r := newRig(t, summarises+"text Full.\nusage 120000 10")
	r.seed(40, 4000)
	r.chat("apples")
	r.chat("pears")
	r.told("THE GIST", "message 39", "apples", "pears", "!message 3 ")
	r.chat("plums") // the count from before the summary no longer holds
	r.told("THE GIST", "message 39")
	r.hasCompactions(1, 46)
}

func TestCompactAfterOverflow(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{summarises: "THE GIST", "when Summarise this\nalways\noverflow": "shortened extract"} {
		r := newRig(t, "window 6000\n"+script)
		r.configure(contract.ConfigureParams{ModelID: modeltest.Model}) // so its window is not known
		r.seed(40, 1000)
		r.chat("apples")
		r.told(want, "message 39", "apples")
		r.hasCompactions(1, 42)
	}
}

func TestNothingHugeBlocksATask(t *testing.T) {
	t.Parallel()
	r := newRig(t, "window 6000\n"+summarises+"when read\n"+`call Read {"path":"big"}`)
	r.write("big", strings.Repeat(strings.Repeat("x", 99)+"\n", 400))
	r.chat("hello")
	r.send(strings.Repeat("huge ", 10_000))
	r.ends("CONTEXT_OVERFLOW")
	r.hasCompactions(0, 4)
	r.chat("read")
	r.told("bytes left out")
}

func TestCompactionCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	r := newRig(t, "window 6000")
	call(r, contract.SettingsSet, contract.Settings{ContextCompaction: &contract.ContextCompaction{}})
	r.seed(40, 1000)
	r.send("apples")
	if end := r.ends("CONTEXT_OVERFLOW"); !strings.Contains(end.Error.Message, "/compact") {
		t.Errorf("got %s", end.Error.Message)
	}
	r.hasCompactions(0, 42)
}

func TestTheBriefingShrinksToFitATinyWindow(t *testing.T) {
	t.Parallel()
	r := newRig(t, "window 1000")
	r.write("AGENTS.md", strings.Repeat("Be careful. ", 2000))
	r.chat("one")
	r.chat("two")
	if last := r.lastRequest(); len(last.Tools) != 6 || strings.Contains(string(last.Body), "headLimit") {
		t.Errorf("sent %s", last.Body)
	}
	r.hasCompactions(0, 4)
}
