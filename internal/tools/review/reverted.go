package review

import (
	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
)

// NoteUndone records that the user has taken back a call's change by other means than its
// snapshot, so that the agent hears of it.
func (s *Service) NoteUndone(sessionID, messageID, what string) error {
	return s.Store.Update(func(tx *storage.Tx) error {
		return undos.Put(tx, sessionID, uuid.NewString(), Undone{MessageID: messageID, Path: what, At: tx.Now()})
	})
}
