package ui

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/markdown"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// everything is the limit, in lines, of a part that is not folded.
const everything = math.MaxInt

// A look is all that a drawn message depends on, besides the width and the theme.
type look struct {
	message   *contract.Message
	expanded  bool
	beforeUse bool              // a tool call comes next
	unfolded  bool              // it is a call that is followed by its subagent's transcript
	asking    bool              // it is a call that waits for approval
	summary   string            // it stands for the transcript up to here
	second    int64             // the time, for a running call, whose card counts it
	spent     contract.Spending // by the turn, if it ends here
}

// A block is a drawn message. It is kept in parts, so that a long reply is not copied as it grows.
type block struct {
	look
	parts             [][]paint.Line
	gap               int  // blank lines at its end
	folds             bool // it has a part to expand or fold
	content, thinking *markdown.Stream
}

func (b *block) add(lines ...paint.Line) { b.parts = append(b.parts, lines) }

func (b *block) height() int {
	height := b.gap
	for _, part := range b.parts {
		height += len(part)
	}
	return height
}

func (b *block) line(y int) paint.Line {
	for _, part := range b.parts {
		if y < len(part) {
			return part[y]
		}
		y -= len(part)
	}
	return nil
}

// silent says that a message has nothing to show, like a reply that only calls tools.
func silent(message *contract.Message) bool {
	return message.Role == contract.RoleAssistant && strings.TrimSpace(message.Content) == "" && message.Thinking == "" && message.Trouble() == "" &&
		len(message.Notices) == 0
}

// block returns the message at an index, drawn again only if its look has changed.
func (m *Model) block(index int) *block {
	l, log := &m.log, m.frame.Transcript
	message, rest := log.Messages[index], log.Messages[index+1:]
	next := slices.IndexFunc(rest, func(next *contract.Message) bool { return !silent(next) })
	want := look{
		message:   message,
		expanded:  l.expandAll != l.toggled[message.ID],
		beforeUse: next >= 0 && rest[next].Role == contract.RoleTool && rest[next].AgentName != contract.ShellAgent,
		unfolded:  slices.Contains(log.Unfolded, message.ID),
		asking:    log.Waits(message),
		summary:   log.SummaryAfter(index),
		spent:     log.TurnSpent(index),
	}
	if message.Role == contract.RoleTool && message.Status == contract.MessageRunning {
		want.second = time.Now().Unix()
	}
	b := l.blocks[message.ID]
	if b == nil {
		b = new(block)
		if l.blocks == nil || len(l.blocks) >= keptBlocks {
			l.blocks = map[string]*block{}
		}
		l.blocks[message.ID] = b
	}
	if b.look != want {
		b.look, b.parts, b.gap = want, nil, 0
		if message.ParentToolCallID != "" {
			m.drawInner(b, l.width)
		} else {
			m.drawMessage(b, l.width)
		}
	}
	return b
}

func (m *Model) drawMessage(b *block, width int) {
	t := m.theme
	switch b.message.Role {
	case contract.RoleUser:
		m.drawPrompt(b, width)
	case contract.RoleTool:
		m.drawCard(b, width)
		m.drawSubagent(b, width)
		m.drawSpent(b, width)
	default:
		m.drawReply(b, width)
	}
	if b.message.Cut && (b.expanded || b.message.Role == contract.RoleAssistant) {
		b.add(t.Muted.Wrap("Shortened for the screen. berth export has all of it.", width)...)
	}
	if b.summary != "" {
		what := either(contract.IsExtract(b.summary), "only an extract", "a summary")
		b.add(nil, t.Muted.Line("── The model sees "+what+" of everything above "+strings.Repeat("─", max(width, 0))).Slice(0, width))
	}
	// Calls that take one line each stay together.
	if h := b.height(); h > 1 || h == 1 && (b.message.Role != contract.RoleTool || !b.beforeUse) {
		b.gap = 1
	}
}

func (m *Model) drawPrompt(b *block, width int) {
	const folded = 12
	t, message := m.theme, b.message
	style := t.Plain
	if message.Status == contract.MessageSending {
		style = t.Muted
	}
	var lines []paint.Line
	if text := strings.TrimRight(message.Content, "\r\n"); text != "" {
		lines = style.Wrap(text, width-6)
	}
	if b.folds = len(lines) > folded+1; b.folds && !b.expanded {
		lines = append(lines[:folded], m.drawMore(message, len(lines)-folded))
	}
	if files := m.drawAttachments(message.Attachments, nil); files != nil || lines == nil {
		lines = append(lines, files.Wrap(width-6)...)
	}
	lines = paint.Hang(t.Accent.With(t.Bold).Text(" ❯ "), paint.Gap(3), lines)
	lines[0] = paint.Spread(lines[0], t.Muted.Line("⋯ ").OnClick(func() { m.messageMenu(message) }), width)
	for i, line := range lines {
		lines[i] = line.Fit(width).On(t.Surface)
	}
	b.add(lines...)
	if message.RevisionCount > 1 {
		b.add(paint.Spread(nil, paint.Line{
			t.Accent.Text(" ‹ ").OnClick(func() { m.turnVersion(message, -1) }),
			t.Muted.Text(fmt.Sprintf("%d/%d", message.ActiveRevision, message.RevisionCount)),
			t.Accent.Text(" › ").OnClick(func() { m.turnVersion(message, 1) }),
		}, width))
	}
}

func (m *Model) drawMore(message *contract.Message, lines int) paint.Line {
	return m.theme.Muted.Line("… " + english.Plural(lines, "more line", "")).OnClick(func() { m.toggle(message) })
}

func (m *Model) drawReply(b *block, width int) {
	t, message := m.theme, b.message
	live := message.Status == contract.MessageRunning
	prose := func(stream **markdown.Stream, text string, style paint.Style) {
		if !live {
			*stream = nil
			b.add(m.markdown.Render(text, style, width)...)
			return
		}
		if *stream == nil {
			*stream = m.markdown.Stream(style, width)
		}
		b.add((*stream).Lines(text)...)
	}
	for _, notice := range message.Notices {
		b.add(paint.Hang(t.Warn.Text("! "), paint.Gap(2), t.Warn.Wrap(notice, width-2))...)
	}
	if len(message.Notices) > 0 && (message.Content != "" || message.Thinking != "") {
		b.add(nil)
	}
	if b.folds = message.Thinking != ""; b.folds {
		b.add(m.drawThinking(b, width))
		if b.expanded {
			prose(&b.thinking, message.Thinking, t.Muted.With(t.Italic))
		}
		if strings.TrimSpace(message.Content) != "" {
			b.add(nil)
		}
	}
	prose(&b.content, message.Content, t.Plain)
	switch trouble := message.Trouble(); {
	case message.Status == contract.MessageAborted:
		b.add(t.Muted.Line("■ " + trouble))
		m.drawSpent(b, width)
	case trouble != "":
		b.add(paint.Hang(t.Bad.Text("✗ "), paint.Gap(2), t.Bad.Wrap(trouble, width-2))...)
		m.drawSpent(b, width)
	case !live && !b.beforeUse && !silent(message):
		b.add(m.drawByline(message, b.spent).Wrap(width)...)
	default:
		m.drawSpent(b, width)
	}
}

// drawSpent ends a turn that has no byline with what it spent.
func (m *Model) drawSpent(b *block, width int) {
	if b.spent.Tokens() > 0 {
		b.add(m.theme.Muted.Wrap(b.spent.Describe(), width)...)
	}
}

// drawThinking heads a reply's thinking, with a glimpse of it while it is all there is.
func (m *Model) drawThinking(b *block, width int) paint.Line {
	message, text := b.message, "▸ Thinking"
	if b.expanded {
		text = "▾ Thinking"
	} else if message.Status == contract.MessageRunning && message.Content == "" {
		text += ": " + oneLine(lastBytes(message.Thinking, max(width-14, 0)))
	}
	return m.theme.Muted.With(m.theme.Italic).Line(text).Clip(width).OnClick(func() { m.toggle(message) })
}

// lastBytes returns the whole characters in the last n bytes of text.
func lastBytes(text string, n int) string {
	return strings.ToValidUTF8(text[max(len(text)-n, 0):], "")
}

// drawByline ends a reply with who wrote it, what its turn spent, and the way to its menu.
func (m *Model) drawByline(message *contract.Message, spent contract.Spending) paint.Line {
	facts := []string{"⋯"}
	if author := message.Author(); author != "" {
		facts = append(facts, author)
	}
	if ms := message.ResponseDurationMs; ms != nil && *ms >= 100 {
		facts = append(facts, (time.Duration(*ms) * time.Millisecond).Round(100*time.Millisecond).String())
	}
	if spent.Requests > 0 {
		facts = append(facts, spent.Describe())
	}
	return m.theme.Muted.Line(facts[0] + " " + strings.Join(facts[1:], " · ")).OnClick(func() { m.messageMenu(message) })
}
