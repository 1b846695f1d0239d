package ui

import "github.com/berth/berth/pkg/contract"

// keyHelp lists the keys for /help. The id of one that runs a command is that command's name.
func (m *Model) keyHelp() []contract.Item {
	keys := []contract.Item{
		{Section: "Anywhere", ID: "new", Label: "Ctrl+N", Detail: "New task"},
		{Label: "Esc", Detail: "Go back, or stop the turn"},
		{Label: "Tab, Shift+Tab", Detail: "Go round the composer, the sidebar and the transcript"},
		{Label: "PgUp, PgDn", Detail: "Scroll"},
	}
	for _, c := range m.shortcuts() {
		keys = append(keys, contract.Item{ID: c.id, Label: keyName(c.key), Detail: c.label})
	}
	return append(keys, []contract.Item{
		{ID: "quit", Label: "Ctrl+Q", Detail: "Quit"},

		{Section: "Composer", Label: "Enter", Detail: "Send. A running turn reads it before its next step"},
		{Label: "Tab", Detail: "With a prompt typed during a turn: queue it for after the turn"},
		{Label: "Ctrl+J, Alt+Enter", Detail: "New line"},
		{Label: "@file, !command", Detail: "Name a file; run a command with no model"},
		{Label: "↑", Detail: "When empty: edit the queue, or bring an earlier prompt back"},
		{Label: "Backspace", Detail: "When empty: remove the last attachment"},
		{Label: "Alt+A", Detail: "List the attachments, to remove one"},
		{Label: "Ctrl+_", Detail: "Undo"},

		{Section: "Sidebar and transcript", Label: "↑ ↓", Detail: "Choose a task or a message; the bottom line lists its keys"},
		{Label: ". or right click", Detail: "Its menu: rename, pin, archive; copy, edit, regenerate, rewind, fork"},
		{Label: "Drag", Detail: "Copy text from the transcript"},
		{Label: "◐ ◆ ●", Detail: "A task that runs, waits for you, or is unread"},

		{Section: "Dialogs", Label: "Tab", Detail: "Go to the next field, or to a row's buttons"},
		{Label: "Ctrl+S", Detail: "Submit a form"},
	}...)
}
