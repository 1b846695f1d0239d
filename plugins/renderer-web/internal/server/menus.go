package server

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// maxItems is the length of the longest list of folders. Typing narrows a longer one.
const maxItems = 200

func contextMenu(bar contract.Toolbar) *view.Dialog {
	detail := fmt.Sprintf("%s of %s tokens are in use", humanize.Comma(int64(bar.ContextUsed)), humanize.Comma(int64(bar.ContextWindow)))
	if !bar.Can().Compact {
		return &view.Dialog{Menu: true, Title: "Context", Items: []view.Item{{Label: "Start a new task", Detail: detail, Do: "run", ID: "new"}}}
	}
	return &view.Dialog{Menu: true, Title: "Context", Items: []view.Item{
		{Label: "Summarise to free context", Detail: detail, Do: "run", ID: "compact"},
		{Label: "Defaults and limits…", Detail: "Set the size of a model’s window", Do: "run", ID: "settings"},
	}}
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

// groupOf returns a project as the sidebar has it, or with only its name if the sidebar does not.
func groupOf(f contract.Frame, id string) contract.SidebarGroup {
	if i := slices.IndexFunc(f.Sidebar.Groups, func(g contract.SidebarGroup) bool { return string(g.Group) == id }); i >= 0 {
		return f.Sidebar.Groups[i]
	}
	return contract.SidebarGroup{Name: contract.Group(id).Name()}
}

func projectMenu(f contract.Frame, id string) *view.Dialog {
	group := groupOf(f, id)
	return &view.Dialog{Menu: true, Title: group.Name, Items: []view.Item{
		toggle("pin", "pin-project", id, group.Pinned, "Pin", "Unpin"),
		{Icon: "folder", Label: "Relink…", Detail: "Point it at the folder’s new place", Do: "dialog", Value: "relink", ID: id},
		{Icon: "close", Label: "Close", Detail: "Nothing is lost; open it to bring it back", Do: "close-project", ID: id},
	}}
}

func settingsMenu(f contract.Frame) *view.Dialog {
	enter := enterSends(f.Settings)
	items := []view.Item{
		{Icon: "settings", Label: "Defaults and limits…", Do: "run", ID: "settings"},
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
