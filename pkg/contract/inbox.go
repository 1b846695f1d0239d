package contract

import (
	"cmp"
	"slices"
)

// An inbox mirrors the host's notifications.
type inbox struct {
	notifications []Notification // newest first
	unread        map[string]bool
	marking       map[string]bool // notifications that this process has seen, and says so
	inboxLoaded   bool
	alert         *Alert
	inboxJob      reload
}

// MarkAllRead clears every unread mark.
func (w *Window) MarkAllRead() {
	inform(w, "The inbox was not changed", NotificationMarkAllRead, None{})
}

// ClearInbox removes every notification.
func (w *Window) ClearInbox() { inform(w, "The inbox was not changed", NotificationClear, None{}) }

func (b *Workbench) loadInbox() error {
	result, err := ask(b, NotificationList, NotificationQuery{})
	if err != nil {
		return err
	}
	for _, n := range slices.Backward(result.Notifications) {
		isNew := len(b.notifications) == 0 || n.CreatedAt > b.notifications[0].CreatedAt
		if b.inboxLoaded && isNew && n.ReadAt == 0 {
			b.raise(b.alertOf(n))
		}
	}
	b.notifications, b.inboxLoaded = result.Notifications, true
	b.markRead()
	b.changed()
	return nil
}

// markRead tells the host of the notifications whose task is in sight, and counts the rest.
func (b *Workbench) markRead() {
	unread, marking := map[string]bool{}, map[string]bool{}
	for _, n := range b.notifications {
		switch {
		case n.ReadAt != 0:
		case b.marking[n.ID]:
			marking[n.ID] = true
		case b.inSight(n.SessionID):
			marking[n.ID] = true
			b.spawn(func() { _, _ = ask(b, NotificationMarkRead, ByID{n.ID}) }) // at worst it is unread next time
			b.changed()
		default:
			unread[n.SessionID] = true
		}
	}
	b.unread, b.marking = unread, marking
}

func (b *Workbench) inSight(id string) bool {
	return slices.ContainsFunc(b.windows, func(w *Window) bool { return !w.hidden && w.task != nil && w.task.ID == id })
}

// AlertsOn reports whether the user wants to hear of tasks that are out of sight.
func (s Settings) AlertsOn() bool { return valueOf(s.Alerts) }

// raise offers an alert to the renderers, if the user wants alerts and cannot see its task.
func (b *Workbench) raise(alert Alert) {
	if b.settings.AlertsOn() && !b.inSight(alert.SessionID) {
		b.alert = &alert
	}
}

func (b *Workbench) alerts() (alerts []Alert, unread int) {
	var waiting []*task
	for _, g := range b.groups {
		for _, t := range g.notable.tasks {
			if t.waits() {
				waiting = append(waiting, t)
			}
		}
	}
	slices.SortFunc(waiting, newestFirst)
	for _, t := range waiting {
		alerts = append(alerts, waitingAlert(t))
	}
	listed := map[string]bool{}
	for _, n := range b.notifications {
		if !listed[n.SessionID] && !b.isDeleted(n.SessionID) {
			listed[n.SessionID] = true
			alerts = append(alerts, b.alertOf(n))
		}
	}
	for _, alert := range alerts {
		if alert.Unread {
			unread++
		}
	}
	return alerts, unread
}

// isDeleted reports whether a task was deleted, and has not been imported again.
func (b *Workbench) isDeleted(id string) bool { return b.deleted[id] > 0 && b.tasks[id] == nil }

func waitingAlert(t *task) Alert {
	return Alert{SessionID: t.ID, Title: t.Title, What: "Waiting for you", At: t.UpdatedAt, Unread: true}
}

func (b *Workbench) alertOf(n Notification) Alert {
	alert := Alert{SessionID: n.SessionID, Title: cmp.Or(n.RenamedTo, n.SessionTitle), What: "Finished", At: n.CreatedAt}
	if t := b.tasks[n.SessionID]; t != nil && t.known() {
		alert.Title = t.Title
	}
	alert.Unread = n.ReadAt == 0 && !b.marking[n.ID]
	if n.Kind == TaskFailed {
		alert.What = "Failed"
	}
	return alert
}
