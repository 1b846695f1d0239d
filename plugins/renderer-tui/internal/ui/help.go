package ui

import (
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

func (m *Model) openHelp() {
	m.dialog = &dialog{title: "Help", wide: true, body: m.drawHelp}
}

func (m *Model) drawHelp(width int) (lines []paint.Line) {
	t, column := m.theme, min(24, width/2)
	heading := func(text string) { lines = append(lines, nil, t.Bold.Line(text)) }
	row := func(key, text string) {
		for i, line := range t.Plain.Wrap(text, width-column) {
			lines = append(lines, paint.Join(t.Accent.Line(either(i == 0, key, "")).Fit(column), line))
		}
	}
	heading("Anywhere")
	row("Ctrl+N", "New task")
	row("Esc", "Go back, or stop the turn")
	row("Tab, Shift+Tab", "Go round the composer, the sidebar and the transcript")
	row("PgUp, PgDn", "Scroll")
	for _, c := range m.shortcuts() {
		row(keyName(c.key), c.label)
	}
	row("Ctrl+Q", "Quit")

	heading("Composer")
	row("Enter", "Send. A running turn reads it before its next step")
	row("Tab", "With a prompt typed during a turn: queue it for after the turn")
	row("Ctrl+J, Alt+Enter", "New line")
	row("@file, !command", "Name a file; run a command with no model")
	row("↑", "When empty: edit the queue, or bring an earlier prompt back")
	row("Backspace", "When empty: remove the last attachment")
	row("Ctrl+_", "Undo")

	heading("Sidebar and transcript")
	row("↑ ↓", "Choose a task or a message; the bottom line lists its keys")
	row(". or right click", "Its menu: rename, pin, archive; copy, edit, regenerate, rewind, fork")
	row("Drag", "Copy text from the transcript")
	row("◐ ◆ ●", "A task that runs, waits for you, or is unread")

	heading("Commands")
	for _, c := range contract.Commands() {
		row(strings.TrimSpace("/"+c.Name+" "+c.Argument), c.Help)
	}
	return lines[1:]
}
