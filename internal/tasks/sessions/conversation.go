package sessions

import (
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// LastMessage returns the end of a session's transcript, uncut, and whether it has any.
func (s *Service) LastMessage(id string) (m contract.Message, found bool, err error) {
	err = s.store.View(func(tx *storage.Tx) error {
		session, err := tx.Session(id)
		if err != nil {
			return err
		}
		last, err := tx.Messages(id, session.MessageCount-1, session.MessageCount)
		if found = len(last) > 0; found {
			m = last[0]
		}
		return err
	})
	return m, found, err
}
