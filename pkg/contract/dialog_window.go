package contract

import (
	"slices"
	"strings"
	"time"
)

// The dialogs that lead elsewhere: the palette, the help and the inbox.

const paletteName = "palette"

func paletteCommand() Command {
	return Command{Name: paletteName, Help: "Find a command or a task", page: palettePage}
}

// palettePage lists the commands, then the sidebar's tasks, then what can be done to the project.
// An item's id is its kind, a space, and what it is about.
func palettePage(w *Window, _ *task) *page {
	return &page{
		draw: func(f Frame) *Dialog {
			d := &Dialog{Kind: DialogList, Title: "Commands", Search: "Type a command or a task"}
			for _, c := range f.Commands() {
				item := Item{ID: "run " + c.Name, Label: "/" + c.Name, Detail: c.Help}
				if i := slices.IndexFunc(w.keys, func(key Item) bool { return key.ID == c.Name }); i >= 0 {
					item.State = w.keys[i].Label
				}
				if c.Name != paletteName {
					d.Items = append(d.Items, item)
				}
			}
			for _, g := range f.Sidebar.Groups {
				for _, row := range g.Rows {
					d.Items = append(d.Items, Item{ID: "open " + row.ID, Label: row.Title, Detail: "Go to this task in " + g.Name})
				}
				if g.Group == f.Group && g.Group != Temporary {
					for _, verb := range []string{either(g.Folded, "Unfold", "Fold"), either(g.Pinned, "Unpin", "Pin"), "Close"} {
						d.Items = append(d.Items, Item{ID: verb + " " + string(g.Group), Label: verb + " project", Detail: g.Name})
					}
				}
			}
			return d
		},
		answer: func(a DialogAnswer) (r reply) {
			switch verb, subject, _ := strings.Cut(a.Item, " "); verb {
			case "run":
				r.Command = subject
			case "open":
				r.SessionID = subject
			case "Fold", "Unfold":
				w.FoldGroup(Group(subject), verb == "Fold")
			case "Pin", "Unpin":
				w.PinProject(Group(subject), verb == "Pin")
			case "Close":
				w.CloseProject(Group(subject))
				r.Note = "Closed " + Group(subject).Name() + ". Opening it again brings its tasks back."
			}
			return r
		},
	}
}

func helpPage(w *Window, _ *task) *page {
	return &page{draw: func(f Frame) *Dialog {
		d, section := &Dialog{Kind: DialogList, Title: "Keys and commands"}, "Commands"
		for _, key := range w.keys {
			d.Items = append(d.Items, Item{Section: key.Section, Label: key.Label, Detail: key.Detail})
		}
		for _, c := range allCommands(f.otherCommands, f.Toolbar.Can()) {
			d.Items = append(d.Items, Item{Section: section, Label: c.usage(), Detail: c.Help})
			section = ""
		}
		return d
	}}
}

func inboxPage(w *Window, _ *task) *page {
	return &page{
		draw: func(f Frame) *Dialog {
			d := &Dialog{Kind: DialogList, Title: "Inbox", Empty: "Tasks that finish, fail or wait for you appear here."}
			for _, a := range f.Sidebar.Inbox {
				d.Items = append(d.Items, Item{ID: a.SessionID, Label: a.Title, Detail: a.What + " · " + a.At.Age(time.Now()), Tone: either(a.Unread, ToneUnread, "")})
			}
			if len(d.Items) > 0 {
				d.Buttons = []Button{{ID: "read", Key: "m", Label: "Mark all as read"}, {ID: "clear", Key: "c", Label: "Clear the inbox"}}
			}
			d.Buttons = append(d.Buttons, Button{ID: "alerts", Key: "b", Label: either(f.Settings.AlertsOn(), "Turn alerts off", "Turn alerts on")})
			return d
		},
		answer: func(a DialogAnswer) reply {
			switch a.Button {
			case "read":
				w.MarkAllRead()
			case "clear":
				w.ClearInbox()
			case "alerts":
				return reply{Outcome: Outcome{Command: "alerts"}}
			}
			return reply{Outcome: Outcome{SessionID: a.Item}}
		},
	}
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
