package contracttest

import (
	"fmt"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// AddSampleDialogs gives the host a command for each kind of dialog, named after it: /list,
// /form, /confirm and /diffs. Between them they use every part that a renderer draws. An answer
// closes the dialog with a note, which is "Answered:" and then each part of the answer that is set.
func (h *Host) AddSampleDialogs() {
	for _, d := range sampleDialogs() {
		h.AddCommand(contract.CommandInfo{Name: string(d.Kind), Help: d.Title}, func(p contract.RunParams) (contract.Outcome, error) {
			a, note := p.Answer, "Answered:"
			if a.Item == "" && a.Button == "" {
				return contract.Outcome{Dialog: &d}, nil
			}
			for _, part := range []any{a.Item, a.Button, a.Hunk, a.Line} {
				if part != "" && part != 0 {
					note += fmt.Sprint(" ", part)
				}
			}
			for _, name := range a.Changed {
				note += " " + name + "=" + a.Values[name]
			}
			return contract.Outcome{Note: note}, nil
		})
	}
}

func sampleDialogs() []contract.Dialog {
	stop := []contract.Button{{ID: "stop", Label: "Stop", Key: "s", Danger: true}, {ID: "output", Label: "Output", Key: "o"}}
	diff := &contract.Diff{Additions: 1, Deletions: 1, Hunks: []contract.Hunk{{Header: "@@ -7,3 +7,3 @@", Lines: []contract.DiffLine{
		{Type: contract.LineContext, Text: "func main() {"},
		{Type: contract.LineDeleted, Text: "\tprintln(\"hi\")"},
		{Type: contract.LineAdded, Text: "\tprintln(\"hello\")"},
		{Type: contract.LineContext, Text: "}"},
	}}}}
	return []contract.Dialog{{
		Kind: contract.DialogList, Title: "Jobs", Buttons: []contract.Button{{ID: "all", Label: "Stop them all", Danger: true}},
		Items: []contract.Item{
			{ID: "serve", Section: "Running", Label: "npm run dev", Detail: "port 3000", State: "running", Tone: contract.ToneGood, Since: contract.TimeOf(time.Now().Add(-time.Minute)), Buttons: stop},
			{ID: "build", Section: "Ended", Label: "make", State: "exit 2", Tone: contract.ToneBad, Buttons: stop[1:]},
			{Label: "Older jobs", State: "12"},
		},
	}, {
		Kind: contract.DialogForm, Title: "Preferences", Buttons: []contract.Button{{ID: "save", Label: "Save"}},
		Fields: []contract.Field{
			{Name: "limit", Section: "Limits", Label: "Context window", Type: contract.FieldNumber, Placeholder: "128000", Help: "In tokens.", Source: "default"},
			{Name: "alerts", Label: "Alerts", Type: contract.FieldToggle},
			{Name: "mode", Label: "Mode", Type: contract.FieldChoice, Value: "agent", Options: []contract.Option{{Value: "agent"}, {Value: "plan", Label: "Plan first"}}},
			{Name: "model", Section: "Other", Label: "Model", Value: "local/tiny", ReadOnly: true, Source: "config.toml, line 3"},
			{Name: "token", Label: "Token", Type: contract.FieldSecret, Source: "not set"},
			{Name: "notes", Label: "Notes", Type: contract.FieldLines},
		},
	}, {
		Kind: contract.DialogConfirm, Title: "Trust this project?", Text: "It wants to run this.", Quote: "docs-server --port 1",
		Items:   []contract.Item{{Label: "go test *", Detail: "Runs without asking", State: "new", Tone: contract.ToneWarning}},
		Buttons: []contract.Button{{ID: "trust", Label: "Trust", Key: "y", Danger: true}},
	}, {
		Kind: contract.DialogDiffs, Title: "Changes",
		HunkButtons: []contract.Button{{ID: "revert", Label: "Revert hunk", Key: "r", Danger: true}},
		LineButton:  &contract.Button{ID: "comment", Label: "Comment", Key: "c"},
		Items: []contract.Item{
			{ID: "main.go", Label: "main.go", Diff: diff, Comments: []contract.DiffComment{{Hunk: 1, Line: 3, Text: "Why longer?"}}, Buttons: []contract.Button{{ID: "revert", Label: "Revert file", Danger: true}}},
			{ID: "logo.png", Label: "logo.png", State: "new", Diff: &contract.Diff{Binary: true}},
		},
	}}
}
