package sessions

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// notifications are named by their time, which no two share, and so list oldest first.
const notifications storage.Table[contract.Notification] = "notifications"

const maxNotifications = 200

func nameOf(n contract.Notification) string { return fmt.Sprintf("%016x", int64(n.CreatedAt)) }

// notify stores the notification of a turn's end, in the place of the oldest if need be.
func notify(tx *storage.Tx, turn storage.Turn) (*contract.Notification, error) {
	session, err := tx.Session(turn.SessionID)
	if err != nil {
		return nil, err
	}
	n := contract.Notification{
		ID: uuid.NewString(), Kind: contract.TaskCompleted, SessionID: session.ID, SessionTitle: session.Title,
		TurnID: turn.ID, ErrorCode: turn.ErrorCode, CreatedAt: tx.Now(),
	}
	if turn.Status == contract.TurnError {
		n.Kind = contract.TaskFailed
	}
	all, err := notifications.List(tx, "")
	if err == nil && len(all) >= maxNotifications {
		err = notifications.Delete(tx, nameOf(all[0]))
	}
	if err != nil {
		return nil, err
	}
	return &n, notifications.Put(tx, nameOf(n), n)
}

func removeNotifications(tx *storage.Tx, match func(contract.Notification) bool) (removed bool, err error) {
	all, err := notifications.List(tx, "")
	for _, n := range all {
		if err == nil && match(n) {
			removed, err = true, notifications.Delete(tx, nameOf(n))
		}
	}
	return removed, err
}

func (s *Service) notificationsChanged() {
	events.Publish(s.bus, contract.NotificationsChanged, contract.None{})
}

// ListNotifications implements [contract.NotificationList].
func (s *Service) ListNotifications(_ context.Context, p contract.NotificationQuery) (contract.Inbox, error) {
	limit := maxNotifications
	if p.Limit != nil {
		limit = max(*p.Limit, 1)
	}
	all, err := storage.Read(s.store, withCurrentTitles)
	inbox := contract.Inbox{Notifications: []contract.Notification{}}
	for _, n := range slices.Backward(all) {
		if n.ReadAt == 0 {
			inbox.UnreadCount++
		}
		if len(inbox.Notifications) < limit && (n.ReadAt == 0 || !p.UnreadOnly) {
			inbox.Notifications = append(inbox.Notifications, n)
		}
	}
	return inbox, err
}

// withCurrentTitles returns the notifications, each saying if its session has been renamed since.
func withCurrentTitles(tx *storage.Tx) ([]contract.Notification, error) {
	all, err := notifications.List(tx, "")
	for i, n := range all {
		// A session that cannot be read keeps its old title.
		if session, err := tx.Session(n.SessionID); err == nil && session.Title != n.SessionTitle {
			all[i].RenamedTo = session.Title
		}
	}
	return all, err
}

// MarkRead implements [contract.NotificationMarkRead].
func (s *Service) MarkRead(_ context.Context, p contract.ByID) (contract.OK, error) {
	if isBlank(p.ID) {
		return done(contract.CodeInvalidParams.Errorf("id must name a notification"))
	}
	found, err := s.markRead(func(n contract.Notification) bool { return n.ID == p.ID })
	return contract.OK{OK: found}, err
}

// MarkAllRead implements [contract.NotificationMarkAllRead].
func (s *Service) MarkAllRead(context.Context, contract.None) (contract.OK, error) {
	_, err := s.markRead(everyNotification)
	return done(err)
}

func everyNotification(contract.Notification) bool { return true }

func (s *Service) markRead(match func(contract.Notification) bool) (found bool, err error) {
	err = s.writeNotifications(func(tx *storage.Tx) (changed bool, err error) {
		all, err := notifications.List(tx, "")
		now := tx.Now()
		for _, n := range all {
			found = found || match(n)
			if err == nil && match(n) && n.ReadAt == 0 {
				n.ReadAt = now
				changed, err = true, notifications.Put(tx, nameOf(n), n)
			}
		}
		return changed, err
	})
	return found, err
}

// ClearNotifications implements [contract.NotificationClear].
func (s *Service) ClearNotifications(context.Context, contract.None) (contract.OK, error) {
	return done(s.writeNotifications(func(tx *storage.Tx) (bool, error) { return removeNotifications(tx, everyNotification) }))
}

func (s *Service) writeNotifications(write func(*storage.Tx) (changed bool, err error)) error {
	changed, err := storage.Write(s.store, write)
	if changed && err == nil {
		s.notificationsChanged()
	}
	return err
}
