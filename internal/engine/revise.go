package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

// fromPrompt returns the end of a transcript from the prompt that a message is or answers.
func fromPrompt(messages []contract.Message, id string) ([]contract.Message, error) {
	named := slices.IndexFunc(messages, func(m contract.Message) bool { return m.ID == id })
	if named < 0 {
		return nil, contract.CodeNotFound.Errorf("message %.80q is not in this task's transcript", id)
	}
	for i, m := range slices.Backward(messages[:named+1]) {
		if m.Role == contract.RoleUser {
			return messages[i:], nil
		}
	}
	return nil, contract.CodeInvalidParams.Errorf("no prompt comes before that message: choose a prompt, or a reply to one")
}

// Resend implements [contract.AgentResend].
func (s *Scheduler) Resend(ctx context.Context, p contract.ResendParams) (contract.BeginTurnResult, error) {
	return s.whenIdle(ctx, p.SessionID, func(t *task, from Origin) (*Turn, error) {
		session, err := s.Sessions.Transcript(t.id)
		if err != nil {
			return nil, err
		}
		branch, err := fromPrompt(session.Messages, p.MessageID)
		if err != nil {
			return nil, err
		}
		prompt := s.newMessage(contract.RoleUser)
		prompt.Content, prompt.Attachments = cmp.Or(p.Content, branch[0].Content), branch[0].Attachments
		if p.Content != "" {
			if err := s.checkPrompt(p.Content, nil); err != nil {
				return nil, err
			}
		}
		if err := s.Sessions.Branch(p.SessionID, branch[0].ID, prompt); err != nil {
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
	if err := s.Sessions.SwitchBranch(t.id, p.MessageID, p.RevisionIndex); err != nil {
		return contract.OK{}, err
	}
	s.withdrawPlan(t.id)
	return contract.OK{OK: true}, nil
}

// Rewind implements [contract.AgentRewind]. Files go back first, so that a rewind that fails
// part-way still has the messages that it needs in order to be repeated.
func (s *Scheduler) Rewind(_ context.Context, p contract.RewindParams) (contract.Rewind, error) {
	t, err := s.lockIdle(p.SessionID)
	if err != nil {
		return contract.Rewind{}, err
	}
	defer s.unlock(t)
	session, err := s.Sessions.Transcript(t.id)
	if err != nil {
		return contract.Rewind{}, err
	}
	leaving, err := fromPrompt(session.Messages, p.MessageID)
	if err != nil {
		return contract.Rewind{}, err
	}
	// A reply that was regenerated has left the transcript, but its edits have not left the disk.
	all, err := s.Sessions.WithVersions(t.id, leaving)
	if err != nil {
		return contract.Rewind{}, err
	}
	files, err := s.Review.Undo(t.id, all, p.Preview)
	if err == nil && !p.Preview {
		s.withdrawPlan(t.id)
		err = s.Sessions.Truncate(t.id, leaving[0].ID)
	}
	leaving[0].ProviderState = nil
	return contract.Rewind{Prompt: leaving[0], Messages: len(leaving), Files: append([]contract.RewindFile{}, files...)}, err
}
