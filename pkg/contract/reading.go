package contract

import (
	"cmp"
	"slices"
	"strings"
)

// LastReply returns the newest loaded reply that has any text, or nil. It is for [ActionCopy].
func (t *Transcript) LastReply() *Message {
	for _, m := range slices.Backward(t.Messages) {
		if m.Role == RoleAssistant && m.ParentToolCallID == "" && strings.TrimSpace(m.Content) != "" {
			return m
		}
	}
	return nil
}

// Waits reports whether a message is a tool call that waits for approval.
func (t *Transcript) Waits(m *Message) bool {
	return slices.ContainsFunc(t.Approvals, func(r PermissionRequest) bool { return r.ToolCallID == m.ID })
}

// SummaryAfter returns the summary that the model sees in place of the messages up to
// and including the one at an index, or "" if no compaction ends there.
func (t *Transcript) SummaryAfter(index int) string {
	for _, c := range slices.Backward(t.Compactions) {
		keepsNext := index+1 < len(t.Messages) && c.FirstKeptMessageID == t.Messages[index+1].ID
		if keepsNext || c.FirstKeptMessageID == "" && c.ThroughMessageID == t.Messages[index].ID {
			return c.Summary
		}
	}
	return ""
}

// IsExtract reports whether a compaction's summary is only an extract, because the model gave no summary.
func IsExtract(summary string) bool { return strings.HasPrefix(summary, ExtractHeading) }

// Copy returns the text to put on the clipboard for a message, which may be nil. If that
// is not all of it, the frame's note says so.
func (w *Window) Copy(m *Message) (text string) {
	defer w.bench.lock()()
	switch {
	case m == nil && w.log.start > 0:
		w.say(&Note{Text: "No reply is in view: scroll back to one, and copy it there.", IsError: true})
		return ""
	case m == nil:
		w.say(&Note{Text: "There is no reply to copy.", IsError: true})
		return ""
	case m.Cut:
		w.say(&Note{Text: "Copied what is shown. berth export has all of it."})
	}
	if m.Role == RoleTool {
		card := m.Card()
		return cmp.Or(card.Output, card.Subject)
	}
	return m.Content
}

// Recall puts an earlier prompt of the task in the composer, for a step of -1, or a later
// one for 1. It reports false unless the composer was empty or held one of those.
func (w *Window) Recall(step int) bool {
	defer w.bench.lock()()
	var prompts []string
	for _, m := range w.log.frame(w.task).Messages {
		if m.Role == RoleUser && !m.Cut && m.Content != "" {
			prompts = append(slices.DeleteFunc(prompts, func(p string) bool { return p == m.Content }), m.Content)
		}
	}
	prompts = append(prompts, "")
	at := slices.Index(prompts, w.composer().text)
	if at < 0 || at+step < 0 || at+step >= len(prompts) {
		return false
	}
	w.setText(prompts[at+step])
	return true
}
