package engine

import (
	"cmp"
	"context"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

// Resend implements [contract.AgentResend].
func (s *Scheduler) Resend(ctx context.Context, p contract.ResendParams) (contract.BeginTurnResult, error) {
	resources, err := s.Resources(ctx, p.SessionID, p.Content)
	if err != nil {
		return contract.BeginTurnResult{}, err
	}
	return s.whenIdle(ctx, p.SessionID, func(t *task, from Origin) (*Turn, error) {
		leaving, err := s.Sessions.FromPrompt(t.id, p.MessageID)
		if err != nil {
			return nil, err
		}
		old, prompt := leaving[0], s.newMessage(contract.RoleUser)
		prompt.Content, prompt.Attachments = cmp.Or(p.Content, old.Content), old.Attachments
		if prompt.Content == old.Content { // an approval that is sent again still stands
			prompt.Plan, leaving = old.Plan, leaving[1:]
		} else if prompt.Attachments, err = s.preparePrompt(ctx, t.id, p.Content, old.Attachments, resources); err != nil {
			return nil, err
		}
		if err := s.backToPlanning(t, leaving); err != nil {
			return nil, err
		}
		s.withdrawPlan(t)
		if err := s.Sessions.Branch(t.id, old.ID, prompt); err != nil {
			return nil, err
		}
		return s.converse(t, from, sessions.Start{})
	})
}

// ShowRevision implements [contract.AgentShowRevision].
func (s *Scheduler) ShowRevision(_ context.Context, p contract.ShowRevisionParams) (contract.OK, error) {
	t, err := s.lockIdle(p.SessionID)
	if err != nil {
		return contract.OK{}, err
	}
	defer s.unlock(t)
	leaving, err := s.Sessions.FromPrompt(t.id, p.MessageID)
	if err != nil {
		return contract.OK{}, err
	}
	entering, err := storage.Read(s.Store, func(tx *storage.Tx) ([]contract.Message, error) {
		return tx.RevisionMessages(t.id, cmp.Or(leaving[0].RevisionRootID, leaving[0].ID), p.RevisionIndex)
	})
	if err != nil || p.RevisionIndex == leaving[0].ActiveRevision {
		return contract.OK{OK: err == nil}, err
	}
	// Showing a version never widens what the task may do, so only an approval that leaves counts.
	if sessions.FirstApproval(entering) == nil {
		err = s.backToPlanning(t, leaving)
	}
	if err == nil {
		s.withdrawPlan(t)
		err = s.Sessions.SwitchBranch(t.id, p.MessageID, p.RevisionIndex)
	}
	return contract.OK{OK: err == nil}, err
}
