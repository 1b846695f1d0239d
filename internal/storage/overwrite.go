package storage

import (
	"errors"

	"github.com/berth/berth/pkg/contract"
)

// PutMessages stores messages from an index on, which is at most the transcript's length. Each
// must have the id of the message in its place, or past the end an id that the session lacks.
// They must fit in one transaction. UpdatedAt stays as it is.
func (tx *Tx) PutMessages(sessionID string, from int, messages []contract.Message) error {
	old, err := tx.head(sessionID)
	if err != nil {
		return err
	}
	for i := range messages {
		rec, id, err := messageWrites(old.gen, from+i, &messages[i])
		if err == nil {
			err = errors.Join(tx.add(rec), tx.add(id))
		}
		if err != nil {
			return err
		}
	}
	h := old
	h.MessageCount = max(h.MessageCount, from+len(messages))
	return errors.Join(tx.journal(h.gen, from, messages...), tx.saveHead(&h, &old))
}
