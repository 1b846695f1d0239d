package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) newPrinter(asJSON bool) *printer {
	p := &printer{out: a.stdout, activity: a.stderr, escape: terminal.Is(a.stdout), printed: map[string]int{}, tools: map[string]bool{}, denied: map[string]bool{}}
	if asJSON {
		p.encode = plainjson.NewEncoder(a.stdout).Encode
	}
	return p
}

// A printer writes a turn's replies to out, and all else to activity.
type printer struct {
	out, activity io.Writer
	escape        bool // out is a terminal; anywhere else the text is passed on exactly
	// encode, if not nil, takes every update in place of out. Only calls that went wrong are then noted.
	encode func(any) error

	denied  map[string]bool // the calls that were denied
	printed map[string]int  // how many bytes of each reply
	tools   map[string]bool // the calls that have been named
	midLine bool
	retry   contract.Retry
	unsaved string
	plan    bool
	err     error
}

func (p *printer) print(update contract.AgentUpdate) error {
	if change := update.Event; p.encode != nil {
		if change.Type == contract.ChangeMessage && change.Message.Role == contract.RoleTool && change.Message.IsError {
			p.call(*change.Message, true)
		}
		return p.encode(update)
	}
	switch change := update.Event; change.Type {
	case contract.ChangeRow, contract.ChangeMessage:
		p.message(*change.Message, change.Type == contract.ChangeMessage)
	case contract.ChangeText:
		if _, reply := p.printed[change.MessageID]; reply {
			p.write(change.MessageID, change.Text)
		}
	case contract.ChangeRowDropped:
		p.restart(change.MessageID)
	case contract.ChangeActivity:
		p.update(*change.Activity)
	case contract.ChangeCompacted:
		if contract.IsExtract(change.Compaction.Summary) {
			p.note("no summary could be made: the model sees only an extract of the earlier messages")
		}
	case contract.ChangeTurnEnded:
		p.endLine()
	}
	return p.err
}

func (p *printer) message(m contract.Message, stored bool) {
	switch m.Role {
	case contract.RoleAssistant:
		if m.ParentToolCallID != "" { // a subagent's replies are for the agent
			return
		}
		if !stored && len(m.Content) < p.printed[m.ID] {
			p.restart(m.ID)
		}
		p.write(m.ID, m.Content[min(len(m.Content), p.printed[m.ID]):])
		if stored {
			p.endLine()
		}
		for _, notice := range m.Notices {
			if stored { // until then, another attempt may change them
				p.note("%s", notice)
			}
		}
		if trouble := m.Trouble(); m.Status == contract.MessageComplete && trouble != "" {
			p.note("%s", trouble) // such as the output limit; a failure is reported by the turn's end
		}
	case contract.RoleTool:
		p.call(m, stored)
	}
}

// call names a tool call once, and when it has ended says how, with the reason if it went wrong.
func (p *printer) call(m contract.Message, ended bool) {
	card := m.Card()
	if !p.tools[m.ID] && (ended || card.Subject != "") {
		p.tools[m.ID] = true
		who := ""
		if m.ParentToolCallID != "" {
			who = contract.PrintableLine(m.AgentName) + ": "
		}
		p.note("> %s%s %.200s", who, card.Tool, contract.PrintableLine(card.Subject))
	}
	if !ended {
		return
	}
	failure := gjson.GetBytes(m.ToolResult, "details.error").Str
	switch code := gjson.GetBytes(m.ToolResult, "details.code").Str; {
	case card.Status == contract.MessageDenied && code != string(tools.CodeSkipped):
		p.denied[m.ID] = true
		p.note("  denied: %.1000s", contract.PrintableLine(failure))
	case card.Status == contract.MessageError && failure != "":
		p.note("  failed: %.1000s", contract.PrintableLine(failure))
	case card.Summary != "":
		p.note("  %s", card.Summary)
	}
	if card.Status == contract.MessageError && failure == "" { // a command's last words say why
		lines := strings.Split(strings.TrimRight(card.Output, "\n"), "\n")
		for _, line := range lines[max(len(lines)-failureLines, 0):] {
			if line != "" {
				p.note("  | %.300s", line)
			}
		}
	}
}

// failureLines is how many lines of a failed call's output are shown.
const failureLines = 10

func (p *printer) update(activity contract.Activity) {
	if retry := activity.Retry; retry != nil && *retry != p.retry {
		p.retry = *retry
		p.note("trying again (%d of %d): %s", retry.Attempt, retry.Of, retry.Reason)
	}
	if activity.Unsaved != "" && p.unsaved == "" {
		p.aside("the turn is not being saved: %s", activity.Unsaved)
	}
	p.unsaved = activity.Unsaved
	if activity.Plan != nil && !p.plan {
		p.plan = true
		p.endLine()
		p.write("", activity.Plan.Markdown)
		p.note("a plan awaits your answer: open berth to read it")
	}
}

// restart marks the end of text that the host has discarded, and that stdout cannot take back.
func (p *printer) restart(id string) {
	if p.printed[id] > 0 {
		p.printed[id] = 0
		p.note("the reply broke off there, and starts again")
	}
}

func (p *printer) write(id, text string) {
	p.printed[id] += len(text)
	if text == "" {
		return
	}
	p.midLine = !strings.HasSuffix(text, "\n")
	if p.escape {
		text = contract.Printable(text)
	}
	_, err := io.WriteString(p.out, text)
	p.err = cmp.Or(p.err, err)
}

func (p *printer) endLine() {
	if p.midLine {
		p.write("", "\n")
	}
}

func (p *printer) note(format string, args ...any) {
	p.endLine()
	p.aside(format, args...)
}

// aside is a note that may come in the middle of a reply, whose line it breaks only on a terminal.
func (p *printer) aside(format string, args ...any) {
	if p.escape {
		p.endLine()
	}
	fmt.Fprintln(p.activity, contract.Printable(fmt.Sprintf(format, args...)))
}
