package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// ShellAgent is the agentName of a tool message that holds the user's own !command.
const ShellAgent = "user"

// A Card is a tool call, made ready to draw.
type Card struct {
	// Tool is the tool's name, and Subject the path, pattern, command or title that it was given.
	Tool, Subject string
	Status        MessageStatus
	// Summary is the outcome in a few words, such as "+3 -1" or "exit 1".
	Summary string
	// Output is what the call has printed or found so far, or why it failed.
	Output string
	// Review is the change of a Write or an Edit.
	Review *Review
	// CanUndo says whether to offer [Window.Undo] for the review.
	CanUndo bool
}

// toolDetails has the fields of every tool's content that a card shows.
type toolDetails struct {
	Error, Content, Stdout, Stderr string
	ExitCode, LineCount, Count     *int
	Matches                        []json.RawMessage
	Review                         *Review
	// Diff stands in for a review's own, which the protocol leaves out for a long file.
	Diff *Diff
}

// Card describes a message of the role tool. Of args and results that it cannot read, as
// an outside agent may write them, it shows the message's content.
func (m *Message) Card() Card {
	var args struct{ Command, Pattern, Path, Title, Markdown string }
	var result struct{ Details toolDetails }
	_ = json.Unmarshal(m.ToolArgs, &args) // fields of other types stay empty
	_ = json.Unmarshal(m.ToolResult, &result)
	d := result.Details
	if d.Review != nil && d.Diff != nil {
		d.Review.Diff = *d.Diff
	}
	card := Card{
		Tool:    m.ToolName,
		Subject: cmp.Or(args.Command, args.Pattern, args.Path, args.Title),
		Status:  cmp.Or(m.ToolStatus, m.Status, MessageComplete),
		Output:  cmp.Or(d.output(), args.Markdown, m.Content),
		Review:  d.Review,
		CanUndo: d.Review != nil && d.Review.Reversible && d.Review.State == ReviewActive,
	}
	if m.Status == MessageRunning {
		card.Status = MessageRunning
	}
	if card.Summary = d.summary(); card.Summary == "" && card.Status != MessageComplete {
		card.Summary = card.Status.Describe()
	}
	if d.Review != nil {
		card.Output = ""
	} else if card.Tool == ToolBash {
		card.Output = asDisplayed(card.Output)
	}
	return card
}

// Heading returns the subject on one line, with its line breaks marked.
func (c Card) Heading() string {
	return PrintableLine(strings.ReplaceAll(fmt.Sprintf("%.400s", strings.TrimSpace(c.Subject)), "\n", " ⏎ "))
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// asDisplayed drops the colour codes of a command's output, and the states of a progress
// bar that a carriage return has replaced.
func asDisplayed(output string) string {
	if !strings.ContainsAny(output, "\x1b\r") {
		return output
	}
	lines := strings.Split(colourCode.ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}

func (d toolDetails) summary() string {
	switch {
	case d.Review != nil && d.Review.State != ReviewActive:
		return "undone"
	case d.Review != nil && (d.Review.Binary || d.Review.Truncated):
		return d.Review.Status
	case d.Review != nil:
		return fmt.Sprintf("+%d -%d", d.Review.Additions, d.Review.Deletions)
	case d.ExitCode != nil:
		return fmt.Sprintf("exit %d", *d.ExitCode)
	case d.LineCount != nil:
		return english.Plural(*d.LineCount, "line", "lines")
	case d.Count != nil:
		return english.Plural(*d.Count, "match", "matches")
	}
	return ""
}

func (d toolDetails) output() string {
	var parts []string
	for _, part := range []string{d.Content, d.Stdout, d.Stderr, d.Error} {
		if part = strings.TrimRight(part, "\r\n"); part != "" {
			parts = append(parts, part)
		}
	}
	for _, raw := range d.Matches {
		var match struct {
			Path, Text string
			Line       int
		}
		if json.Unmarshal(raw, &match.Path) == nil {
			parts = append(parts, match.Path)
		} else if json.Unmarshal(raw, &match) == nil {
			parts = append(parts, fmt.Sprintf("%s:%d: %s", match.Path, match.Line, match.Text))
		}
	}
	return strings.Join(parts, "\n")
}
