package archive

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// Markdown writes a task's transcript for reading. Prompts and replies are Markdown
// already and go in as they are; all else stays text.
func Markdown(w io.Writer, t *Task) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# %s\n\n- Task: %s\n", plain(cmp.Or(t.Title, contract.DefaultTitle)), code(t.ID))
	if t.ProjectPath != "" {
		fmt.Fprintf(out, "- Project: %s\n", code(t.ProjectPath))
	}
	if t.ModelID != "" {
		fmt.Fprintf(out, "- Model: %s\n", code(t.ModelID))
	}
	fmt.Fprintf(out, "- Started: %s\n", t.CreatedAt.Time().Format("2006-01-02 15:04 MST"))

	last := ""
	for i := 0; i < len(t.Messages); i++ {
		m := &t.Messages[i]
		for ; i+1 < len(t.Messages) && t.Messages[i+1].Continues(m); i++ {
			m = t.Messages[i+1].JoinedTo(m)
		}
		if who := speaker(m); who != last || m.Role == contract.RoleUser {
			paragraph(out, "## "+who)
			last = who
		}
		if m.Role == contract.RoleTool {
			toolCall(out, m.Card())
		} else {
			message(out, m)
		}
	}
	return out.Flush()
}

func speaker(m *contract.Message) string {
	switch {
	case m.ParentToolCallID != "":
		return plain(strings.TrimSpace("Subagent " + m.AgentName))
	case m.Role == contract.RoleUser, m.Role == contract.RoleTool && m.AgentName == contract.ShellAgent:
		return "You"
	case m.Role == contract.RoleAssistant, m.Role == contract.RoleTool:
		return "Assistant"
	}
	return plain(string(m.Role))
}

func message(out io.Writer, m *contract.Message) {
	for _, notice := range m.Notices {
		paragraph(out, "> "+plain(notice))
	}
	if m.Thinking != "" {
		paragraph(out, "<details><summary>Thinking</summary>\n\n"+block("text", m.Thinking)+"\n\n</details>")
	}
	paragraph(out, m.Content+unclosed(m.Content))
	for _, a := range m.Attachments {
		paragraph(out, "Attached: "+code(a.Name))
	}
	if trouble := m.Trouble(); trouble != "" {
		paragraph(out, "> "+plain(trouble))
	}
}

func toolCall(out io.Writer, card contract.Card) {
	head, subject := "**"+plain(cmp.Or(card.Tool, "Tool"))+"**", ""
	if strings.Contains(card.Subject, "\n") {
		subject = card.Subject
	} else if card.Subject != "" {
		head += " " + code(card.Subject)
	}
	if card.Summary != "" {
		head += " (" + plain(card.Summary) + ")"
	}
	paragraph(out, head)
	paragraph(out, block("sh", subject))
	if card.Review != nil {
		paragraph(out, block("diff", unified(card.Review.Diff)))
	} else if card.Proposed != nil {
		paragraph(out, block("diff", unified(*card.Proposed)))
	}
	paragraph(out, block("text", card.Output))
}

func unified(diff contract.Diff) string {
	var text strings.Builder
	for _, hunk := range diff.Hunks {
		text.WriteString(hunk.Header + "\n")
		for _, l := range hunk.Lines {
			mark := " "
			switch l.Type {
			case contract.LineAdded:
				mark = "+"
			case contract.LineDeleted:
				mark = "-"
			}
			text.WriteString(mark + l.Text + "\n")
		}
	}
	return text.String()
}

func paragraph(out io.Writer, text string) {
	if text = strings.TrimRight(text, "\r\n"); text != "" {
		fmt.Fprintf(out, "\n%s\n", text)
	}
}

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>&#~|]")
	backticks = regexp.MustCompile("`+")
	fenceLine = regexp.MustCompile("(?m)^( {0,3})(```+|~~~+)([^`\n]*)$")
)

func plain(text string) string { return markup.ReplaceAllString(contract.PrintableLine(text), `\$0`) }

// fence returns at least n backticks, and more than any run of them in text.
func fence(text string, n int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}

func code(text string) string {
	text = contract.Printable(strings.ReplaceAll(text, "\n", " "))
	f := fence(text, 1)
	if len(f) > 1 {
		text = " " + text + " "
	}
	return f + text + f
}

func block(language, text string) string {
	if text = strings.TrimRight(text, "\r\n"); text == "" {
		return ""
	}
	f := fence(text, 3)
	return f + language + "\n" + text + "\n" + f
}

// unclosed returns the end of a code block that text leaves open, as a stopped reply may.
// Without it the block would swallow the rest of the page.
func unclosed(text string) string {
	var indent, open string
	for _, m := range fenceLine.FindAllStringSubmatch(text, -1) {
		if open == "" {
			indent, open = m[1], m[2]
		} else if strings.HasPrefix(m[2], open) && strings.TrimSpace(m[3]) == "" {
			indent, open = "", ""
		}
	}
	return "\n" + indent + open
}
