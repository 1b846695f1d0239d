package contract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// ShellAgent is the agentName of a tool message that holds the user's own !command.
const ShellAgent = "user"

// A CardKind says what sort of thing a tool call does, so that a renderer needs to know no tool's
// name. A kind that is empty or not listed here is drawn plainly.
type CardKind string

// The kinds of card.
const (
	CardRead    CardKind = "read"
	CardSearch  CardKind = "search"
	CardEdit    CardKind = "edit"
	CardCommand CardKind = "command"
	CardFetch   CardKind = "fetch"
	CardPlan    CardKind = "plan"
	CardTodo    CardKind = "todo"
)

// A CardHead is the "card" member of a tool message's toolResult: what the host that ran the
// call says of it.
type CardHead struct {
	Kind    CardKind `json:"kind,omitempty"`
	Subject string   `json:"subject,omitempty"`
	Summary string   `json:"summary,omitempty"`
	// Since is when a running call began its work, after any approval.
	Since Time `json:"since,omitzero"`
	// Unsure marks a call that has ended, and that may have failed without the host being told.
	Unsure bool `json:"unsure,omitempty"`
}

// A Card is a tool call, made ready to draw.
type Card struct {
	Kind CardKind
	// Tool is the tool's name, and Subject the path, pattern, command or title that it was given.
	Tool, Subject string
	Status        MessageStatus
	// Summary is the outcome in a few words, such as "+3 -1" or "exit 1".
	Summary string
	// Unsure marks a complete call that may have failed: give it no sign of success. Summary says so too.
	Unsure bool
	// Since is when a running call began its work, if that is known: show the time since.
	Since Time
	// Output is what the call has printed or found so far, or why it failed.
	Output string
	// Review is the change of a Write or an Edit.
	Review *Review
	// CanUndo says whether to offer [Window.Undo] for the review.
	CanUndo bool
	// Proposed is a change that has no review: one that was not allowed, or one that another agent made.
	Proposed *Diff
	// Markdown is the text of a plan that was submitted. Draw it in the place of Output, which has it too.
	Markdown string
	// Fate is what became of that plan, if it is known. Summary has it too.
	Fate PlanFate
}

// toolDetails has the fields of every tool's content that a card shows.
type toolDetails struct {
	Error, Content, Stdout, Stderr string
	ExitCode, LineCount, Count     *int
	Matches                        []json.RawMessage
	// Counts and Files are what Grep found in its other modes. Beside Matches, Files is a number.
	Counts []struct {
		Path  string
		Count int
	}
	Files  json.RawMessage
	Review *Review
	// Diff stands in for a review's own, which the protocol leaves out for a long file.
	Diff *Diff
}

// Card describes a message of the role tool. Of args and results that it cannot read, as
// an outside agent may write them, it shows the message's content.
func (m *Message) Card() Card {
	var args struct{ Command, Pattern, Path, Title, Markdown, Plan string }
	var result struct {
		Card    CardHead
		Details toolDetails
	}
	_ = json.Unmarshal(m.ToolArgs, &args) // fields of other types stay empty
	_ = json.Unmarshal(m.ToolResult, &result)
	d := result.Details
	if d.Review != nil && d.Diff != nil {
		d.Review.Diff = *d.Diff
	}
	card := Card{
		Tool:    m.ToolName,
		Kind:    cmp.Or(result.Card.Kind, kindOfUnmarked(m.ToolName)),
		Subject: cmp.Or(result.Card.Subject, args.Command, args.Pattern, args.Path, args.Title),
		Status:  cmp.Or(m.ToolStatus, m.Status, MessageComplete),
		Unsure:  result.Card.Unsure,
		Output:  cmp.Or(d.output(), args.Markdown, m.Content),
		Review:  d.Review,
		CanUndo: d.Review != nil && d.Review.Reversible && d.Review.State == ReviewActive,
	}
	if m.Status == MessageRunning && m.ToolCompletedAt == "" { // a call may end before its row is stored
		card.Status, card.Since = MessageRunning, result.Card.Since
	}
	if card.Summary = cmp.Or(result.Card.Summary, d.summary()); card.Summary == "" && card.Status != MessageComplete {
		card.Summary = card.Status.Describe()
	}
	switch {
	case d.Review != nil:
		card.Output = ""
	case card.Kind == CardPlan && card.Status == MessageComplete:
		card.Markdown, card.Fate = cmp.Or(args.Markdown, args.Plan), valueOf(m.Plan).Fate
		card.Output, card.Summary = cmp.Or(card.Markdown, card.Output), cmp.Or(string(card.Fate), card.Summary)
	case card.Kind == CardCommand:
		card.Output = asDisplayed(card.Output)
	default:
		card.Proposed = d.Diff
	}
	return card
}

// kindOfUnmarked returns the kind of a row that has no [CardHead], such as an outside agent's.
func kindOfUnmarked(tool string) CardKind {
	switch tool {
	case ToolRead:
		return CardRead
	case ToolGlob, ToolGrep:
		return CardSearch
	case ToolWrite, ToolEdit:
		return CardEdit
	case ToolBash:
		return CardCommand
	case ToolSubmitPlan:
		return CardPlan
	}
	return ""
}

// StartsOpen reports whether the card's output is worth showing before the user asks for it.
func (c Card) StartsOpen() bool {
	return c.Kind == CardCommand || c.Kind == CardEdit || c.Kind == CardTodo || c.Fate == PlanApproved || c.Status == MessageError
}

// ToolImages returns the images in the result of a message of the role tool.
func (m *Message) ToolImages() []Attachment {
	var result struct{ Images []Attachment }
	if bytes.Contains(m.ToolResult, []byte(`"images"`)) && json.Unmarshal(m.ToolResult, &result) != nil {
		return nil // an outside agent's result may be any JSON
	}
	return result.Images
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
	case d.files() != nil:
		return english.Plural(len(d.files()), "file", "files")
	case d.Count != nil:
		return english.Plural(*d.Count, "match", "matches")
	}
	return ""
}

func (d toolDetails) files() (paths []string) {
	_ = json.Unmarshal(d.Files, &paths) // a number is no list
	return paths
}

func (d toolDetails) output() string {
	parts := slices.DeleteFunc([]string{d.Content, d.Stdout, d.Stderr, d.Error}, func(part string) bool { return part == "" })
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
	parts = append(parts, d.files()...)
	for _, file := range d.Counts {
		parts = append(parts, fmt.Sprintf("%s:%d", file.Path, file.Count))
	}
	for i := range len(parts) - 1 { // the last ends as it did while the call ran
		parts[i] = strings.TrimSuffix(parts[i], "\n")
	}
	return strings.Join(parts, "\n")
}
