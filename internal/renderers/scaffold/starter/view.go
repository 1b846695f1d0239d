package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/pkg/contract"
)

const (
	working    = "Working…"
	prompt     = "> "
	answerHint = "Ctrl+G answers it."
)

// view returns the lines of the screen: the tasks, the end of the transcript, the toolbar, the composer.
func (s *screen) view(width, height int) []string {
	frame := s.win.Frame()
	if frame.Dialog != nil {
		return s.dialog.view(frame.Dialog, width, height)
	}
	rule := strings.Repeat("─", width)
	top := []string{ansi.Truncate(help, width, "…"), ansi.Truncate(tasks(frame), width, "…"), rule}

	lines := slices.Concat(wrap(status(frame), width), wrap(frame.Toolbar.PlainText(), width), []string{rule}, wrap(composer(frame), width))
	for i, m := range slices.Backward(frame.Transcript.Messages) {
		if len(lines) < height {
			text := join([]string{join(m.Notices, "\n"), message(m), footnote(frame.Transcript, i)}, "\n")
			lines = append(wrap(text+"\n", width), lines...)
		}
	}
	room := max(1, height-len(top))
	return append(top, lines[max(0, len(lines)-room):]...)
}

// wrap makes text printable, because a model or a file may write escape sequences, and breaks it into lines.
func wrap(text string, width int) []string {
	return strings.Split(ansi.Wrap(strings.ReplaceAll(contract.Printable(text), "\t", "    "), width, ""), "\n")
}

func tasks(frame contract.Frame) string {
	var titles []string
	for _, group := range frame.Sidebar.Groups {
		for _, row := range group.Rows {
			title := contract.PrintableLine(row.Title)
			if frame.Task != nil && row.ID == frame.Task.ID {
				title = "[" + title + "]"
			}
			titles = append(titles, title)
		}
	}
	return strings.Join(titles, " | ")
}

func message(m *contract.Message) string {
	switch m.Role {
	case contract.RoleUser:
		return "You: " + m.Content
	case contract.RoleTool:
		card := m.Card()
		if card.Fate == contract.PlanWaiting {
			card.Output = "" // the status has all of it
		}
		if card.Review != nil {
			card.Output = card.Review.PlainText()
		}
		return fmt.Sprintf("%s %s  %s\n%.500s", card.Tool, card.Subject, card.Summary, strings.TrimRight(card.Output, "\n"))
	}
	return strings.TrimSpace(m.Content + "\n" + m.Trouble())
}

// footnote says what the turn that ends with a message spent, and whether a summary stands in for it.
func footnote(transcript *contract.Transcript, index int) string {
	var compacted string
	if summary := transcript.SummaryAfter(index); contract.IsExtract(summary) {
		compacted = "The model sees only an extract of the messages above."
	} else if summary != "" {
		compacted = "The model sees a summary of the messages above."
	}
	return join([]string{transcript.TurnSpent(index).Describe(), compacted}, "\n")
}

func status(frame contract.Frame) string {
	var lines []string
	for _, queued := range frame.Transcript.Queue {
		lines = append(lines, "Queued: "+queued.Content)
	}
	if why := frame.Transcript.NotStarted; why != "" {
		lines = append(lines, why)
	}
	if plan := frame.Transcript.Plan; plan != nil {
		lines = append(lines, plan.PlainText(), answerHint)
	}
	if open := frame.Transcript.Approvals; len(open) > 0 && open[0].Dialog != nil {
		lines = append(lines, open[0].PlainText(), answerHint)
	} else if len(open) > 0 {
		// A long diff pushes its path off the screen, so the question names it again.
		what := contract.PrintableLine(open[0].ToolName + " " + open[0].Path)
		lines = append(lines, open[0].PlainText(), "Allow "+what+"? Ctrl+Y allows it once, Ctrl+D denies it.")
	}
	if frame.Transcript.Running {
		lines = append(lines, working)
	}
	lines = append(lines, frame.Toolbar.Warnings...)
	if frame.Note != nil {
		lines = append(lines, frame.Note.Text)
	}
	return strings.TrimSpace(strings.Join(append(lines, frame.Offline), "\n"))
}

func composer(frame contract.Frame) string {
	var files string
	for _, file := range frame.Composer.Attachments {
		files += "Attached: " + file.Name + "\n"
	}
	return files + prompt + frame.Composer.Text
}
