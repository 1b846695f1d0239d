package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// SpendingOf returns one request's spending. Its usage is nil if the server gave none, and
// the price is nil if it is not known.
func SpendingOf(usage *Usage, price *Price) Spending {
	if usage == nil {
		return Spending{Requests: 1, UncountedRequests: 1}
	}
	s := Spending{
		Requests: 1, InputTokens: max(usage.InputTokens, 0), OutputTokens: max(usage.OutputTokens, 0),
		CacheReadTokens: max(valueOf(usage.CacheReadTokens), 0), CacheWriteTokens: max(valueOf(usage.CacheWriteTokens), 0),
	}
	if price == nil {
		s.UnpricedTokens = s.Tokens()
		return s
	}
	s.CostUSD = (float64(s.InputTokens)*price.Input + float64(s.OutputTokens)*price.Output +
		float64(s.CacheReadTokens)*price.CacheRead + float64(s.CacheWriteTokens)*price.CacheWrite) / 1e6
	return s
}

// Plus returns the sum of s and more.
func (s Spending) Plus(more Spending) Spending {
	s.Requests += more.Requests
	s.InputTokens += more.InputTokens
	s.CacheReadTokens += more.CacheReadTokens
	s.CacheWriteTokens += more.CacheWriteTokens
	s.OutputTokens += more.OutputTokens
	s.CostUSD += more.CostUSD
	s.UnpricedTokens += more.UnpricedTokens
	s.UncountedRequests += more.UncountedRequests
	return s
}

// Tokens counts all that was sent and received.
func (s Spending) Tokens() int64 {
	return s.InputTokens + s.CacheReadTokens + s.CacheWriteTokens + s.OutputTokens
}

// CachedPercent is the share of what was sent that was read from a cache, rounded down.
func (s Spending) CachedPercent() int {
	return int(100 * s.CacheReadTokens / max(s.Tokens()-s.OutputTokens, 1))
}

// Cost returns the money for the user: "$1.20", "$1.20 + unknown" or "unknown".
func (s Spending) Cost() string {
	switch {
	case s.UnpricedTokens == 0 && s.UncountedRequests == 0:
		return Dollars(s.CostUSD)
	case s.CostUSD == 0:
		return "unknown"
	}
	return Dollars(s.CostUSD) + " + unknown"
}

// Dollars writes an amount to the cent, or with two more digits if it is under ten cents.
func Dollars(amount float64) string {
	switch {
	case amount == 0 || amount >= 0.1:
		return fmt.Sprintf("$%.2f", amount)
	case amount < 0.0001:
		return "<$0.0001"
	}
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("$%.4f", amount), "0"), "0")
}

// Describe returns a line such as "14,020 tokens · 80% cached · $0.12", or "" if there were no requests.
func (s Spending) Describe() string {
	switch s.Requests {
	case 0:
		return ""
	case s.UncountedRequests:
		return "tokens not reported"
	}
	facts := []string{humanize.Comma(s.Tokens()) + " " + english.PluralWord(int(s.Tokens()), "token", "")}
	if s.UncountedRequests > 0 {
		facts[0] = "over " + facts[0]
	}
	if s.CacheReadTokens > 0 {
		facts = append(facts, fmt.Sprintf("%d%% cached", s.CachedPercent()))
	}
	if cost := s.Cost(); cost == "unknown" {
		facts = append(facts, "cost unknown")
	} else {
		facts = append(facts, cost)
	}
	return strings.Join(facts, " · ")
}

// Brief is for a toolbar: the money if any is known, with a "+" if that is not all, and otherwise
// the tokens. It is "" if nothing has been counted.
func (s Spending) Brief() string {
	switch {
	case s.Tokens() == 0:
		return ""
	case s.CostUSD > 0:
		return strings.Replace(s.Cost(), " + unknown", "+", 1)
	}
	value, prefix := humanize.ComputeSI(float64(s.Tokens()))
	return humanize.FtoaWithDigits(value, 1) + prefix + " tokens"
}

// TurnSpent returns what was spent on the turn that ends with the message at an index. It is
// zero if the turn goes on after it.
func (t *Transcript) TurnSpent(index int) (spent Spending) {
	if next := index + 1; next < len(t.Messages) && !beginsTurn(t.Messages[next]) || next == len(t.Messages) && (t.Running || t.HasNewer) {
		return spent
	}
	for _, m := range slices.Backward(t.Messages[:index+1]) {
		switch {
		case beginsTurn(m):
			return spent
		case m.Spent != nil:
			return spent.Plus(*m.Spent)
		case m.Usage != nil:
			spent = spent.Plus(SpendingOf(m.Usage, nil))
		}
	}
	return spent
}

// beginsTurn reports whether a message is the user's own. Steering carries on the turn that takes it.
func beginsTurn(m *Message) bool {
	return m.Role == RoleUser && m.Spent == nil || m.AgentName == ShellAgent
}
