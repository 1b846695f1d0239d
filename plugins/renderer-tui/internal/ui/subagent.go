package ui

import (
	"slices"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// innerRule stands before each line of a subagent's transcript.
const innerRule = "  ┃ "

// drawSubagent ends a subagent's card with the way to its transcript, which begins with its brief.
func (m *Model) drawSubagent(b *block, width int) {
	t, message := m.theme, b.message
	if message.Card().Kind != contract.CardAgent {
		return
	}
	b.add(t.Accent.Line(either(b.unfolded, "  ▾ transcript", "  ▸ transcript")).OnClick(func() { m.unfold(message) }))
	if b.unfolded {
		brief := paint.Hang(t.Accent.Text("❯ "), paint.Gap(2), t.Plain.Wrap(message.SubagentPrompt(), width-6))
		b.add(paint.Hang(t.Accent.Text(innerRule), t.Accent.Text(innerRule), brief)...)
	}
}

// drawInner draws a message of a subagent's transcript.
func (m *Model) drawInner(b *block, width int) {
	m.drawMessage(b, width-4)
	rule := m.theme.Accent.Text(innerRule)
	for i, part := range b.parts {
		b.parts[i] = paint.Hang(rule, rule, part)
	}
}

// unfold shows or hides a subagent's transcript, and holds the view still while it does.
func (m *Model) unfold(call *contract.Message) {
	m.scrollTo(m.top())
	m.win.Unfold(call.ID, !slices.Contains(m.frame.Transcript.Unfolded, call.ID))
}
