package review

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// undos is apart from the snapshots, so that a turn can read it at every step.
const undos storage.SessionTable[Undone] = "undos"

// An Undone is a change that the user took back.
type Undone struct {
	// MessageID names the tool call that made the change.
	MessageID string        `json:"messageId"`
	Path      string        `json:"path"`
	At        contract.Time `json:"at"`
}

// Undone returns the changes that were undone, oldest first. It leaves out those whose calls
// have left the transcript, as with a rewind.
func (s *Service) Undone(sessionID string) ([]Undone, error) {
	return storage.Read(s.Store, func(tx *storage.Tx) ([]Undone, error) {
		list, err := undos.List(tx, sessionID, "")
		list = slices.DeleteFunc(list, func(u Undone) bool {
			_, _, err := tx.FindMessage(sessionID, u.MessageID)
			return contract.CodeOf(err) == contract.CodeNotFound
		})
		slices.SortFunc(list, func(a, b Undone) int { return cmp.Compare(a.At, b.At) })
		return list, err
	})
}

// NoteUndone records that the user has taken back a call's change by other means than its
// snapshot, so that the agent hears of it.
func (s *Service) NoteUndone(sessionID, messageID, what string) error {
	return s.Store.Update(func(tx *storage.Tx) error {
		return undos.Put(tx, sessionID, uuid.NewString(), Undone{MessageID: messageID, Path: what, At: tx.Now()})
	})
}
