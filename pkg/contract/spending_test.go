package contract

import "testing"

func TestSpendingIsDescribed(t *testing.T) {
	usage, price := &Usage{InputTokens: 3000, CacheReadTokens: new(int64(9000)), OutputTokens: 2020}, &Price{Input: 3, CacheRead: 0.3, Output: 15}
	priced, unpriced, uncounted := SpendingOf(usage, price), SpendingOf(usage, nil), SpendingOf(nil, price)
	for _, c := range []struct {
		spent       Spending
		line, brief string
	}{
		{Spending{}, "", ""},
		{priced, "14,020 tokens · 75% cached · $0.042", "$0.042"},
		{unpriced, "14,020 tokens · 75% cached · cost unknown", "14k tokens"},
		{priced.Plus(unpriced), "28,040 tokens · 75% cached · $0.042 + unknown", "$0.042+"},
		{uncounted, "tokens not reported", ""},
		{priced.Plus(uncounted), "over 14,020 tokens · 75% cached · $0.042 + unknown", "$0.042+"},
		{SpendingOf(&Usage{InputTokens: 1250}, &Price{}), "1,250 tokens · $0.00", "1.2k tokens"},
		{SpendingOf(&Usage{InputTokens: 2}, price), "2 tokens · <$0.0001", "<$0.0001"},
	} {
		if line, brief := c.spent.Describe(), c.spent.Brief(); line != c.line || brief != c.brief {
			t.Errorf("got %q and %q, want %q and %q", line, brief, c.line, c.brief)
		}
	}
}

func TestATurnsSpendingIsOnItsLastMessage(t *testing.T) {
	old := &Message{Role: RoleAssistant, Usage: &Usage{InputTokens: 10}}
	spent := func(role Role, tokens int64) *Message {
		return &Message{Role: role, Spent: &Spending{InputTokens: tokens}}
	}
	log := Transcript{Messages: []*Message{
		{Role: RoleUser}, old, {Role: RoleTool}, old,
		{Role: RoleUser}, spent(RoleAssistant, 1), spent(RoleUser, 1), spent(RoleAssistant, 5),
		{Role: RoleTool, AgentName: ShellAgent},
	}}
	for i, want := range []int64{0, 0, 0, 20, 0, 0, 0, 5, 0} {
		if got := log.TurnSpent(i).Tokens(); got != want {
			t.Errorf("message %d has %d tokens, want %d", i, got, want)
		}
	}
}

func TestAContinuedReplyIsOneMessage(t *testing.T) {
	log := transcript{focus: "a", compactions: []Compaction{{ThroughMessageID: "a", Summary: "So far."}}, messages: []*Message{
		{ID: "p", Role: RoleUser, Content: "Count."},
		{ID: "a", Role: RoleAssistant, Content: "One, t", Thinking: "Easy.", Status: MessageAborted},
		{ID: "b", Role: RoleAssistant, Content: "wo, ", Status: MessageError},
		{ID: "c", Role: RoleAssistant, Content: "three.", Status: MessageComplete},
		{ID: "d", Role: RoleAssistant, Content: "Another."},
	}}
	f := log.frame(nil)
	if m := f.Messages[1]; len(f.Messages) != 3 || m.ID != "c" || m.Content != "One, two, three." || m.Thinking != "Easy." || m.Trouble() != "" {
		t.Fatalf("%d messages, and the reply is %+v", len(f.Messages), m)
	}
	if f.Focus != "c" || f.SummaryAfter(1) == "" || log.compactions[0].ThroughMessageID != "a" {
		t.Errorf("the focus is %q, and the compactions are %+v", f.Focus, f.Compactions)
	}
	if log.drawn = nil; log.frame(nil).Messages[1] != f.Messages[1] {
		t.Error("the reply has a new pointer, though it has not changed")
	}
}
