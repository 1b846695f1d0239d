package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// Figures above these are rubbish, and would spoil every total that they went into.
const (
	maxCost   = 1e6
	maxTokens = 1e11
)

// A meter counts what an agent says that a turn has used.
type meter struct {
	usage *contract.Usage
	// used is how many tokens the conversation takes of the model's context.
	used int64
	// before and now are the cost of the whole session in US dollars. Now is 0 until the agent says.
	before, now float64
}

func (m *meter) update(u sdk.SessionUsageUpdate) {
	m.used = max(u.Used, 0)
	if u.Cost != nil && u.Cost.Currency == "USD" && u.Cost.Amount > 0 && u.Cost.Amount < maxCost {
		m.now = u.Cost.Amount
	}
}

// add counts the tokens of one prompt.
func (m *meter) add(u *sdk.Usage) {
	if u == nil || max(u.InputTokens, u.OutputTokens, valueOf(u.CachedReadTokens), valueOf(u.CachedWriteTokens)) > maxTokens {
		return
	}
	sum := valueOf(m.usage)
	m.usage = &contract.Usage{
		InputTokens: sum.InputTokens + u.InputTokens, OutputTokens: sum.OutputTokens + u.OutputTokens,
		CacheReadTokens:  new(valueOf(sum.CacheReadTokens) + valueOf(u.CachedReadTokens)),
		CacheWriteTokens: new(valueOf(sum.CacheWriteTokens) + valueOf(u.CachedWriteTokens)),
	}
}

func (m *meter) total() float64 {
	if m.now > 0 {
		return m.now
	}
	return m.before
}

// spending counts the turn as one request. Berth has no price of its own for an agent's model.
func (m *meter) spending() contract.Spending {
	spent := contract.SpendingOf(m.usage, nil)
	if m.now > 0 {
		if spent.CostUSD, spent.UnpricedTokens = m.now-m.before, 0; m.now < m.before { // the agent began to count again
			spent.CostUSD = m.now
		}
	}
	return spent
}

// context returns the usage of the turn's last reply, whose total is how full the context is.
func (m *meter) context() *contract.Usage {
	if m.usage == nil && m.used == 0 {
		return nil
	}
	usage := valueOf(m.usage)
	usage.TotalTokens = m.used
	return &usage
}
