package contract

// The methods for notifications. The newest 200 are kept.
const (
	// NotificationList lists notifications, newest first.
	NotificationList Method[NotificationQuery, Inbox] = "notification.list"
	// NotificationMarkRead marks a notification as read.
	NotificationMarkRead Method[ByID, OK] = "notification.markRead"
	// NotificationMarkAllRead marks every notification as read.
	NotificationMarkAllRead Method[None, OK] = "notification.markAllRead"
	// NotificationClear removes every notification.
	NotificationClear Method[None, OK] = "notification.clear"
)

// NotificationsChanged says that a notification was made, read or removed.
const NotificationsChanged Event[None] = "notifications.changed"

// NotificationKind is what a notification reports.
type NotificationKind string

// The kinds of notification.
const (
	TaskCompleted NotificationKind = "task.completed"
	TaskFailed    NotificationKind = "task.failed"
)

// A Notification reports the end of a turn. Its title is the session's at that time.
type Notification struct {
	ID           string           `json:"id"`
	Kind         NotificationKind `json:"kind"`
	SessionID    string           `json:"sessionId"`
	SessionTitle string           `json:"sessionTitle"`
	TurnID       string           `json:"turnId"`
	ErrorCode    string           `json:"errorCode,omitempty"`
	CreatedAt    Time             `json:"createdAt"`
	ReadAt       Time             `json:"readAt,omitempty"`
	// RenamedTo is the session's title now, in a list, if that is another.
	RenamedTo string `json:"renamedTo,omitempty"`
}

// A NotificationQuery is the params of [NotificationList].
type NotificationQuery struct {
	UnreadOnly bool `json:"unreadOnly,omitempty"`
	// Limit is 200 when absent, and is kept within 1 to 200.
	Limit *int `json:"limit,omitempty"`
}

// An Inbox is the result of [NotificationList]. The count ignores the limit.
type Inbox struct {
	Notifications []Notification `json:"notifications"`
	UnreadCount   int            `json:"unreadCount"`
}
