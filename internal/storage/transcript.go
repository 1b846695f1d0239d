package storage

import (
	"errors"

	"github.com/berth/berth/pkg/contract"
)

// Messages returns the messages of a session with indexes in [from, to), as far as it
// has any. A damaged one is returned as a failed reply with the code [CodeDamaged].
func (tx *Tx) Messages(sessionID string, from, to int) ([]contract.Message, error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return nil, err
	}
	return tx.messages(h.gen, max(from, 0), min(to, h.MessageCount))
}

// Transcript returns all the messages of a session.
func (tx *Tx) Transcript(sessionID string) ([]contract.Message, error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return nil, err
	}
	return tx.messages(h.gen, 0, h.MessageCount)
}

// FindMessage returns a session's message by its id, with its index, or NOT_FOUND.
func (tx *Tx) FindMessage(sessionID, messageID string) (m contract.Message, index int, err error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return m, 0, err
	}
	if index, err = tx.indexOf(&h, messageID); err != nil {
		return m, 0, err
	} else if index < 0 {
		return m, 0, contract.CodeNotFound.Errorf("task %q has no message %.80q", sessionID, messageID)
	}
	found, err := tx.messages(h.gen, index, index+1)
	if err != nil {
		return m, 0, err
	}
	return found[0], index, nil
}

// indexOf returns the index of a message, or -1.
func (tx *Tx) indexOf(h *head, messageID string) (int, error) {
	index := -1
	_, err := tx.get(idsKey(h.gen).hash(messageID), func(payload []byte) error {
		r := fieldReader{data: payload}
		index = int(r.number())
		return r.err
	})
	if errors.Is(err, ErrDamaged) {
		index = -1
		err = tx.eachRecord(h.gen, 0, h.MessageCount, func(i int, r record) error {
			if string(r.id) == messageID {
				index = i
			}
			return nil
		})
	}
	if index >= h.MessageCount {
		index = -1
	}
	return index, err
}

// Append adds m to a transcript, moves the session's updatedAt, and removes m's
// checkpoints. If the session has a message with m's id, it returns that one's index,
// and the transcript and the summary stay as they are. Other sessions' ids do not count.
func (tx *Tx) Append(sessionID string, m contract.Message) (index int, added bool, err error) {
	return tx.append(sessionID, m, true)
}

// AppendStep is [Tx.Append] for a step of a hosted turn, which leaves updatedAt as it is.
func (tx *Tx) AppendStep(sessionID string, m contract.Message) (index int, added bool, err error) {
	return tx.append(sessionID, m, false)
}

func (tx *Tx) append(sessionID string, m contract.Message, touch bool) (index int, added bool, err error) {
	old, err := tx.head(sessionID)
	if err != nil {
		return 0, false, err
	}
	if err := tx.dropStream(&old, m.ID); err != nil {
		return 0, false, err
	}
	if index, err = tx.indexOf(&old, m.ID); index >= 0 || err != nil {
		return index, false, err
	}
	h := old
	if h.MessageCount++; touch {
		h.UpdatedAt = tx.Now()
	}
	if err := tx.putMessage(h.gen, old.MessageCount, &m); err != nil {
		return 0, false, err
	}
	return old.MessageCount, true, tx.saveHead(&h, &old)
}

// UpdateMessage stores what change does to a message, whose id stays, and returns it with
// its index. The session's summary stays as it is.
func (tx *Tx) UpdateMessage(sessionID, messageID string, change func(*contract.Message)) (contract.Message, int, error) {
	m, index, err := tx.FindMessage(sessionID, messageID)
	if err != nil {
		return m, 0, err
	}
	h, err := tx.head(sessionID)
	if err != nil {
		return m, 0, err
	}
	change(&m)
	m.ID = messageID
	return m, index, tx.putMessage(h.gen, index, &m)
}

func (tx *Tx) putMessage(gen int64, index int, m *contract.Message) error {
	rec, id, err := messageWrites(gen, index, m)
	if err != nil {
		return err
	}
	return errors.Join(tx.add(rec), tx.add(id), tx.journal(gen, index, *m))
}

// Replace makes messages, of any size, a session's whole transcript, and moves its
// updatedAt. Compactions stay if their anchors do. Two messages with one id are refused.
func (tx *Tx) Replace(sessionID string, messages []contract.Message) (contract.Session, error) {
	old, err := tx.head(sessionID)
	if err != nil {
		return contract.Session{}, err
	}
	h := old
	if err := tx.newTranscript(&h, messages); err != nil {
		return contract.Session{}, err
	}
	if err := tx.dropTranscript(&old); err != nil {
		return contract.Session{}, err
	}
	return tx.rewritten(&h, &old)
}

// Cut keeps the first n messages of a session, and puts tail after them. In all else
// it is like [Tx.Replace], but it costs only as much as the part that changes.
func (tx *Tx) Cut(sessionID string, n int, tail ...contract.Message) (contract.Session, error) {
	old, err := tx.head(sessionID)
	if err != nil {
		return contract.Session{}, err
	}
	n = min(max(n, 0), old.MessageCount)
	if !tx.fitsInPlace(old.MessageCount-n, tail) {
		kept, err := tx.messages(old.gen, 0, n)
		if err != nil {
			return contract.Session{}, err
		}
		return tx.Replace(sessionID, append(kept, tail...))
	}
	var keys []key
	err = tx.eachRecord(old.gen, n, old.MessageCount, func(index int, r record) error {
		keys = append(keys, messageKey(old.gen, index), idsKey(old.gen).hash(string(r.id)))
		return nil
	})
	for _, k := range keys {
		err = errors.Join(err, tx.delete(k))
	}
	if err != nil {
		return contract.Session{}, err
	}
	h := old
	h.MessageCount = n
	for i := range tail {
		if index, err := tx.indexOf(&h, tail[i].ID); err != nil {
			return contract.Session{}, err
		} else if index >= 0 {
			return contract.Session{}, errSameID(tail[i].ID)
		}
		if err := tx.putMessage(h.gen, h.MessageCount, &tail[i]); err != nil {
			return contract.Session{}, err
		}
		h.MessageCount++
	}
	return tx.rewritten(&h, &old)
}

// fitsInPlace reports whether the transaction has room to delete some messages and add others.
func (tx *Tx) fitsInPlace(deleted int, added []contract.Message) bool {
	if len(tx.writes)+2*deleted+3*len(added) > inlineKeys {
		return false
	}
	size := tx.inline
	for i := range added {
		payload, _ := encodeMessage(&added[i]) // the write that follows reports a fault
		if size += len(payload); size > inlineBytes {
			return false
		}
	}
	return true
}

func (tx *Tx) rewritten(h, old *head) (contract.Session, error) {
	h.UpdatedAt = tx.Now()
	if err := tx.pruneCompactions(h); err != nil {
		return contract.Session{}, err
	}
	err := tx.saveHead(h, old)
	return h.Session, err
}

// newTranscript points h at a new generation that holds messages.
func (tx *Tx) newTranscript(h *head, messages []contract.Message) (err error) {
	if h.gen, err = tx.putGeneration(messages); err != nil {
		return err
	}
	h.MessageCount = len(messages)
	return errors.Join(tx.put(ownerKey(h.gen), []byte(h.ID)), tx.journal(h.gen, 0, messages...))
}

func (tx *Tx) dropTranscript(h *head) error {
	return errors.Join(tx.delete(ownerKey(h.gen)), tx.dropGeneration(h.gen))
}

func errSameID(id string) error {
	return contract.CodeInvalidParams.Errorf("two messages have the id %.80q; each needs its own", id)
}
