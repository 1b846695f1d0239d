package contract

import (
	"slices"
	"strings"
)

// Continues reports whether m carries on a reply that broke off just before it, as after a Retry.
// The two are stored apart, because each came from a request of its own, and are read as one.
// An outside agent never takes up a sentence where it broke off, so its reply stands alone.
func (m *Message) Continues(earlier *Message) bool {
	return m.Role == RoleAssistant && earlier.Role == RoleAssistant && m.ParentToolCallID == earlier.ParentToolCallID &&
		(earlier.Content != "" || earlier.Thinking != "") && earlier.Trouble() != "" && m.OutsideAgent() == ""
}

// JoinedTo returns the one reply that m makes with the one that it [Message.Continues]. It has m's id.
func (m *Message) JoinedTo(earlier *Message) *Message {
	whole := *m
	whole.Content, whole.Cut = earlier.Content+m.Content, earlier.Cut || m.Cut
	whole.Thinking = strings.TrimPrefix(earlier.Thinking+"\n\n"+m.Thinking, "\n\n")
	if m.Thinking == "" {
		whole.Thinking = earlier.Thinking
	}
	whole.Notices = slices.Concat(earlier.Notices, slices.DeleteFunc(slices.Clone(m.Notices), func(notice string) bool {
		return slices.Contains(earlier.Notices, notice)
	}))
	if m.ResponseDurationMs != nil {
		whole.ResponseDurationMs = new(*m.ResponseDurationMs + valueOf(earlier.ResponseDurationMs))
	}
	return &whole
}

// joins has the replies that were joined for the last frame, by their two parts, so that each
// keeps its pointer for as long as its parts do.
type joins map[[2]*Message]*Message

// apply joins the continued replies of a frame, and returns the joins to keep for the next.
func (old joins) apply(f *Transcript) joins {
	kept, messages := joins{}, f.Messages[:0]
	for _, m := range f.Messages {
		last := len(messages) - 1
		if last < 0 || !m.Continues(messages[last]) {
			messages = append(messages, m)
			continue
		}
		parts := [2]*Message{messages[last], m}
		if kept[parts] = old[parts]; kept[parts] == nil {
			kept[parts] = m.JoinedTo(parts[0])
		}
		messages[last] = kept[parts]
		f.rename(parts[0].ID, m.ID)
	}
	f.Messages = messages
	return kept
}

// rename points what referred to one message at another.
func (t *Transcript) rename(from, to string) {
	renamed := func(id string) string { return either(id == from, to, id) }
	t.Focus, t.Compactions = renamed(t.Focus), slices.Clone(t.Compactions)
	for i := range t.Compactions {
		c := &t.Compactions[i]
		c.ThroughMessageID, c.FirstKeptMessageID = renamed(c.ThroughMessageID), renamed(c.FirstKeptMessageID)
	}
}
