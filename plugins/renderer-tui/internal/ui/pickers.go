package ui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// openPalette offers every command, and after them the tasks in the sidebar.
func (m *Model) openPalette() {
	keys := map[string]string{"new": "ctrl+n", "search": "ctrl+f", "model": "ctrl+l", "retry": "ctrl+r", "help": "f1", "quit": "ctrl+q"}
	var choices []choice
	for _, c := range m.frame.Commands() {
		choices = append(choices, choice{key: keys[c.Name], label: "/" + c.Name, detail: c.Help, do: func() {
			m.focus = inComposer
			m.perform(m.win.Run(c.Name, ""))
		}})
	}
	for _, e := range m.sidebar.entries {
		if e.row != nil {
			choices = append(choices, choice{label: fmt.Sprintf("%.22s", oneLine(e.row.Title)), detail: "Go to this task in " + e.group.Name, do: func() { m.openEntry(e) }})
		} else if e.group != nil && !e.more && e.group.Group == m.frame.Group && e.group.Group != contract.Temporary {
			for _, c := range m.projectChoices(e.group) {
				choices = append(choices, choice{label: c.label + " project", detail: e.group.Name, do: c.do})
			}
		}
	}
	m.pick("Commands", "Type a command or a task", func(typed string) []choice { return matching(choices, typed) })
}

func (m *Model) pickSetting() {
	bar := m.frame.Toolbar
	m.menu("For the next prompt", []choice{
		{key: "m", label: "Mode", detail: string(bar.Mode), do: m.pickMode},
		{key: "p", label: "Permissions", detail: string(bar.PermissionMode), do: m.pickPermissions},
		{key: "t", label: "Thinking", detail: string(bar.ThinkingLevel), do: m.pickThinking},
		{key: "l", label: "Model", detail: bar.Model, do: m.pickModel},
	})
}

func (m *Model) pickMode() {
	m.menu("Mode", options(contract.Modes(), m.frame.Toolbar.Mode, contract.Mode.Describe,
		func(mode contract.Mode) { m.win.Choose(contract.Choices{Mode: mode}) }))
}

func (m *Model) pickPermissions() {
	modes := options(contract.PermissionModes(), m.frame.Toolbar.PermissionMode, contract.PermissionMode.Describe,
		func(mode contract.PermissionMode) { m.win.Choose(contract.Choices{PermissionMode: mode}) })
	m.win.RefreshAllowances()
	m.menu("Permissions", modes)
	m.dialog.choices = func(string) []choice {
		choices := slices.Clone(modes)
		for _, allowance := range m.frame.Allowances {
			choices = append(choices, choice{label: "Stop allowing", detail: excerpt(allowance.Label), do: func() { m.win.Revoke(allowance) }})
		}
		return choices
	}
}

func (m *Model) pickThinking() {
	m.menu("Thinking", options(contract.ThinkingLevels(), m.frame.Toolbar.ThinkingLevel, func(contract.ThinkingLevel) string { return "" },
		func(level contract.ThinkingLevel) { m.win.Choose(contract.Choices{ThinkingLevel: level}) }))
}

func options[T ~string](values []T, current T, describe func(T) string, choose func(T)) (choices []choice) {
	for i, value := range values {
		choices = append(choices, choice{
			key: fmt.Sprint(i + 1), label: string(value), detail: describe(value), current: value == current,
			do: func() { choose(value) },
		})
	}
	return choices
}

func (m *Model) pickModel() {
	if m.frame.Toolbar.NeedsProvider {
		m.pickProvider()
		return
	}
	m.win.RefreshModels()
	m.pick("Model", "Filter, or type PROVIDER/MODEL", func(typed string) (choices []choice) {
		bar := m.frame.Toolbar
		for _, model := range bar.Models {
			choices = append(choices, choice{
				label: model.Label, current: model.ProviderID == bar.ProviderID && model.ModelID == bar.ModelID,
				do: func() { m.win.Choose(contract.Choices{ProviderID: model.ProviderID, ModelID: model.ModelID}) },
			})
		}
		return append(orTyped(choices, typed, m.win.ChooseModel), choice{label: "Add or change a provider…", do: m.pickProvider})
	})
}

// orTyped narrows choices, and offers the typed text itself unless it is one of them.
func orTyped(choices []choice, typed string, use func(text string)) []choice {
	typed, choices = strings.TrimSpace(typed), matching(choices, typed)
	if typed != "" && !slices.ContainsFunc(choices, func(c choice) bool { return c.label == typed }) {
		choices = append(choices, choice{label: "Use “" + typed + "”", do: func() { use(typed) }})
	}
	return choices
}

func (m *Model) openInbox() {
	m.dialog = &dialog{title: "Inbox", choices: func(string) (choices []choice) {
		now := time.Now()
		for _, alert := range m.frame.Sidebar.Inbox {
			choices = append(choices, choice{
				label:  either(alert.Unread, "● ", "  ") + excerpt(alert.Title),
				detail: alert.What + " · " + alert.At.Age(now),
				do: func() {
					m.focus = inComposer
					m.win.Select(alert.SessionID)
				},
			})
		}
		if len(choices) > 0 {
			choices = append(choices,
				choice{key: "m", label: "Mark all as read", do: m.win.MarkAllRead},
				choice{key: "c", label: "Clear the inbox", do: m.win.ClearInbox})
		}
		on := m.frame.Settings.AlertsOn()
		return append(choices, choice{key: "b", label: either(on, "Turn the bell off", "Ring the bell for tasks out of sight"), do: func() { m.win.Run("alerts", "") }})
	}}
}

// pickFolder asks for a folder, starting beside that of a group. Tab goes into one.
func (m *Model) pickFolder(title string, near contract.Group, use func(path string)) {
	const separator = string(filepath.Separator)
	var listed *string
	var choices []choice
	offer := func(path string) {
		choices = append(choices, choice{label: strings.TrimSuffix(path, separator) + separator, do: func() {
			m.focus = inComposer
			use(path)
		}})
	}
	d := m.pick(title+" (Tab goes into a folder)", "Path", func(typed string) []choice {
		if listed != nil && *listed == typed {
			return choices
		}
		listed, choices = &typed, nil
		list, err := contract.ListFolders(typed, near)
		if err == nil && list.Exact {
			offer(list.Path)
		}
		for _, folder := range list.Folders {
			offer(folder)
		}
		return choices
	})
	d.complete, d.submit, d.wide = func(c choice) string { return c.label }, use, true
	d.field.Reset(contract.StartingFolder(near))
}
