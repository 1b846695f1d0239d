package tools

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

type item struct {
	Name string `json:"name"`
}

type sample struct {
	Path  string `json:"path" alias:"file_path" jsonschema_description:"Where."`
	Count int    `json:"maxCount,omitempty"`
	All   bool   `json:"all,omitempty"`
	Items []item `json:"items,omitempty"`
}

func echo(name string, effect Effect) Tool {
	return Define(name, effect, "", "Echo. And more.", func(_ context.Context, _ Call, args sample) (Action, error) {
		return Action{Subject: string(plainjson.Raw(args))}, nil
	})
}

func TestSchema(t *testing.T) {
	const want = `{"properties":{"path":{"type":"string","description":"Where."},"maxCount":{"type":"integer"},"all":{"type":"boolean"},` +
		`"items":{"items":{"properties":{"name":{"type":"string"}},"type":"object","required":["name"]},"type":"array"}},"type":"object","required":["path"]}`
	if got := string(echo("Echo", Read).Parameters); got != want {
		t.Errorf("got %s", got)
	}
}

func TestArgumentsAsModelsSpellThem(t *testing.T) {
	for args, want := range map[string]string{
		`{"filePath":"a","max_count":"5","all":"true"}`:  `{"path":"a","maxCount":5,"all":true}`,
		`{"Path":404,"maxCount":5.0,"items":null}`:       `{"path":"404","maxCount":5}`,
		`{"path":"a","items":"[{\"name\":\"x\"}]"}`:      `{"path":"a","items":[{"name":"x"}]}`,
		`{"path":"a","items":{"name":"x","size":1}}`:     `"x"}]}Ignored, as this tool has no such argument: items[0].size.`,
		`{"path":"a","file_path":"a","why":1,"about":2}`: `no such argument: about, why.`,
		`{"path":"a","file_path":"b"}`:                   "file_path and path are the same argument, and differ",
		`{"where":"a"}`:                                  "path is required\n\nIgnored, as this tool has no such argument: where.",
		`{"path":["a"]}`:                                 "path must be a string",
		`{"path":"a","maxCount":-1}`:                     "maxCount must be a whole number",
		`{"path":"a","maxCount":"NaN"}`:                  "maxCount must be a whole number",
		`{"path":"a","all":"perhaps"}`:                   "all must be true or false",
		`{"path":"a","items":[{}]}`:                      "items[0].name is required",
		`{"path":"a","items":[null]}`:                    "items[0]",
	} {
		action, err := echo("Echo", Read).Prepare(t.Context(), Call{Args: json.RawMessage(args)})
		got := action.Subject + action.Note
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

type brokenSource struct{}

func (brokenSource) Tools(context.Context, Task) ([]Tool, error) { return nil, errors.New("down") }

func TestASetOfTools(t *testing.T) {
	hidden := echo("Hidden", Read)
	hidden.Hidden = true
	set, err := Gather(t.Context(), Task{}, Set{echo("Look", Read).Essential("path"), hidden}, brokenSource{}, Set{echo("Look", Exec), echo("Put", Write), echo("Odd", Unknown)})
	if err == nil || len(set) != 4 || set.Find("look").Effect != Read || set.Find("Hidden").Name != "Hidden" {
		t.Errorf("got %d tools, and %v", len(set), err)
	}
	if all, planning := set.Offer(contract.ModeAgent), set.Offer(contract.ModePlan); len(all) != 3 || len(planning) != 1 {
		t.Errorf("offered %d tools to work with, and %d to plan with", len(all), len(planning))
	}
	if terse := set.Terse(); len(terse) != 1 || terse[0].Description != "Echo" || strings.Contains(string(terse[0].Parameters), "maxCount") {
		t.Errorf("the terse tools are %s", plainjson.Raw(terse.Offer(contract.ModeAgent)))
	}
	if _, err := set.Find("Launch").Prepare(t.Context(), Call{}); !strings.HasSuffix(err.Error(), "Look, Put, Odd") {
		t.Errorf("an unknown tool: %v", err)
	}
}

func TestRowsWithNoCard(t *testing.T) {
	for result, want := range map[string]string{
		`{"details":{"path":"f","content":"a","notice":"More."}}`:               "a\n\nMore.",
		`{"details":{"exitCode":1,"stdout":"out","stderr":"err"}}`:              "out\n\nerr\n\nExit code 1",
		`{"details":{"exitCode":null,"stdout":""}}`:                             "The command was ended by a signal.",
		`{"details":{"error":"late","code":"TOOL_TIMEOUT","stdout":"out"}}`:     "out\n\nError: late",
		`{"details":{"path":"f","bytes":0}}`:                                    "Changed f.",
		`{"details":{"path":"f","replacements":1,"review":{"state":"active"}}}`: "Changed f.",
		`{"details":{"path":"f","bytes":1,"review":{"state":"rolledBack"}}}`:    "Changed f, but the user has since undone that.",
		`{"details":{"matches":["f"],"count":1}}`:                               `{"matches":["f"],"count":1}`,
		`["an outside agent's"]`:                                                `["an outside agent's"]`,
	} {
		if got := ModelText(contract.Message{ToolResult: json.RawMessage(result)}); got != want {
			t.Errorf("%s: got %q, want %q", result, got, want)
		}
	}
}

func TestARowHasItsCardAndItsText(t *testing.T) {
	row := contract.Message{ToolName: "Anything", Status: contract.MessageInterrupted}
	Begin(&row, contract.CardHead{Kind: contract.CardCommand, Subject: "make"})
	if card := row.Card(); card.Subject != "make" || !card.StartsOpen() || !strings.HasPrefix(ModelText(row), "The call was interrupted") {
		t.Errorf("while it ran: %+v, %q", card, ModelText(row))
	}
	Outcome{Kind: contract.CardCommand, Subject: "make", Result: Result{Text: "\x1b[31mFAIL", Note: "Exit code 2", Summary: "exit 2", Failed: true}}.Record(&row)
	want := contract.Card{Kind: contract.CardCommand, Tool: "Anything", Subject: "make", Status: contract.MessageError, Summary: "exit 2", Output: "FAIL"}
	if row.Card() != want || ModelText(row) != "\x1b[31mFAIL\n\nExit code 2" {
		t.Errorf("at its end: %+v, %q", row.Card(), ModelText(row))
	}
}
