package sessions

import (
	"cmp"
	"context"
	"os"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// Summary returns a session's summary.
func (s *Service) Summary(id string) (contract.Session, error) {
	t := s.lock(id)
	defer t.unlock()
	return t.summary()
}

// Create implements [contract.SessionCreate].
func (s *Service) Create(_ context.Context, p contract.CreateParams) (contract.SessionResult, error) {
	session := contract.Session{ID: p.ID, Title: cmp.Or(p.Title, contract.DefaultTitle)}
	if session.ID == "" {
		session.ID = uuid.NewString()
	}
	var err error
	if session.Group, err = s.projects.Group(p.ProjectPath); err != nil {
		return contract.SessionResult{}, err
	}
	session, _, err = s.add(session, p.Choices, nil)
	return contract.SessionResult{Session: session}, err
}

// Import implements [contract.SessionImport].
func (s *Service) Import(_ context.Context, p contract.ImportParams) (contract.ImportResult, error) {
	in := p.Session
	session := contract.Session{
		ID: in.ID, Title: in.Title, CreatedAt: in.CreatedAt, UpdatedAt: in.UpdatedAt, Archived: in.Archived, Pinned: in.Pinned,
	}
	messages, err := allStorable(p.Messages)
	if err != nil {
		return contract.ImportResult{}, err
	}
	if session.Group, err = s.projects.ImportedGroup(in.ProjectPath); err != nil {
		return contract.ImportResult{}, err
	}
	choices := contract.Choices{ProviderID: in.ProviderID, ModelID: in.ModelID, Mode: in.Mode, ThinkingLevel: in.ThinkingLevel}
	_, added, err := s.add(session, choices, messages)
	return contract.ImportResult{OK: true, Imported: added, Skipped: !added}, err
}

// add stores a new session and its project, or returns the session that has its id.
func (s *Service) add(session contract.Session, choices contract.Choices, messages []contract.Message) (_ contract.Session, added bool, err error) {
	if err := cmp.Or(checkID(session.ID), checkTitle(session.Title), checkChoices(choices)); err != nil {
		return session, false, err
	}
	choices.Mode, _ = modeOf(choices.Mode)
	choose(&session, choices)

	t := s.lock(session.ID)
	defer t.unlock()
	newProject, err := storage.Write(s.store, func(tx *storage.Tx) (bool, error) {
		if _, err := tx.CreateSession(session, messages...); err != nil {
			return false, err
		}
		return s.projects.Add(tx, session.Group)
	})
	switch {
	case contract.CodeOf(err) == contract.CodeConflict:
		session, err = t.summary()
		return session, false, err
	case err != nil:
		return session, false, err
	case newProject:
		s.projects.Publish()
	}
	session, err = t.changed()
	return session, true, err
}

// Rename implements [contract.SessionRename].
func (s *Service) Rename(_ context.Context, p contract.RenameParams) (contract.RenameResult, error) {
	if err := checkTitle(p.Title); err != nil {
		return contract.RenameResult{}, err
	}
	t := s.lock(p.ID)
	defer t.unlock()
	if err := s.store.Update(func(tx *storage.Tx) error { return rename(tx, p.ID, p.Title) }); err != nil {
		return contract.RenameResult{}, unlessMissing(err)
	}
	session, err := t.changed()
	return contract.RenameResult{OK: true, Session: &session}, err
}

// Configure implements [contract.SessionConfigure].
func (s *Service) Configure(_ context.Context, p contract.ConfigureParams) (contract.SessionResult, error) {
	mode, known := modeOf(p.Mode)
	if !known {
		return contract.SessionResult{}, contract.CodeInvalidParams.Errorf("mode is %.40q, and must be one of %s", p.Mode, contract.Modes())
	}
	choices := contract.Choices{
		ProviderID: p.ProviderID, ModelID: p.ModelID, Mode: mode, ThinkingLevel: p.ThinkingLevel, PermissionMode: p.PermissionMode, Workplace: p.Workplace,
		Agent: p.Agent, AgentModel: p.AgentModel, AgentMode: p.AgentMode,
	}
	if err := checkChoices(choices); err != nil {
		return contract.SessionResult{}, err
	}
	blocked := p.ID != "" && s.blocked(p.ID)
	t := s.lock(p.ID)
	defer t.unlock()
	if err := t.checkWorkplace(p.Workplace); err != nil {
		return contract.SessionResult{}, err
	}
	if blocked || t.turn != nil || t.activity.Plan != nil {
		old, err := t.summary()
		if err != nil {
			return contract.SessionResult{}, err
		}
		next := old
		choose(&next, choices)
		if next != old {
			return contract.SessionResult{}, contract.ErrorCode("PLAN_CONFIGURATION_BLOCKED").Errorf(
				"the task is running or has a plan under way: change its model and modes when that ends, or stop it")
		}
	}
	session, err := t.update(t.choosing(choices))
	return contract.SessionResult{Session: session}, err
}

// SetMode sets a session's mode and permission mode, even during a turn. An empty one stays.
// The functions in also add to the same write, and must not touch the summary.
func (s *Service) SetMode(id string, mode contract.Mode, permissionMode contract.PermissionMode, also ...func(*storage.Tx) error) error {
	t := s.lock(id)
	defer t.unlock()
	_, err := t.update(t.choosing(contract.Choices{Mode: mode, PermissionMode: permissionMode}), also...)
	return err
}

func (t *task) choosing(choices contract.Choices) func(*contract.Session) {
	return func(session *contract.Session) {
		asks := choices.PermissionMode != "" && choices.PermissionMode != contract.PermissionAuto
		if asks || choices.Mode != "" && choices.Mode != session.Mode {
			for _, hook := range t.onModes {
				hook(session.ID)
			}
		}
		choose(session, choices)
		session.UpdatedAt = t.Now()
	}
}

// Update implements [contract.SessionUpdate].
func (s *Service) Update(_ context.Context, p contract.UpdateParams) (contract.SessionResult, error) {
	t := s.lock(p.ID)
	defer t.unlock()
	session, err := t.update(func(session *contract.Session) {
		session.Archived = *cmp.Or(p.Archived, &session.Archived)
		session.Pinned = *cmp.Or(p.Pinned, &session.Pinned)
	})
	return contract.SessionResult{Session: session}, err
}

func (t *task) update(change func(*contract.Session), also ...func(*storage.Tx) error) (contract.Session, error) {
	err := t.store.Update(func(tx *storage.Tx) error {
		_, err := tx.UpdateSession(t.id, change)
		for _, write := range also {
			if err == nil && write != nil {
				err = write(tx)
			}
		}
		return err
	})
	if err != nil {
		return contract.Session{}, err
	}
	return t.changed()
}

// Delete implements [contract.SessionDelete].
func (s *Service) Delete(ctx context.Context, p contract.ByID) (contract.DeleteResult, error) {
	s.CountStoredOnce(ctx, p.ID)
	result, outside, err := s.delete(p.ID)
	if err != nil || !result.OK {
		return result, err
	}
	if outside != nil {
		outside.retire()
	}
	for _, hook := range s.onDelete {
		hook(p.ID)
	}
	if checkID(p.ID) == nil {
		if err := os.RemoveAll(s.ScratchDir(p.ID)); err != nil {
			s.log.Warn("could not remove a deleted task's scratch folder", "error", err)
		}
	}
	return result, nil
}

// delete also returns the outside agent's turn that it ended, if any, for which nobody will call End.
func (s *Service) delete(id string) (result contract.DeleteResult, outside *Turn, err error) {
	t := s.lock(id)
	defer t.unlock()
	var notified bool
	err = s.store.Update(func(tx *storage.Tx) (err error) {
		if result.OK, err = tx.DeleteSession(id); err != nil {
			return err
		}
		result.Version = tx.Version()
		notified, err = removeNotifications(tx, func(n contract.Notification) bool { return n.SessionID == id })
		return err
	})
	if err != nil || !result.OK {
		return result, nil, err
	}
	if turn := t.turn; turn != nil {
		if turn.Peer == nil {
			outside = turn
		}
		turn.leave(contract.TurnAborted, nil)
	}
	t.forget()
	events.Publish(s.bus, contract.SessionDeleted, contract.Deletion{ID: id, Version: result.Version})
	if notified {
		s.notificationsChanged()
	}
	return result, outside, nil
}

func (t *task) forget() {
	t.live.Lock()
	t.seq, t.activity = 0, contract.Activity{}
	t.live.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.seqs, t.id)
	delete(t.statuses, t.id)
}

// GetScratchPath implements [contract.SessionGetScratchPath].
func (s *Service) GetScratchPath(_ context.Context, p contract.BySession) (contract.ScratchPath, error) {
	return contract.ScratchPath{Path: s.ScratchDir(p.SessionID)}, checkID(p.SessionID)
}
