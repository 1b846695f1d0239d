package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/pkg/contract"
)

const (
	working = "Working…"
	prompt  = "> "
)

// view returns the lines of the screen: the tasks, the end of the transcript, the composer.
func view(frame contract.Frame, width, height int) []string {
	// All text goes through Printable, because a model or a file may write escape sequences.
	wrap := func(text string) []string {
		return strings.Split(ansi.Wrap(strings.ReplaceAll(contract.Printable(text), "\t", "    "), width, ""), "\n")
	}
	rule := strings.Repeat("─", width)
	top := []string{ansi.Truncate(help, width, "…"), ansi.Truncate(tasks(frame), width, "…"), rule}

	lines := slices.Concat(wrap(status(frame)), []string{rule}, wrap(composer(frame)))
	for _, m := range slices.Backward(frame.Transcript.Messages) {
		if len(lines) < height {
			lines = append(wrap(message(m)+"\n"), lines...)
		}
	}
	room := max(1, height-len(top))
	return append(top, lines[max(0, len(lines)-room):]...)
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
		return fmt.Sprintf("%s %s  %s\n%.500s", card.Tool, card.Subject, card.Summary, card.Output)
	}
	return strings.TrimSpace(m.Content + "\n" + m.Trouble())
}

func status(frame contract.Frame) string {
	var lines []string
	for _, queued := range frame.Transcript.Queue {
		lines = append(lines, "Queued: "+queued.Content)
	}
	if open := frame.Transcript.Approvals; len(open) > 0 {
		what := cmp.Or(open[0].Command, open[0].Path)
		lines = append(lines, fmt.Sprintf("Allow %s %s? Ctrl+Y allows it once, Ctrl+D denies it.", open[0].ToolName, what))
	}
	if frame.Transcript.Running {
		lines = append(lines, working)
	}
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
