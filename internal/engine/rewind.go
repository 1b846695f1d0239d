package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// Rewind implements [contract.AgentRewind]. Files go back first, so that a rewind that fails
// part-way still has the messages that it needs in order to be repeated.
func (s *Scheduler) Rewind(ctx context.Context, p contract.RewindParams) (contract.Rewind, error) {
	s.Sessions.CountStoredOnce(ctx, p.SessionID)
	t, err := s.lockIdle(p.SessionID)
	if err != nil {
		return contract.Rewind{}, err
	}
	defer s.unlock(t)
	shown, err := s.Sessions.FromPromptOrCommand(t.id, p.MessageID)
	if err != nil {
		return contract.Rewind{}, err
	}
	// The other versions of these prompts go with them, and their edits are still on the disk.
	all, err := s.Sessions.WithVersions(t.id, shown)
	if err != nil {
		return contract.Rewind{}, err
	}
	session, err := s.Sessions.Summary(t.id)
	if err != nil {
		return contract.Rewind{}, err
	}
	if p.Preview || p.Confirm != "" {
		files, covered, err := s.undoFiles(session, all, true)
		preview := describeRewind(shown, all, files, covered)
		if dir := session.WorkingFolder(); dir != "" && preview.Commands > 0 {
			_, noGit := s.Checkpoints.Repo(ctx, dir, rpc.PeerOf(ctx).Env)
			preview.NotRecorded = checkpoint.Missed(noGit)
		}
		if p.Preview || err != nil {
			return preview, err
		} else if preview.Digest != p.Confirm {
			return contract.Rewind{}, contract.CodeConflict.Errorf("the task or its files have changed since that preview: preview the rewind again")
		}
	}
	files, covered, err := s.undoFiles(session, all, false)
	s.Checkpoints.Changed(t.id)
	if err == nil {
		err = s.backToPlanning(t, shown)
	}
	if err == nil {
		s.withdrawPlan(t)
		err = s.Sessions.Truncate(t.id, shown[0].ID)
	}
	if mark := shown[0].Plan; err == nil && mark != nil && s.Plans.Reopen(t.id, mark.ProposalID) {
		s.showFate(t, mark.ProposalID) // only the approval was taken back, so the plan waits again
	}
	return describeRewind(shown, all, files, covered), err
}

// describeRewind says what goes with the end of a transcript. all has the messages of its
// other versions too, files the outcome for each file whose changes were recorded, and covered
// the calls that checkpoints answer for.
func describeRewind(shown, all []contract.Message, files []contract.RewindFile, covered map[string]bool) contract.Rewind {
	r := contract.Rewind{Prompt: shown[0], Messages: len(all), Versions: len(all) - len(shown), Files: append([]contract.RewindFile{}, files...)}
	r.Prompt.ProviderState = nil
	if mark := sessions.FirstApproval(shown); mark != nil {
		r.Mode = mark.Kind
	}
	digest := sha256.New()
	for _, m := range all {
		fmt.Fprintf(digest, "%q", m.ID)
		if m.Role != contract.RoleTool {
			continue
		}
		switch card := m.Card(); {
		case card.Status == contract.MessageDenied || card.Review != nil:
		case card.Kind == contract.CardCommand && covered[m.ID]:
			r.Recorded++
		case card.Kind == contract.CardCommand:
			r.Commands++
		case card.Kind == contract.CardEdit && card.Status != contract.MessageError && card.Status != contract.MessageAborted:
			// It has no snapshot: its file is outside the project, or the host ended during the call.
			if !slices.ContainsFunc(r.Files, func(f contract.RewindFile) bool { return f.Path == card.Subject }) {
				r.Files = append(r.Files, contract.RewindFile{Path: card.Subject, Action: contract.RewindUnavailable})
			}
		}
	}
	fmt.Fprintf(digest, "%q", r.Files)
	r.Digest = fmt.Sprintf("%x", digest.Sum(nil))
	return r
}
