// Package usage reports what tasks have spent: usage.report for berth usage, and the /usage command.
package usage

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

// A Service reads the ledger of one store.
type Service struct {
	Store    *storage.Store
	Sessions *sessions.Service
}

// Report implements [contract.UsageReport].
func (s Service) Report(ctx context.Context, p contract.UsageParams) (contract.UsageResult, error) {
	if _, err := time.Parse(time.DateOnly, p.Since); err != nil && p.Since != "" {
		return contract.UsageResult{}, contract.CodeInvalidParams.Errorf("since is %.40q, and must be a day such as 2026-01-31", p.Since)
	}
	if err := s.countChanged(ctx); err != nil {
		return contract.UsageResult{}, err
	}
	rows, err := storage.Read(s.Store, func(tx *storage.Tx) ([]contract.UsageRow, error) { return tx.Ledger(p.Since) })
	return contract.UsageResult{Rows: rows}, err
}

// countChanged counts the tasks that have changed since the last report.
func (s Service) countChanged(ctx context.Context) error {
	changed, err := storage.Read(s.Store, (*storage.Tx).Uncounted)
	if err != nil {
		return err
	}
	const perWrite = 1000
	for tasks := range slices.Chunk(changed, perWrite) {
		for _, task := range tasks {
			if err := s.count(ctx, task.SessionID); err != nil {
				return err
			}
		}
		// A full disk must not stop the report. With no marks, the next one reads these tasks again.
		_ = s.Store.Update(func(tx *storage.Tx) error { return tx.MarkCounted(tasks) })
	}
	return nil
}

// count brings a task's total up to date, unless it has been deleted meanwhile.
func (s Service) count(ctx context.Context, id string) error {
	if err := s.Sessions.CountStored(ctx, id); err != nil && contract.CodeOf(err) != contract.CodeNotFound {
		return err
	}
	return ctx.Err()
}

// Command returns /usage.
func (s Service) Command() commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: "usage", Help: "Tokens and money that this task has spent", NeedsTask: true},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			if err := s.count(ctx, call.SessionID); err != nil {
				return contract.Outcome{}, err
			}
			task, err := s.Sessions.Summary(call.SessionID)
			return contract.Outcome{Dialog: dialogOf(task.Spent)}, err
		},
	}
}

func dialogOf(spent contract.Spending) *contract.Dialog {
	d := &contract.Dialog{
		Kind: contract.DialogList, ID: "usage", Title: "Spent in this task", Text: spent.Describe(),
		Empty: "Nothing yet. berth usage has every task's, by day, project and model.",
	}
	add := func(n int64, label, detail string) {
		if n > 0 {
			d.Items = append(d.Items, contract.Item{Label: label, Detail: detail, State: humanize.Comma(n)})
		}
	}
	add(spent.Requests, english.PluralWord(int(spent.Requests), "Request", ""), "")
	add(spent.InputTokens, "Input tokens, not cached", "")
	add(spent.CacheReadTokens, "Read from the cache", "")
	add(spent.CacheWriteTokens, "Written to the cache", "")
	add(spent.OutputTokens, "Output tokens", "")
	add(spent.UnpricedTokens, "Tokens with no known price", "config.toml can set one")
	add(spent.UncountedRequests, "Requests with no count", "stopped, or the server gave none")
	return d
}
