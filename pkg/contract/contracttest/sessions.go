package contracttest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

type session struct {
	contract.Session
	messages []contract.Message
	draft    contract.Draft
	live     contract.Live
}

// changed gives a summary its next version, and announces it.
func (h *Host) changed(s *session) contract.SessionResult {
	s.Version, s.MessageCount = h.nextVersion(), len(s.messages)
	result := contract.SessionResult{Session: s.Session}
	publish(h, contract.SessionChanged, result)
	return result
}

func (h *Host) create(p contract.CreateParams) contract.SessionResult {
	if s := h.sessions[p.ID]; s != nil {
		return contract.SessionResult{Session: s.Session}
	}
	now := h.now()
	s := &session{Session: contract.Session{
		ID: cmp.Or(p.ID, h.newID("session")), Title: cmp.Or(p.Title, contract.DefaultTitle),
		Mode: contract.ModeAgent, ThinkingLevel: contract.ThinkingOff, PermissionMode: contract.PermissionInherit,
		CreatedAt: now, UpdatedAt: now, Status: contract.StatusIdle,
	}}
	if s.Group = contract.GroupOf(p.ProjectPath); s.Group != contract.Temporary {
		h.project(p.ProjectPath)
	}
	s.choose(p.Choices)
	s.draft.SessionID = s.ID
	h.sessions[s.ID] = s
	return h.changed(s)
}

func (s *session) choose(c contract.Choices) {
	s.ProviderID = cmp.Or(contract.Nullable(c.ProviderID), s.ProviderID)
	s.ModelID = cmp.Or(contract.Nullable(c.ModelID), s.ModelID)
	s.Mode = cmp.Or(c.Mode, s.Mode)
	s.ThinkingLevel = cmp.Or(c.ThinkingLevel, s.ThinkingLevel)
	s.PermissionMode = cmp.Or(c.PermissionMode, s.PermissionMode)
	s.Workplace = cmp.Or(c.Workplace, s.Workplace)
	if c.Agent != "" && c.Agent != s.Agent {
		s.Agent, s.AgentModel, s.AgentMode = c.Agent, "", ""
	}
	for field, chosen := range map[*string]string{&s.AgentModel: c.AgentModel, &s.AgentMode: c.AgentMode} {
		if *field = cmp.Or(chosen, *field); chosen == contract.InheritFromAgent {
			*field = ""
		}
	}
}

func (h *Host) configure(s *session, p contract.ConfigureParams) (contract.SessionResult, *contract.Error) {
	next := session{Session: s.Session}
	next.choose(contract.Choices{
		ProviderID: p.ProviderID, ModelID: p.ModelID, Mode: p.Mode,
		ThinkingLevel: p.ThinkingLevel, PermissionMode: p.PermissionMode, Workplace: p.Workplace,
		Agent: p.Agent, AgentModel: p.AgentModel, AgentMode: p.AgentMode,
	})
	if next.Session != s.Session && s.live.TurnID != "" {
		return contract.SessionResult{}, contract.ErrorCode("PLAN_CONFIGURATION_BLOCKED").Errorf("a turn is running")
	}
	s.Session = next.Session
	s.UpdatedAt = h.now()
	return h.changed(s), nil
}

func (h *Host) rename(p contract.RenameParams) contract.RenameResult {
	s := h.sessions[p.ID]
	if s == nil {
		return contract.RenameResult{}
	}
	s.Title, s.UpdatedAt = p.Title, h.now()
	return contract.RenameResult{OK: true, Session: new(h.changed(s).Session)}
}

func (h *Host) update(s *session, p contract.UpdateParams) (contract.SessionResult, *contract.Error) {
	patch(&s.Archived, p.Archived)
	patch(&s.Pinned, p.Pinned)
	return h.changed(s), nil
}

func (h *Host) delete(p contract.ByID) contract.DeleteResult {
	if h.sessions[p.ID] == nil {
		return contract.DeleteResult{Version: h.version}
	}
	delete(h.sessions, p.ID)
	publish(h, contract.SessionDeleted, contract.Deletion{ID: p.ID, Version: h.nextVersion()})
	h.notifications = slices.DeleteFunc(h.notifications, func(n contract.Notification) bool { return n.SessionID == p.ID })
	publish(h, contract.NotificationsChanged, contract.None{})
	return contract.DeleteResult{OK: true, Version: h.version}
}

func (h *Host) get(p contract.GetParams) contract.DetailResult {
	s := h.sessions[p.ID]
	if s == nil {
		return contract.DetailResult{}
	}
	from, to := 0, len(s.messages)
	if p.MessageBefore != nil {
		to = min(to, max(0, *p.MessageBefore))
	}
	if i := slices.IndexFunc(s.messages, func(m contract.Message) bool { return m.ID == p.Around }); i >= 0 && p.MessageLimit > 0 {
		to = min(len(s.messages), i+max(p.MessageLimit/2, 1))
	}
	if p.MessageLimit > 0 {
		from = max(0, to-p.MessageLimit)
	}
	return contract.DetailResult{Session: &contract.SessionDetail{
		Session: s.Session, Messages: append([]contract.Message{}, s.messages[from:to]...),
		MessageStart: from, HasMoreBefore: from > 0, Live: s.live, Draft: &s.draft,
	}}
}

func (h *Host) appendMessage(s *session, p contract.AppendParams) (contract.OK, *contract.Error) {
	if !s.has(p.Message.ID) {
		h.store(s, p.Message)
	}
	return done(), nil
}

func (s *session) has(messageID string) bool {
	return slices.ContainsFunc(slices.Concat(s.messages, s.live.Queue), func(m contract.Message) bool { return m.ID == messageID })
}

func (h *Host) store(s *session, m contract.Message) {
	const longestTitle = 48
	first := !slices.ContainsFunc(s.messages, func(m contract.Message) bool { return m.Role == contract.RoleUser })
	untitled := slices.Contains([]string{"", contract.DefaultTitle, "New chat", "新建任务", "新对话"}, strings.TrimSpace(s.Title))
	if title := []rune(strings.Join(strings.Fields(m.Content), " ")); first && untitled && m.Role == contract.RoleUser && len(title) > 0 {
		s.Title = string(title)
		if len(title) > longestTitle {
			s.Title = string(title[:longestTitle]) + "…"
		}
	}
	s.messages, s.UpdatedAt = append(s.messages, m), h.now()
	h.emit(s, contract.Change{Type: contract.ChangeMessage, Message: &m, Index: len(s.messages) - 1})
	h.changed(s)
}

func (h *Host) replaceMessages(s *session, p contract.ReplaceParams) (contract.OK, *contract.Error) {
	s.messages, s.UpdatedAt = p.Messages, h.now()
	h.emit(s, contract.Change{Type: contract.ChangeRewritten})
	h.changed(s)
	return done(), nil
}

func (h *Host) setDraft(s *session, d contract.Draft) (contract.DraftResult, *contract.Error) {
	s.draft = d
	s.draft.Version = h.nextVersion()
	publish(h, contract.DraftChanged, contract.DraftResult{Draft: s.draft})
	return contract.DraftResult{Draft: s.draft}, nil
}

func (*Host) getDraft(s *session, _ contract.BySession) (contract.DraftResult, *contract.Error) {
	return contract.DraftResult{Draft: s.draft}, nil
}
