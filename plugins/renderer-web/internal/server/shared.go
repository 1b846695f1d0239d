package server

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// pageKeys lists the page's keys for /help. The id of one that runs a command is that command's name.
func pageKeys() []contract.Item {
	return []contract.Item{
		{Section: "Keys (⌘ for Ctrl on a Mac)", Label: "Alt+N, Ctrl+Shift+O", Detail: "New task"},
		{Label: "Enter, Shift+Enter", Detail: "Send, or steer the running turn; start a new line"},
		{Label: "Alt+Enter", Detail: "Queue the prompt for after the running turn"},
		{Label: "↑", Detail: "In an empty composer, bring an earlier prompt back"},
		{Label: "Esc", Detail: "Stop the turn, or close what is open"},
		{Label: "Ctrl+K", Detail: "Commands"},
		{ID: "search", Label: "Ctrl+Shift+F", Detail: "Search"},
		{Label: "Alt+↑, Alt+↓", Detail: "Previous and next task"},
		{Label: "Ctrl+.", Detail: "Go to the approval or plan, then Tab to an answer"},
		{Label: "Ctrl+B", Detail: "Show or hide the sidebar"},
		{ID: "help", Label: "Ctrl+/", Detail: "This help"},
		{Section: "In the composer", Label: "@FILE", Detail: "Complete a file’s name"},
		{Label: "!COMMAND", Detail: "Run a command, with no model"},
	}
}

// isToolbarMenu reports whether a command's dialog opens beside a chip of the toolbar.
func isToolbarMenu(command string) bool {
	return slices.Contains([]string{"model", "agent", "mode", "thinking", "permissions", "worktree"}, command)
}

// answerDialog passes an answer to the window's dialog. The intent's index is that dialog's serial.
func (t *tab) answerDialog(in intent) {
	var answer contract.DialogAnswer
	if json.Unmarshal([]byte(in.Value), &answer) != nil {
		return
	}
	answer.Values = map[string]string{}
	maps.Copy(answer.Values, in.Form.Values)
	maps.Copy(answer.Values, in.Form.Secrets)
	t.act(t.win.AnswerDialog(in.Index, answer))
}
