package view

import (
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A todo is a line of a to-do card. One that is not an item, such as a note, has no state.
type todo struct{ State, Text string }

var todoStates = map[string]string{"[ ] ": "pending", "[>] ": "current", "[x] ": "done", "[-] ": "cancelled"}

// Todos returns the lines of a to-do card, or nil for a card that has no list.
func (v messageView) Todos(card contract.Card) (todos []todo) {
	if card.Kind != contract.CardTodo || v.Live || !strings.HasPrefix(card.Output, "[") {
		return nil
	}
	for line := range strings.Lines(card.Output) {
		state := todoStates[line[:min(len(line), len("[ ] "))]]
		if state != "" {
			line = line[len("[ ] "):]
		}
		if line = strings.TrimSpace(line); line != "" {
			todos = append(todos, todo{state, line})
		}
	}
	return todos
}

// Prose returns the text of a card that is Markdown: a plan, or a subagent's report.
func (v messageView) Prose(card contract.Card) string {
	if card.Kind == contract.CardAgent && card.Status == contract.MessageComplete && !v.Live {
		return card.Output
	}
	return card.Markdown
}
