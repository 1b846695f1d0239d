package ui

import (
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// How many lines a card shows until it is expanded.
const (
	foldedDiff   = 14
	foldedOutput = 6
	foldedShell  = 12  // of the user's own command
	liveOutput   = 200 // of a running call, even if it is expanded
)

// drawCard draws a tool call: one line, then its diff or the end of its output.
func (m *Model) drawCard(b *block, width int) {
	t, message, card := m.theme, b.message, b.message.Card()
	head, clipped := m.drawCardHead(b, card, width)
	b.add(head)

	var body []paint.Line
	if b.expanded && clipped {
		body = t.Code.Break(card.Subject, width-4)
	}
	diffLimit, limit := foldedDiff, 0
	switch {
	case b.expanded && card.Status == contract.MessageRunning:
		limit = liveOutput
	case b.expanded:
		diffLimit, limit = everything, everything
	case message.AgentName == contract.ShellAgent:
		limit = foldedShell
	case card.Kind == contract.CardTodo:
		limit = everything
	case card.StartsOpen() || card.Status != contract.MessageComplete:
		limit = foldedOutput
	}
	diff := card.Proposed
	if review := card.Review; review != nil && (review.State == contract.ReviewActive || b.expanded) {
		diff = &review.Diff
	}
	if diff != nil {
		body = append(body, m.drawDiff(card.Subject, diff, width-4, diffLimit)...)
		if hidden := diffLines(diff) - diffLimit; hidden > 0 {
			body = append(body, m.drawMore(message, hidden))
		}
	}
	if card.Markdown != "" && limit > 0 {
		body = append(body, m.markdown.Render(card.Markdown, t.Plain, width-4)...)
	} else {
		body = append(body, m.drawOutput(message, card.Output, width-4, limit)...)
	}
	b.add(paint.Hang(t.Rule.Text("  │ "), t.Rule.Text("  │ "), body)...)
}

// drawCardHead also reports whether the subject had to be shortened.
func (m *Model) drawCardHead(b *block, card contract.Card, width int) (head paint.Line, clipped bool) {
	t, message := m.theme, b.message
	mark, outcome := t.Good.Text("✓ "), t.Muted
	switch card.Status {
	case contract.MessageComplete:
		if card.Unsure || card.Fate != "" && card.Fate != contract.PlanApproved {
			mark = t.Muted.Text("◇ ")
		}
	case contract.MessageRunning:
		mark, card.Summary = t.Accent.Text("◐ "), card.Summary+elapsed(card.Since, time.Now())
		if b.asking {
			mark, outcome, card.Summary = t.Warn.Text("◆ "), t.Warn, "waits for you"
		}
	case contract.MessageError:
		mark, outcome = t.Bad.Text("✗ "), t.Bad
	default:
		mark, outcome = t.Warn.Text("■ "), t.Warn
	}
	name := card.Tool + " "
	if message.AgentName == contract.ShellAgent {
		name = "! "
	}
	head = paint.Line{mark, t.Bold.Text(name), t.Plain.Text(card.Heading())}
	end := outcome.Line("  " + card.Summary)
	if card.CanUndo {
		end = append(end, paint.Gap(2), t.Accent.Text("undo").OnClick(func() { m.win.Undo(card.Review.SnapshotID) }))
	}
	clipped = head.Width()+end.Width() > width || card.Heading() != card.Subject
	return paint.Join(head.Clip(width-end.Width()), end).OnClick(func() { m.toggle(message) }), clipped
}

// drawOutput draws the last lines of a call's output, and looks at no more than can fill them.
func (m *Model) drawOutput(message *contract.Message, output string, width, limit int) []paint.Line {
	if output = strings.TrimRight(output, "\r\n"); output == "" || limit == 0 {
		return nil
	}
	shown := output
	if limit != everything {
		shown = lastBytes(output, (limit+1)*max(width, 1)*4)
	}
	lines := m.theme.Muted.Break(shown, width)
	if len(lines) <= limit && len(shown) == len(output) {
		return lines
	}
	earlier := m.theme.Muted.With(m.theme.Italic).Line("… earlier output").OnClick(func() { m.toggle(message) })
	return append([]paint.Line{earlier}, lines[max(len(lines)-limit, 0):]...)
}
