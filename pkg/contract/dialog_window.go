package contract

import "time"

// The dialogs that lead elsewhere: the help and the inbox.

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
