package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// A screen is what the page at the end of one socket has been sent.
type screen struct {
	painter    view.Painter
	started    bool
	ack, saved int
	wipes      int
	state      state
	text, home string
	unsaved    []unsaved
	next       map[contract.Group]destination
	alert      *contract.Alert
}

// nextUpdate returns what the page lacks, and whether that is anything.
func (t *tab) nextUpdate(page *screen) (u update, changed bool) {
	// The frame must be the one that follows from the intents up to the ack, and no more.
	t.mu.Lock()
	f := t.win.Frame()
	u = update{Ack: t.record.Applied, Saved: t.saved, effects: t.effects}
	t.effects = effects{}
	dialog, next, wipes := t.drawDialog(f), t.destinations(f), t.wipes
	page.painter.AllGroups = t.allGroups
	kept, home := t.unsaved, ""
	if f.Task != nil {
		home = t.win.Bookmark().HomeText
	}
	t.mu.Unlock()

	if wipes != page.wipes {
		page.painter.ForgetTask()
	}
	u.Shell, u.Task = page.painter.Paint(f, dialog)
	if now := stateOf(f, dialog); now != page.state {
		u.State, page.state = &now, now
	}
	if text := f.Composer.Text; !page.started || text != page.text {
		u.Text, page.text = &text, text
	}
	if !page.started || home != page.home {
		u.Home, page.home = &home, home
	}
	if !page.started || !slices.EqualFunc(kept, page.unsaved, func(a, b unsaved) bool { return a.Seq == b.Seq }) {
		u.Unsaved, page.unsaved = append([]unsaved{}, kept...), kept
	}
	if !page.started || !maps.Equal(next, page.next) {
		u.Next, page.next = next, next
	}
	if a := f.Alert; page.started && a != page.alert {
		u.Alert = &alert{Title: contract.PrintableLine(a.Title), Body: a.What, URL: view.TaskURL(a.SessionID)}
	}
	changed = u.Ack != page.ack || u.Saved != page.saved || len(u.Shell)+len(u.Task) > 0 ||
		u.State != nil || u.Text != nil || u.Home != nil || u.Next != nil || u.effects != effects{}
	page.started, page.ack, page.saved, page.wipes, page.alert = true, u.Ack, u.Saved, wipes, f.Alert
	return u, changed
}

func (t *tab) destinations(f contract.Frame) map[contract.Group]destination {
	next := map[contract.Group]destination{}
	add := func(group contract.Group) {
		if d := t.win.PeekNewTask(group); d.Stay {
			next[group] = destination{Stay: true}
		} else if d.Draft.Text != "" {
			next[group] = destination{Text: d.Draft.Text}
		}
	}
	add(f.Group) // a filter may have hidden it
	for _, g := range f.Sidebar.Groups {
		add(g.Group)
	}
	return next
}

func stateOf(f contract.Frame, dialog *view.Dialog) state {
	s := state{
		View: f.View, URL: view.HomeURL(f.Group), Title: f.GroupName, Group: string(f.Group), Home: f.Task == nil,
		Running: f.Transcript.Running, Steers: f.Toolbar.Can().Steer, Detached: f.Transcript.HasNewer,
		Filter: f.Sidebar.Filter, Searching: f.Sidebar.Searching,
		Theme: themeOf(f.Settings), Alerts: f.Settings.AlertsOn(), EnterToSend: enterSends(f.Settings),
		MaxUpload: contract.MaxAttachment, HomeFiles: f.Task == nil && len(f.Composer.Attachments) > 0,
	}
	if f.Task != nil {
		s.URL = view.URLOf(contract.Bookmark{SessionID: f.Task.ID, MessageID: f.Transcript.Focus, Find: f.Transcript.Find})
		s.Title = f.Task.Title
	}
	s.Title = contract.PrintableLine(s.Title) + " · Berth"
	if f.Sidebar.Unread > 0 {
		s.Title = fmt.Sprintf("(%d) %s", f.Sidebar.Unread, s.Title)
	}
	if dialog != nil {
		s.Dialog = dialog.Serial
	}
	return s
}

// themeOf follows the system unless the user has chosen here. The setting is "dark" before
// anyone has chosen, so the page's own choices have other names.
func themeOf(s contract.Settings) string {
	if strings.HasPrefix(s.Theme, "always-") {
		return s.Theme
	}
	return "system"
}

func enterSends(s contract.Settings) bool { return s.EnterToSend == nil || *s.EnterToSend }
