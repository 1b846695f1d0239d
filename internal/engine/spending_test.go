package engine

import (
	"context"
	"sync"
	"testing"

	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

func TestDelegatesShareTheirTurnsTotalAndLimit(t *testing.T) {
	const delegates = 3
	var spent, ended sync.WaitGroup
	spent.Add(delegates)
	spender := work(func(ctx context.Context, turn *Turn) error {
		turn.Spend("outside/agent", contract.Spending{Requests: 1, OutputTokens: 10, CostUSD: 1})
		spent.Done()
		spent.Wait()
		return turn.MaySpend(ctx)
	})
	b := newBare(t, func(ctx context.Context, turn *Turn) error {
		for range delegates {
			ended.Go(func() {
				if _, err := turn.Delegate(ctx, spender, "call", "scout", "look"); contract.CodeOf(err) != contract.CodeSpendingLimit {
					t.Errorf("a delegate ended with %v", err)
				}
			})
		}
		ended.Wait()
		return turn.MaySpend(ctx)
	})
	asked := 0
	b.SpendingLimit = func(contract.Group) float64 { return 2 }
	b.Ask = func(context.Context, permission.Question) (contract.DialogAnswer, error) {
		asked++
		return contract.DialogAnswer{}, permission.ErrDeclined
	}
	b.send("hi", false)
	b.shows("hi", "[error]")
	if task, err := b.Sessions.Summary(by.SessionID); asked != 1 || task.Spent.CostUSD != delegates {
		t.Errorf("asked %d times, and the task spent %+v (%v)", asked, task.Spent, err)
	}
}
