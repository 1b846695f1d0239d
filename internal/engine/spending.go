package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

// An allowance is how much a turn may spend before it asks. The turn shares it with its delegations.
type allowance struct {
	// limit is in US dollars, and 0 if there is none.
	limit float64
	// asking is held, by a send, while the rest is used. Unlike a mutex, a context ends the wait for it.
	asking chan struct{}
	// allowedFrom is what the turn had spent when the user last let it go on.
	allowedFrom float64
	refusal     error
}

// Spend counts one or more requests to a model, which is PROVIDER/MODEL. An engine calls it for
// all that may be billed, failed requests included, before it saves the reply.
func (turn *Turn) Spend(model string, spent contract.Spending) { turn.rows.Spend(model, spent) }

// MaySpend returns nil if the turn may make another request. At the spending limit it asks the
// user, and waits. An engine calls it before each request, and returns its error.
func (turn *Turn) MaySpend(ctx context.Context) error {
	a := turn.allowance
	if a.limit == 0 {
		return nil
	}
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	spent := turn.rows.Spent()
	if a.refusal != nil || spent.CostUSD-a.allowedFrom < a.limit {
		return a.refusal
	}
	// The wait may be long, so what has been spent is stored first.
	if err := turn.rows.SaveCharges(); err != nil {
		return err
	}
	cost, limit := contract.Dollars(spent.CostUSD), contract.Dollars(a.limit)
	_, err := turn.scheduler.Ask(ctx, permission.Question{SessionID: turn.Session.ID, Unattended: turn.Unattended, Dialog: contract.Dialog{
		Kind: contract.DialogConfirm, ID: "spending-limit", Title: "Spending limit reached",
		Text:    fmt.Sprintf("This turn has spent %s, and its limit is %s. Let it go on?", cost, limit),
		Buttons: []contract.Button{{ID: "continue", Key: "y", Label: "Spend up to " + limit + " more"}},
	}})
	switch {
	case err == nil:
		a.allowedFrom = spent.CostUSD
	case errors.Is(err, permission.ErrWithdrawn):
		return context.Cause(ctx)
	default:
		a.refusal = contract.CodeSpendingLimit.Errorf(
			"The turn ended at its spending limit of %s, having spent %s. Retry to carry on, or raise the limit in /settings.", limit, cost)
	}
	return a.refusal
}

// LimitNotice returns a notice if the turn has a spending limit that cannot count a model's requests, or "".
func (turn *Turn) LimitNotice(model string, price *contract.Price) string {
	if turn.allowance.limit == 0 || price != nil {
		return ""
	}
	return fmt.Sprintf("The spending limit does not hold for %s, whose price is not known. Set its price in config.toml.", model)
}
