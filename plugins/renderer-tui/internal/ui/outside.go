package ui

import (
	"errors"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/tty"
)

func (m *Model) addEditorCommand() {
	m.win.AddCommand(contract.CommandInfo{Name: "editor", Help: "Write the prompt in $EDITOR"}, func(string, contract.DialogAnswer) (contract.Outcome, error) {
		m.later(func() tea.Msg { return outcomeMsg(m.composeOutside) }) // once the command has left the composer
		return contract.Outcome{}, nil
	})
}

// composeOutside gives the terminal and the draft to the user's editor. What it saves becomes
// the draft, which is not sent. If it fails, the draft stays as it was.
func (m *Model) composeOutside() {
	m.focus = inComposer
	draft := m.composer.Text()
	file, err := os.CreateTemp("", "berth-prompt-*.md")
	if err == nil {
		_, err = file.WriteString(draft)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(file.Name())
		}
	}
	if err != nil {
		m.flash = "The editor was not opened: " + err.Error()
		return
	}
	editor := tty.NewEditor(m.ctx, file.Name())
	m.later(tea.Exec(editor, func(failure error) tea.Msg {
		defer os.Remove(file.Name())
		saved, err := os.ReadFile(file.Name())
		return outcomeMsg(func() {
			if err := errors.Join(failure, err); err != nil {
				m.flash = fmt.Sprintf("The draft is unchanged: %s failed (%v). $VISUAL or $EDITOR names the editor.", editor.Command, err)
				return
			}
			text := strings.ReplaceAll(strings.TrimPrefix(string(saved), "\ufeff"), "\r\n", "\n")
			m.win.EditDraft(draft, strings.ToValidUTF8(strings.TrimRight(text, "\n"), "\ufffd"))
		})
	}))
}
