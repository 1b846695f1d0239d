package sessions

import (
	"context"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// SetDraft implements [contract.DraftsSet].
func (s *Service) SetDraft(_ context.Context, draft contract.Draft) (contract.DraftResult, error) {
	t := s.lock(draft.SessionID)
	defer t.unlock()
	draft, err := storage.Write(s.store, func(tx *storage.Tx) (contract.Draft, error) { return tx.SetDraft(draft) })
	if err == nil {
		s.draftChanged(draft)
	}
	return contract.DraftResult{Draft: draft}, err
}

// GetDraft implements [contract.DraftsGet].
func (s *Service) GetDraft(_ context.Context, p contract.BySession) (contract.DraftResult, error) {
	draft, err := storage.Read(s.store, func(tx *storage.Tx) (contract.Draft, error) { return tx.Draft(p.SessionID) })
	return contract.DraftResult{Draft: draft}, err
}

// ClearDraft empties a session's draft, and returns the empty draft's version.
func (s *Service) ClearDraft(id string) (version int64, err error) {
	result, err := s.SetDraft(context.Background(), contract.Draft{SessionID: id})
	return result.Draft.Version, err
}

func (s *Service) draftChanged(draft contract.Draft) {
	events.Publish(s.bus, contract.DraftChanged, contract.DraftResult{Draft: draft})
}
