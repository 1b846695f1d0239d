package server

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// maxItems is the length of the longest list. Typing narrows a longer one.
const maxItems = 200

// menu returns the dialog if it is a list to choose from.
func (d *dialog) menu(f contract.Frame) *view.Dialog {
	switch bar := f.Toolbar; d.name {
	case "palette":
		return &view.Dialog{Title: "Commands", Search: "Type a command or a task", Items: paletteItems(f, d.query), Empty: "Nothing matches."}
	case "model":
		return &view.Dialog{Menu: true, Title: "Model", Search: "Search, or type a model’s id", Items: modelItems(bar, strings.TrimSpace(d.query))}
	case "mode":
		return chooser("Mode", d.name, contract.Modes(), bar.Mode, contract.Mode.Describe)
	case "thinking":
		return chooser("Thinking", d.name, contract.ThinkingLevels(), bar.ThinkingLevel, func(contract.ThinkingLevel) string { return "" })
	case "permissions":
		return permissionsMenu(f)
	case "context":
		detail := fmt.Sprintf("%d of %d tokens are in use", bar.ContextUsed, bar.ContextWindow)
		return &view.Dialog{Menu: true, Title: "Context", Items: []view.Item{{Label: "Summarise to free context", Detail: detail, Do: "run", ID: "compact"}}}
	case "task":
		return taskMenu(rowOf(f, d.id))
	case "project":
		return projectMenu(f, d.id)
	case "inbox":
		return inbox(f.Sidebar)
	case "settings":
		return settingsMenu(f)
	case "providers":
		return providerList(f.Providers)
	}
	return nil
}

func matching(items []view.Item, query string) []view.Item {
	items = contract.Narrow(items, query, func(item view.Item) (label, detail string) { return item.Label, item.Detail })
	return items[:min(len(items), maxItems)]
}

// paletteItems are the commands, and once something is typed the tasks in the sidebar too.
func paletteItems(f contract.Frame, query string) (items []view.Item) {
	for _, c := range f.Commands() {
		items = append(items, view.Item{Label: "/" + c.Name, Detail: c.Help, Do: "run", ID: c.Name})
	}
	if query == "" {
		return items
	}
	for _, g := range f.Sidebar.Groups {
		for _, row := range g.Rows {
			items = append(items, view.Item{Label: row.Title, Detail: g.Name, Do: "go", Value: view.TaskURL(row.ID)})
		}
	}
	return matching(items, query)
}

func permissionsMenu(f contract.Frame) *view.Dialog {
	v := chooser("Permissions", "permissions", contract.PermissionModes(), f.Toolbar.PermissionMode, contract.PermissionMode.Describe)
	heading := "Already allowed"
	for _, allowance := range f.Allowances {
		v.Items = append(v.Items, view.Item{Heading: heading, Icon: "close", Label: "Stop allowing", Detail: allowance.Label, Do: "revoke", Value: allowance.Label})
		heading = ""
	}
	return v
}

func modelItems(bar contract.Toolbar, query string) (items []view.Item) {
	for _, m := range bar.Models {
		items = append(items, view.Item{Label: m.Label, Do: "model", ID: m.ProviderID, Value: m.ModelID, Checked: m.Label == bar.Model})
	}
	items = matching(items, query)
	if query != "" {
		items = append(items, view.Item{Label: "Use “" + query + "”", Do: "run", ID: "model", Value: query})
	}
	return append(items, view.Item{Icon: "settings", Label: "Providers…", Do: "dialog", Value: "providers"})
}

func chooser[T ~string](title, command string, options []T, chosen T, describe func(T) string) *view.Dialog {
	v := &view.Dialog{Menu: true, Title: title}
	for _, option := range options {
		v.Items = append(v.Items, view.Item{
			Label: view.Label(option), Detail: describe(option), Do: "run", ID: command, Value: string(option), Checked: option == chosen,
		})
	}
	return v
}

// toggle returns the item that turns on what is off, or off what is on.
func toggle(icon, do, id string, on bool, turnOn, turnOff string) view.Item {
	item := view.Item{Icon: icon, Label: turnOn, Do: do, ID: id, Value: strconv.FormatBool(!on)}
	if on {
		item.Label = turnOff
	}
	return item
}

func taskMenu(row contract.Row) *view.Dialog {
	if row.ID == "" {
		return nil
	}
	return &view.Dialog{Menu: true, Title: row.Title, Items: []view.Item{
		{Icon: "edit", Label: "Rename…", Do: "dialog", Value: "rename", ID: row.ID},
		toggle("pin", "pin", row.ID, row.Pinned, "Pin", "Unpin"),
		toggle("archive", "archive", row.ID, row.Archived, "Archive", "Restore"),
		{Icon: "trash", Label: "Delete…", Do: "dialog", Value: "delete", ID: row.ID, Danger: true},
	}}
}

func projectMenu(f contract.Frame, id string) *view.Dialog {
	pinned := slices.ContainsFunc(f.Sidebar.Groups, func(g contract.SidebarGroup) bool { return string(g.Group) == id && g.Pinned })
	return &view.Dialog{Menu: true, Title: contract.Group(id).Name(), Items: []view.Item{
		toggle("pin", "pin-project", id, pinned, "Pin", "Unpin"),
		{Icon: "folder", Label: "Relink…", Detail: "Point it at the folder’s new place", Do: "dialog", Value: "relink", ID: id},
		{Icon: "close", Label: "Close", Detail: "Nothing is lost; open it to bring it back", Do: "close-project", ID: id},
	}}
}

func inbox(s *contract.Sidebar) *view.Dialog {
	v := &view.Dialog{Title: "Inbox", Empty: "Tasks that finish, fail or wait for you appear here."}
	for _, a := range s.Inbox {
		detail := a.What + " · " + a.At.Age(time.Now())
		v.Items = append(v.Items, view.Item{Label: a.Title, Detail: detail, Do: "go", Value: view.TaskURL(a.SessionID), Unread: a.Unread})
	}
	if len(v.Items) > 0 {
		v.Buttons = []view.Item{{Label: "Clear", Do: "clear-inbox"}, {Label: "Mark all read", Do: "read-inbox"}}
	}
	return v
}

func settingsMenu(f contract.Frame) *view.Dialog {
	enter := enterSends(f.Settings)
	items := []view.Item{
		{Icon: "spark", Label: "Providers…", Do: "dialog", Value: "providers"},
		{Icon: "help", Label: "Keys and commands…", Do: "dialog", Value: "help"},
		{Icon: "archive", Label: "Show archived tasks", Do: "run", ID: "archived", Checked: f.Sidebar.ShowArchived},
		{Icon: "bell", Label: "Notify me of tasks out of sight", Do: "run", ID: "alerts", Checked: f.Settings.AlertsOn()},
		{Icon: "up", Label: "Enter sends", Do: "enter-sends", Value: strconv.FormatBool(!enter), Checked: enter},
	}
	heading := "Theme"
	for _, theme := range []string{"system", "always-light", "always-dark"} {
		items = append(items, view.Item{Heading: heading, Label: view.Label(theme), Do: "theme", Value: theme, Checked: theme == themeOf(f.Settings)})
		heading = ""
	}
	return &view.Dialog{Menu: true, Title: "Settings", Items: items}
}

func providerList(providers []contract.Provider) *view.Dialog {
	v := &view.Dialog{Title: "Providers"}
	for _, p := range providers {
		item := view.Item{Icon: "spark", Label: p.Name, Detail: cmp.Or(string(p.BaseURL), string(p.DefaultModelID)), Do: "dialog", Value: "provider", ID: p.ID}
		if p.FromEnvironment {
			item.Detail, item.Value = "Set by environment variables; choose one of its models", "model"
		}
		v.Items = append(v.Items, item)
	}
	heading := "Add a provider"
	for _, preset := range contract.ProviderPresets() {
		v.Items = append(v.Items, view.Item{Heading: heading, Icon: "plus", Label: preset.Name, Do: "dialog", Value: "preset", ID: preset.Name})
		heading = ""
	}
	return v
}
