package contracttest

import (
	"cmp"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// Stream adds text to the reply in a session, and starts a turn if none is running.
func (h *Host) Stream(sessionID, text string) {
	h.t.Helper()
	h.inTurn(sessionID, func(s *session) {
		if len(s.live.Rows) == 0 {
			row := contract.Message{ID: h.newID("reply"), Role: contract.RoleAssistant, CreatedAt: h.now().String(), Status: contract.MessageRunning}
			s.live.Rows = []contract.Message{row}
			h.emit(s, contract.Change{Type: contract.ChangeRow, Message: &row})
		}
		s.live.Rows[0].Content += text
		h.emit(s, contract.Change{Type: contract.ChangeText, MessageID: s.live.Rows[0].ID, Text: text})
	})
}

// Finish stores a session's reply and completes its turn. The next queued prompt starts.
func (h *Host) Finish(sessionID string) {
	h.t.Helper()
	h.inTurn(sessionID, func(s *session) {
		n := contract.Notification{
			ID: h.newID("notification"), Kind: contract.TaskCompleted,
			SessionID: s.ID, SessionTitle: s.Title, TurnID: s.live.TurnID, CreatedAt: h.now(),
		}
		h.endTurn(s, contract.TurnCompleted, contract.MessageComplete)
		h.notifications = slices.Insert(h.notifications, 0, n)
		publish(h, contract.NotificationsChanged, contract.None{})
		if activity := s.live.Activity; len(activity.Queue) > 0 {
			next := activity.Queue[0]
			next.Steer, activity.Queue = false, activity.Queue[1:]
			h.setActivity(s, activity)
			h.store(s, next)
			h.beginTurn(s)
		}
	})
}

// SetActivity shows approvals, a plan, a queue or a retry in a session, and starts a turn
// if none is running. Answers are counted, but change nothing: call it again for that.
func (h *Host) SetActivity(sessionID string, activity contract.Activity) {
	h.t.Helper()
	h.inTurn(sessionID, func(s *session) {
		h.setActivity(s, activity)
		s.Status = contract.StatusRunning
		if len(activity.Approvals) > 0 || activity.Plan != nil {
			s.Status = contract.StatusWaiting
		}
		h.changed(s)
	})
}

func (h *Host) inTurn(sessionID string, step func(*session)) {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[sessionID]
	if s == nil {
		h.t.Fatalf("contracttest: there is no session %q", sessionID)
		return
	}
	if s.live.TurnID == "" {
		h.beginTurn(s)
	}
	step(s)
}

func (h *Host) prompt(s *session, p contract.PromptParams) (contract.PromptResult, *contract.Error) {
	if len(h.providers) == 0 {
		return contract.PromptResult{}, contract.CodeNoProvider.Errorf("no provider is set up")
	}
	result := contract.PromptResult{Accepted: true}
	m := contract.Message{
		ID: cmp.Or(p.MessageID, h.newID("prompt")), Role: contract.RoleUser,
		Content: p.Content, Attachments: p.Attachments, CreatedAt: h.now().String(),
	}
	switch activity := s.live.Activity; {
	case s.has(m.ID):
		p.ClearDraft = false
	case s.live.TurnID != "":
		m.Steer = p.Steer
		activity.Queue, result.Queued = append(activity.Queue, m), true
		h.setActivity(s, activity)
	default:
		h.store(s, m)
		h.beginTurn(s)
		result.TurnID = s.live.TurnID
	}
	if p.ClearDraft {
		cleared, _ := h.setDraft(s, contract.Draft{SessionID: s.ID})
		result.DraftVersion = cleared.Draft.Version
	}
	result.Session = s.Session
	return result, nil
}

func (h *Host) abort(s *session, _ contract.BySession) (contract.OK, *contract.Error) {
	running := s.live.TurnID != ""
	if running {
		h.endTurn(s, contract.TurnAborted, contract.MessageAborted)
	}
	return contract.OK{OK: running}, nil
}

func (h *Host) beginTurn(s *session) {
	s.live.TurnID, s.Status = h.newID("turn"), contract.StatusRunning
	h.emit(s, contract.Change{Type: contract.ChangeTurnStarted})
	h.changed(s)
}

func (h *Host) endTurn(s *session, status contract.TurnStatus, rowStatus contract.MessageStatus) {
	for _, row := range s.live.Rows {
		row.Status = rowStatus
		h.store(s, row)
	}
	h.setActivity(s, contract.Activity{Queue: s.live.Queue})
	h.emit(s, contract.Change{Type: contract.ChangeTurnEnded, Status: status})
	s.live.TurnID, s.live.Rows, s.Status = "", nil, contract.StatusIdle
	h.changed(s)
}

func (h *Host) setActivity(s *session, activity contract.Activity) {
	s.live.Activity = activity
	h.emit(s, contract.Change{Type: contract.ChangeActivity, Activity: &activity})
}

func (h *Host) emit(s *session, change contract.Change) {
	s.live.Seq++
	publish(h, contract.AgentEvent, contract.AgentUpdate{SessionID: s.ID, TurnID: s.live.TurnID, Seq: s.live.Seq, Event: change})
}
