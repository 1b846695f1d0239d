package ui

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

func (m *Model) pickSetting() {
	bar := m.frame.Toolbar
	choices := []choice{
		{key: "m", label: "Mode", detail: bar.ModeName(), do: m.command("mode")},
		{key: "p", label: "Permissions", detail: bar.PermissionName(), do: m.command("permissions")},
		{key: "t", label: "Thinking", detail: string(bar.ThinkingLevel), do: m.command("thinking")},
		{key: "l", label: "Model", detail: bar.Model, do: m.command("model")},
		{key: "w", label: "Work in", detail: string(cmp.Or(bar.Workplace, contract.WorkplaceProject)), do: m.command("worktree")},
		{key: "a", label: "Agent", detail: cmp.Or(bar.Agent, contract.BuiltinAgent), do: m.command("agent")},
	}
	m.menu("For the next prompt", slices.DeleteFunc(choices, func(c choice) bool { return c.key == "t" && !bar.Can().Thinking }))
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
