package contract_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestNarrow(t *testing.T) {
	labels := []string{"openai/gpt-4o", "local/open-gpt", "openai/gpt-4", "/model", "/mode"}
	atDesk(t, func(d *desk) {
		for typed, want := range map[string][]string{
			" ":        labels,
			"GPT-4":    {"openai/gpt-4", "openai/gpt-4o"},
			"open gpt": {"openai/gpt-4o", "openai/gpt-4", "local/open-gpt"},
			"/mode":    {"/mode", "/model"},
		} {
			expect(d, typed, contract.Narrow(labels, typed, func(label string) (_, _ string) { return label, "" }), want)
		}
	})
}

func TestCardsReadAsTheyRan(t *testing.T) {
	atDesk(t, func(d *desk) {
		shell := contract.Message{ToolName: contract.ToolBash, ToolArgs: []byte(`{"command":"echo a\necho b\n"}`), Content: "\x1b[32mPASS\x1b[0m\r\n10%\r100%"}
		expect(d, "a command", []string{shell.Card().Heading(), shell.Card().Output}, []string{"echo a ⏎ echo b", "PASS\n100%"})
		plan := contract.Message{ToolName: contract.ToolSubmitPlan, ToolArgs: []byte(`{"title":"T","markdown":"1. Do it"}`)}
		expect(d, "a plan", plan.Card().Output, "1. Do it")
	})
}

func TestASummaryEndsBeforeWhatWasKept(t *testing.T) {
	atDesk(t, func(d *desk) {
		log := contract.Transcript{
			Messages: []*contract.Message{{ID: "a"}, {ID: "b"}, {ID: "c"}},
			Compactions: []contract.Compaction{
				{Summary: "part", ThroughMessageID: "b", FirstKeptMessageID: "b"}, {Summary: "all", ThroughMessageID: "c"},
			},
		}
		expect(d, "summaries", []string{log.SummaryAfter(0), log.SummaryAfter(1), log.SummaryAfter(2)}, []string{"part", "", "all"})
	})
}

func TestRecallStepsThroughPrompts(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.send("first")
		d.settle()
		expect(d, "back", []any{d.win.Recall(-1), d.win.Frame().Composer.Text, d.win.Recall(-1)}, []any{true, "first", false})
		d.win.SetDraft("first, edited")
		expect(d, "after an edit", d.win.Recall(1), false)
	})
}

func TestAPathPastedIntoACommandIsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	atDesk(t, func(d *desk) {
		for draft, attaches := range map[string]bool{"!cat ": false, "/attach ": false, "Look at ": true} {
			d.win.SetDraft(draft)
			expect(d, draft, d.win.Paste(path), attaches)
		}
		d.send("!cat ")
		d.settle()
		expect(d, "prompts, from a command with a file", d.host.Count(contract.AgentPrompt), 0)
	})
}

func TestAMistypedFolderIsNotItsParent(t *testing.T) {
	dir := t.TempDir()
	for typed, exact := range map[string]bool{dir: true, "/some/where/" + dir: true, filepath.Join(dir, "typo"): false} {
		if list, err := contract.ListFolders(typed, contract.Temporary); err != nil || list.Path != dir || list.Exact != exact {
			t.Errorf("%s: %+v, %v", typed, list, err)
		}
	}
}
