package agent

import (
	"cmp"
	"context"
	"slices"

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
func (a *Agent) Resend(ctx context.Context, p contract.ResendParams) (contract.BeginTurnResult, error) {
	return a.again(ctx, p.SessionID, func(messages []contract.Message) (work, error) {
		branch, err := fromPrompt(messages, p.MessageID)
		if err != nil {
			return nil, err
		}
		prompt := a.newMessage(contract.RoleUser)
		prompt.Content, prompt.Attachments = cmp.Or(p.Content, branch[0].Content), branch[0].Attachments
		if p.Content != "" {
			if err := a.checkPrompt(p.Content, nil); err != nil {
				return nil, err
			}
		}
		if err := a.Sessions.Branch(p.SessionID, branch[0].ID, prompt); err != nil {
			return nil, err
		}
		a.withdrawPlan(p.SessionID)
		return (*run).converse, nil
	})
}

// ShowRevision implements [contract.AgentShowRevision].
func (a *Agent) ShowRevision(_ context.Context, p contract.ShowRevisionParams) (contract.OK, error) {
	t, err := a.holdIdle(p.SessionID)
	if err != nil {
		return contract.OK{}, err
	}
	defer a.release(t)
	if err := a.Sessions.SwitchBranch(t.id, p.MessageID, p.RevisionIndex); err != nil {
		return contract.OK{}, err
	}
	a.withdrawPlan(t.id)
	return contract.OK{OK: true}, nil
}

// Rewind implements [contract.AgentRewind]. Files go back first, so that a rewind that fails
// part-way still has the messages that it needs in order to be repeated.
func (a *Agent) Rewind(_ context.Context, p contract.RewindParams) (contract.Rewind, error) {
	t, err := a.holdIdle(p.SessionID)
	if err != nil {
		return contract.Rewind{}, err
	}
	defer a.release(t)
	session, err := a.Sessions.Transcript(t.id)
	if err != nil {
		return contract.Rewind{}, err
	}
	leaving, err := fromPrompt(session.Messages, p.MessageID)
	if err != nil {
		return contract.Rewind{}, err
	}
	// A reply that was regenerated has left the transcript, but its edits have not left the disk.
	all, err := a.Sessions.WithVersions(t.id, leaving)
	if err != nil {
		return contract.Rewind{}, err
	}
	files, err := a.Review.Undo(t.id, all, p.Preview)
	if err == nil && !p.Preview {
		a.withdrawPlan(t.id)
		err = a.Sessions.Truncate(t.id, leaving[0].ID)
	}
	leaving[0].ProviderState = nil
	return contract.Rewind{Prompt: leaving[0], Messages: len(leaving), Files: append([]contract.RewindFile{}, files...)}, err
}
