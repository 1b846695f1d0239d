package sessions

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// SaveRevision implements [contract.SessionSaveRevision].
func (s *Service) SaveRevision(_ context.Context, p contract.SaveRevisionParams) (contract.RevisionResult, error) {
	if len(p.Messages) == 0 || isBlank(p.RootUserID) {
		return contract.RevisionResult{}, contract.CodeInvalidParams.Errorf("a revision needs a rootUserId and at least one message")
	}
	messages, err := allStorable(p.Messages)
	if err != nil {
		return contract.RevisionResult{}, err
	}
	revision, err := storage.Write(s.store, func(tx *storage.Tx) (contract.Revision, error) {
		if _, err := tx.Session(p.SessionID); err != nil {
			return contract.Revision{}, err
		}
		return tx.AddRevision(p.SessionID, p.RootUserID, messages, p.MakeActive)
	})
	return contract.RevisionResult{Revision: revision}, err
}

// ListRevisions implements [contract.SessionListRevisions].
func (s *Service) ListRevisions(_ context.Context, p contract.RevisionRoot) (contract.RevisionList, error) {
	revisions, err := storage.Read(s.store, func(tx *storage.Tx) ([]contract.Revision, error) {
		return tx.Revisions(p.SessionID, p.RootUserID)
	})
	return contract.RevisionList{Revisions: revisions}, err
}

// ActivateRevision implements [contract.SessionActivateRevision].
func (s *Service) ActivateRevision(_ context.Context, p contract.ActivateRevisionParams) (contract.MessageList, error) {
	messages, err := allStorable(p.Prefix)
	if err != nil {
		return contract.MessageList{}, err
	}
	err = s.rewrite(p.SessionID, func(tx *storage.Tx) error {
		branch, err := activate(tx, p.RevisionRoot, p.RevisionIndex)
		if err == nil {
			messages = append(messages, branch...)
			_, err = tx.Replace(p.SessionID, messages)
		}
		return err
	})
	return contract.MessageList{Messages: messages}, err
}

// activate marks a revision as the active one, and returns its messages with the root stamped.
func activate(tx *storage.Tx, root contract.RevisionRoot, index int) ([]contract.Message, error) {
	branch, err := tx.RevisionMessages(root.SessionID, root.RootUserID, index)
	if err != nil {
		return nil, err
	}
	revisions, err := tx.Revisions(root.SessionID, root.RootUserID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(branch, func(m contract.Message) bool { return m.ID == root.RootUserID })
	if i < 0 {
		i = slices.IndexFunc(branch, isPrompt)
	}
	if i >= 0 {
		stamp(&branch[i], root.RootUserID, len(revisions), index)
	}
	return branch, tx.ActivateRevision(root.SessionID, root.RootUserID, index)
}

func stamp(m *contract.Message, key string, count, index int) {
	m.RevisionRootID, m.RevisionCount, m.ActiveRevision = key, count, index
}

// SaveActiveRevision implements [contract.SessionSaveActiveRevision].
func (s *Service) SaveActiveRevision(_ context.Context, p contract.BySession) (contract.SavedRevisionResult, error) {
	t := s.lock(p.SessionID)
	defer t.unlock()
	messages, err := storage.Read(s.store, func(tx *storage.Tx) ([]contract.Message, error) { return tx.Transcript(p.SessionID) })
	for i, m := range slices.Backward(messages) {
		if !isPrompt(m) || m.RevisionCount == 0 {
			continue
		}
		saved, err := storage.Write(s.store, func(tx *storage.Tx) (contract.SavedRevision, error) {
			return saveBranch(tx, p.SessionID, messages[i:])
		})
		if err != nil {
			return contract.SavedRevisionResult{}, err
		}
		t.emitStored(saved.Root, i)
		return contract.SavedRevisionResult{Saved: &saved}, nil
	}
	return contract.SavedRevisionResult{}, unlessMissing(err)
}

// saveBranch stores the end of a transcript as a revision of its first message, unless
// that message names a stored one.
func saveBranch(tx *storage.Tx, id string, branch []contract.Message) (contract.SavedRevision, error) {
	root := branch[0]
	saved := contract.SavedRevision{RootUserID: cmp.Or(root.RevisionRootID, root.ID), ActiveRevision: root.ActiveRevision}
	revisions, err := tx.Revisions(id, saved.RootUserID)
	if err != nil {
		return saved, err
	}
	saved.RevisionCount = len(revisions)
	if saved.Archived = root.ActiveRevision < 1 || root.ActiveRevision > len(revisions); saved.Archived {
		revision, err := tx.AddRevision(id, saved.RootUserID, branch, true)
		if err != nil {
			return saved, err
		}
		saved.RevisionCount, saved.ActiveRevision = revision.RevisionIndex, revision.RevisionIndex
	}
	saved.Root, _, err = tx.UpdateMessage(id, root.ID, func(m *contract.Message) {
		stamp(m, saved.RootUserID, saved.RevisionCount, saved.ActiveRevision)
	})
	return saved, err
}
