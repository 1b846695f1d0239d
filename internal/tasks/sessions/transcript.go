package sessions

import (
	"context"
	"strings"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// AppendMessage implements [contract.SessionAppendMessage].
func (s *Service) AppendMessage(_ context.Context, p contract.AppendParams) (contract.OK, error) {
	t := s.lock(p.SessionID)
	defer t.unlock()
	if p.TurnID != "" && p.TurnID != t.turnID() {
		err := s.store.View(func(tx *storage.Tx) error {
			_, found, err := tx.Turn(p.SessionID, p.TurnID)
			if err == nil && !found {
				return contract.CodeNotFound.Errorf("task %.80q has no turn %.80q", p.SessionID, p.TurnID)
			}
			return err
		})
		if err != nil {
			return contract.OK{}, err
		}
	}
	return done(t.append(p.Message))
}

func done(err error) (contract.OK, error) { return contract.OK{OK: err == nil}, err }

func (t *task) append(m contract.Message) error {
	added, err := storage.Write(t.store, func(tx *storage.Tx) ([]stored, error) { return t.appendIn(tx, m) })
	if err != nil || len(added) == 0 {
		return err
	}
	t.emitAll(added)
	_, err = t.changed()
	return err
}

// A stored is a message with its index in the transcript.
type stored struct {
	message contract.Message
	index   int
}

// appendIn appends messages, and returns those whose ids were new.
func (t *task) appendIn(tx *storage.Tx, messages ...contract.Message) (added []stored, err error) {
	return t.appendWith(tx, tx.Append, messages)
}

// appendWith is [task.appendIn] through [storage.Tx.Append] or [storage.Tx.AppendStep].
func (t *task) appendWith(tx *storage.Tx, put func(string, contract.Message) (int, bool, error), messages []contract.Message) (added []stored, err error) {
	for _, m := range messages {
		if m, err = storable(m); err != nil {
			return nil, err
		}
		index, isNew, err := put(t.id, m)
		if err == nil && isNew && isPrompt(m) {
			err = autoTitle(tx, t.id, index)
		}
		if err != nil {
			return nil, err
		}
		if isNew {
			added = append(added, stored{m, index})
		}
	}
	return added, nil
}

func (t *task) emitAll(added []stored) {
	for _, s := range added {
		t.emitStored(s.message, s.index)
	}
}

// UpdateMessage stores what change does to a message, if it returns true, and moves the
// session's updatedAt. change must not call the service. An absent message is no error.
func (s *Service) UpdateMessage(id, messageID string, change func(*contract.Message) bool) error {
	t := s.lock(id)
	defer t.unlock()
	m, found, err := s.Message(id, messageID)
	if !found || !change(&m) {
		return err
	}
	var index int
	err = s.store.Update(func(tx *storage.Tx) (err error) {
		if m, index, err = tx.UpdateMessage(id, messageID, func(old *contract.Message) { *old = m }); err != nil {
			return err
		}
		_, err = tx.UpdateSession(id, func(session *contract.Session) { session.UpdatedAt = tx.Now() })
		return err
	})
	if err != nil {
		return err
	}
	t.emitStored(m, index)
	_, err = t.changed()
	return err
}

// ReplaceMessages implements [contract.SessionReplaceMessages].
func (s *Service) ReplaceMessages(_ context.Context, p contract.ReplaceParams) (contract.OK, error) {
	messages, err := allStorable(p.Messages)
	if err != nil {
		return done(err)
	}
	return done(s.rewrite(p.SessionID, func(tx *storage.Tx) error {
		if _, err := tx.Replace(p.SessionID, messages); err != nil {
			return err
		}
		return autoTitle(tx, p.SessionID, 0)
	}))
}

// Truncate removes a message and all after it.
func (s *Service) Truncate(id, messageID string) error {
	return s.rewrite(id, func(tx *storage.Tx) error {
		_, index, err := tx.FindMessage(id, messageID)
		if err == nil {
			_, err = tx.Cut(id, index)
		}
		return err
	})
}

// rewrite makes one write that changes a transcript in any way.
func (s *Service) rewrite(id string, write func(*storage.Tx) error) error {
	t := s.lock(id)
	defer t.unlock()
	if err := s.store.Update(write); err != nil {
		return err
	}
	t.emit(contract.Change{Type: contract.ChangeRewritten})
	_, err := t.changed()
	return err
}

// AppendCompaction implements [contract.SessionAppendCompaction].
func (s *Service) AppendCompaction(_ context.Context, p contract.CompactionParams) (contract.OK, error) {
	c := p.Compaction
	if isBlank(c.ID) || isBlank(c.Summary) || isBlank(c.ThroughMessageID) || c.TokensBefore < 0 {
		return done(contract.CodeInvalidParams.Errorf("a compaction needs an id, a summary, a throughMessageId and a tokensBefore of 0 or more"))
	}
	omitNulls(&c.Usage, &c.RetainedTail, &c.Details)
	t := s.lock(p.SessionID)
	defer t.unlock()
	if err := s.store.Update(func(tx *storage.Tx) error { return tx.AddCompaction(p.SessionID, c) }); err != nil {
		return done(err)
	}
	t.emit(contract.Change{Type: contract.ChangeCompacted, Compaction: new(displayCompaction(c))})
	return done(nil)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
