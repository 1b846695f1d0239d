package ui

import (
	"cmp"
	"slices"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

func (m *Model) transcriptKey(name string) bool {
	switch name {
	case "esc":
		m.focus = inComposer
	case "up", "k":
		m.stepMessage(-1)
	case "down", "j":
		m.stepMessage(1)
	case "home", "g":
		m.log.toStart = true
	case "end", "G":
		m.toLatest()
		if last := len(m.frame.Transcript.Messages) - 1; last >= 0 {
			m.log.selected = m.frame.Transcript.Messages[last].ID
		}
	case "enter", ".":
		m.messageMenu(m.selected())
	default:
		if !m.scrollKey(name) {
			return press(m.messageChoices(m.selected()), name)
		}
		m.draw()
		m.selectInSight()
	}
	return true
}

// selected returns the message that keys act on: the last, unless another was chosen.
func (m *Model) selected() *contract.Message {
	messages := m.frame.Transcript.Messages
	if i := m.indexOf(m.log.selected); i >= 0 {
		return messages[i]
	}
	for _, message := range slices.Backward(messages) {
		if !silent(message) {
			return message
		}
	}
	return nil
}

func (m *Model) selectInSight() {
	if rows := m.log.rows; len(rows) > 0 {
		m.log.selected = rows[len(rows)-1].ID
	}
}

func (m *Model) stepMessage(step int) {
	from, messages := m.selected(), m.frame.Transcript.Messages
	if from == nil {
		return
	}
	for i := m.indexOf(from.ID) + step; i >= 0 && i < len(messages); i += step {
		if !silent(messages[i]) {
			m.selectMessage(i)
			return
		}
	}
}

// selectMessage scrolls as little as brings a message into sight, its start before its end.
func (m *Model) selectMessage(index int) {
	messages := m.frame.Transcript.Messages
	if index >= len(messages) {
		return
	}
	m.log.selected = messages[index].ID
	top, start := m.top(), position{index: index}
	if lowest := m.move(position{index: index + 1}, -m.log.box.Dy()); top.before(lowest) {
		top = lowest
	}
	if start.before(top) {
		top = start
	}
	m.scrollTo(top)
}

func (m *Model) messageMenu(message *contract.Message) {
	if choices := m.messageChoices(message); len(choices) > 0 {
		m.menu(excerpt(cmp.Or(message.ToolName, message.Content, "Message")), choices)
	}
}

func (m *Model) messageChoices(message *contract.Message) (choices []choice) {
	if message == nil {
		return nil
	}
	add := func(key, label string, do func()) { choices = append(choices, choice{key: key, label: label, do: do}) }
	leave := func(do func()) func() {
		return func() {
			m.focus, m.log.following = inComposer, true
			do()
		}
	}
	id := message.ID
	add("c", "Copy", func() { m.copyMessage(message) })
	if b := m.log.blocks[id]; b != nil && (b.folds || message.Role == contract.RoleTool) {
		add("o", either(b.expanded, "Fold", "Expand"), func() { m.toggle(message) })
	}
	if message.Role == contract.RoleTool && message.Card().Kind == contract.CardAgent {
		add("t", "Transcript", func() { m.unfold(message) })
	}
	if message.Status == contract.MessageSending || message.Status == contract.MessageRunning {
		return choices
	}
	switch message.Role {
	case contract.RoleUser:
		add("e", "Edit and resend", func() {
			m.editPrompt("Edit and resend", message, func(text string) { leave(func() { m.win.Resend(id, text) })() })
		})
		add("w", "Rewind", leave(func() { m.win.PreviewRewind(id) }))
	case contract.RoleTool:
		if card := message.Card(); card.CanUndo {
			add("ctrl+u", "Undo", func() { m.win.Undo(card.Review.SnapshotID) })
		}
	}
	add("r", "Regenerate", leave(func() { m.win.Resend(id, "") }))
	add("f", "Fork", leave(func() { m.win.Fork(id) }))
	if prompt := m.promptOf(message); prompt != nil && prompt.RevisionCount > 1 {
		add("[", "Older version", func() { m.turnVersion(prompt, -1) })
		add("]", "Newer version", func() { m.turnVersion(prompt, 1) })
	}
	return choices
}

// promptOf returns the prompt that a message is, or answers.
func (m *Model) promptOf(message *contract.Message) *contract.Message {
	for _, earlier := range slices.Backward(m.frame.Transcript.Messages[:m.indexOf(message.ID)+1]) {
		if earlier.Role == contract.RoleUser {
			return earlier
		}
	}
	return nil
}

func (m *Model) turnVersion(prompt *contract.Message, step int) {
	if index := prompt.ActiveRevision + step; index >= 1 && index <= prompt.RevisionCount {
		m.win.ShowVersion(prompt.ID, index)
	}
}

// toggle expands or folds a message, and holds the view still while it does.
func (m *Model) toggle(message *contract.Message) {
	m.scrollTo(m.top())
	if m.log.toggled == nil {
		m.log.toggled = map[string]bool{}
	}
	m.log.toggled[message.ID] = !m.log.toggled[message.ID]
}

func (m *Model) toggleAll() { m.log.expandAll, m.log.toggled = !m.log.expandAll, nil }

func (m *Model) copyMessage(message *contract.Message) {
	if text := m.win.Copy(message); text != "" {
		m.copy(text)
	}
}

func (m *Model) editPrompt(title string, prompt *contract.Message, save func(text string)) {
	if prompt.Cut {
		m.flash = "This prompt is too long to edit here. Rewinding to it puts all of it in the composer."
		return
	}
	d := m.ask(title, "", prompt.Content, save)
	d.multiline = true
	d.body = func(width int) []paint.Line {
		return m.theme.Muted.Wrap("Enter is done, Ctrl+J is a new line, and Esc leaves it as it was.", width)
	}
}
