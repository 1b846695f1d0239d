package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/setup/inventory"
	"github.com/berth/berth/pkg/contract"
)

// checkContext lists what a turn in the current folder would load from files, and each file that it would skip.
func (d *doctor) checkContext(ctx context.Context, host contract.Caller) error {
	report, err := contract.ContextGet.Call(ctx, host, contract.CommandScope{ProjectPath: d.dir})
	if err != nil {
		return err
	}
	total, builtIn := 0, 0
	for _, e := range report.Entries {
		total += e.Tokens
		switch subject := e.Kind + " " + e.Name; {
		case e.Broken:
			d.problem(subject, "%s", clauses(e.Source, "skipped: "+e.Skipped))
		case e.Skipped != "":
			d.note(subject, "%s", clauses(e.Source, "skipped: "+e.Skipped))
		case e.Source == "" && e.Note == "":
			builtIn += e.Tokens
		default:
			d.ok(subject, "%s", clauses(e.Source, inventory.Cost(e.Tokens), e.Note))
		}
	}
	d.ok("context", "about %s in each request, of which %s are built in", inventory.Cost(total), inventory.Cost(builtIn))
	return nil
}

func clauses(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "; ")
}
