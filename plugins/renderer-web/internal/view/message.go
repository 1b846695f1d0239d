package view

import (
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/markdown"
)

// A messageView is all that a message's HTML depends on.
type messageView struct {
	*contract.Message
	Key string
	// Live marks a message whose texts are drawn empty, and then grown.
	Live bool
	// Focus marks the message that a search jumped to.
	Focus bool
	// Find is what that search was for.
	Find string
	// EndsReply marks the last message before a prompt or the end.
	EndsReply bool
	// Unfolded marks a call that is followed by its subagent's transcript.
	Unfolded bool
	// Waits marks a call that waits for approval.
	Waits bool
	// Summary is that of a compaction that ends here.
	Summary string
	// TurnSpent is what the turn spent, if it ends here.
	TurnSpent contract.Spending
}

// A paintedMessage is what the page has of one message.
type paintedMessage struct {
	view              messageView
	content, thinking growth
	prose             markdown.Stream
}

func (t *taskPainter) paintMessages(log *contract.Transcript) {
	painted := make(map[string]*paintedMessage, len(log.Messages))
	keys := make([]string, 0, len(log.Messages))
	for i, m := range log.Messages {
		v := messageView{Message: m, Live: m.Status == contract.MessageRunning, Focus: m.ID == log.Focus, Summary: log.SummaryAfter(i), Waits: log.Waits(m)}
		v.Unfolded = slices.Contains(log.Unfolded, m.ID)
		if m.Role == contract.RoleAssistant && !v.Live && m.ParentToolCallID == "" {
			v.EndsReply = i+1 == len(log.Messages) || log.Messages[i+1].Role == contract.RoleUser || log.Messages[i+1].AgentName == contract.ShellAgent
		}
		if v.Focus {
			v.Find = log.Find
		}
		v.TurnSpent = log.TurnSpent(i)
		p := t.messages[m.ID]
		if p != nil {
			v.Key = p.view.Key
		} else {
			v.Key = key("m", m.ID)
		}
		if p == nil || p.view != v {
			p = t.paintMessage(p, v)
		}
		painted[m.ID] = p
		keys = append(keys, v.Key)
	}
	t.messages = painted
	t.order("messages", keys)
}

func (t *taskPainter) paintMessage(p *paintedMessage, v messageView) *paintedMessage {
	if p == nil || !p.growsInto(v) {
		p = &paintedMessage{}
		t.add(Patch{Op: Put, ID: "messages", HTML: markMessage(draw("message", v), v.Find)})
	}
	p.view = v
	if !v.Live {
		return p
	}
	if piece := p.thinking.next(v.Thinking); piece != "" {
		t.add(Patch{Op: Append, ID: v.Key + "-thinking", Text: piece})
	}
	piece, target := p.content.next(v.Content), v.Key+"-content"
	if piece == "" {
		return p
	}
	step := markdown.Step{Text: piece}
	if v.Role != contract.RoleTool {
		step = p.prose.Add(piece)
	}
	if step.Text != "" {
		t.add(Patch{Op: Append, ID: target, Text: step.Text})
	} else {
		t.add(Patch{Op: Grow, ID: target, HTML: string(step.Settled), Tail: string(step.Tail)})
	}
	return p
}

// growsInto says whether v differs from what is painted only by text at its ends.
func (p *paintedMessage) growsInto(v messageView) bool {
	old := p.view
	return old.Live && v.Live && old.Waits == v.Waits && old.ToolName == v.ToolName && len(old.ToolArgs) == len(v.ToolArgs) &&
		old.Unfolded == v.Unfolded && len(old.ToolResult) == len(v.ToolResult) &&
		(old.Thinking == "") == (v.Thinking == "") && slices.Equal(old.Notices, v.Notices) &&
		// A live row's strings share their bytes, so these comparisons are mostly of pointers.
		strings.HasPrefix(v.Content, old.Content) && strings.HasPrefix(v.Thinking, old.Thinking)
}

// A growth is how much of a growing text has been sent.
type growth int

// next returns what is new in text, made printable. A final CR waits for its line feed.
func (g *growth) next(text string) string {
	piece := strings.TrimSuffix(text[*g:], "\r")
	*g += growth(len(piece))
	return contract.Printable(piece)
}
