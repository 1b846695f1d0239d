package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/pkg/contract"
)

// Command returns /context, which shows what get returns.
func Command(get func(context.Context, contract.CommandScope) (contract.ContextReport, error)) commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: "context", Help: "See what is loaded, and what it costs"},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			report, err := get(ctx, call.CommandScope)
			if i := slices.IndexFunc(report.Entries, func(e contract.ContextEntry) bool { return idOf(e) == call.Item }); i >= 0 {
				return contract.Outcome{Dialog: details(report.Entries[i])}, err
			}
			return contract.Outcome{Dialog: overview(report.Entries)}, err
		},
	}
}

func idOf(e contract.ContextEntry) string {
	return fmt.Sprintf("%s %q %q %q", e.Kind, e.Name, e.Source, e.Skipped)
}

// overview lists what is skipped first, since the user cannot see that otherwise, and what is built in last.
func overview(entries []contract.ContextEntry) *contract.Dialog {
	var sections []string
	total, rows, listed := 0, map[string][]contract.Item{}, map[string]bool{}
	for _, e := range entries {
		item := contract.Item{ID: idOf(e), Label: e.Name, Detail: strings.Trim(e.Note+" · "+e.Source, " ·"), State: Cost(e.Tokens)}
		section := strings.ToUpper(e.Kind[:1]) + strings.TrimSuffix(e.Kind[1:], "s") + "s"
		if e.Skipped != "" {
			section, item.Detail, item.State, item.Tone = "Skipped", e.Skipped, e.Kind, contract.ToneWarning
		} else if item.Detail == "" {
			section, item.Detail = "Built in", e.Kind
		} else if rows[section] == nil {
			sections = append(sections, section)
		}
		if e.Broken {
			item.Tone = contract.ToneBad
		}
		if !listed[item.ID] {
			total, rows[section], listed[item.ID] = total+e.Tokens, append(rows[section], item), true
		}
	}
	d := &contract.Dialog{
		Kind: contract.DialogList, ID: "context", Title: "Context", Search: "Filter",
		Text: "Each request carries about " + Cost(total) + " besides the conversation.",
	}
	for _, section := range slices.Concat([]string{"Skipped"}, sections, []string{"Built in"}) {
		if items := rows[section]; items != nil {
			items[0].Section = section
			d.Items = append(d.Items, items...)
		}
	}
	return d
}

// details shows one entry whole, since a row has no room for a long path or reason.
func details(e contract.ContextEntry) *contract.Dialog {
	text := "It adds " + cmp.Or(Cost(e.Tokens), "nothing") + " to each request."
	if e.Skipped != "" {
		text = "It is skipped: " + e.Skipped + "."
	} else if e.Note != "" {
		text += " Note: " + e.Note + "."
	}
	return &contract.Dialog{
		Kind: contract.DialogList, ID: "entry", Title: e.Kind + ": " + e.Name, Text: text, Quote: e.Source,
		Items: []contract.Item{{ID: "back", Label: "Back"}},
	}
}

// Cost words a count of tokens. It returns "" for none.
func Cost(tokens int) string {
	switch tokens {
	case 0:
		return ""
	case 1:
		return "1 token"
	}
	return humanize.Comma(int64(tokens)) + " tokens"
}
