package sessions

import (
	"errors"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/pkg/contract"
)

// ErrMovedOn means that a task is no longer as its last [Installment] left it.
var ErrMovedOn = errors.New("the task has changed since it was imported")

// An Installment is the next part of a task that is imported piece by piece.
type Installment struct {
	// Summary makes the task, if Last is empty. Otherwise only its id counts.
	Summary archive.Summary
	// Last is the id of the message that the transcript must end with.
	Last string
	// Messages go at the index From and on, as in [storage.Tx.PutMessages].
	From     int
	Messages []contract.Message
	// Compactions are added, but for those whose ids the task has.
	Compactions []contract.Compaction
	// Also is part of the same write.
	Also func(*storage.Tx) error
}

// Install stores an installment, all or nothing. If it has messages, and the task is at work or
// ends with another message than Last, the error is [ErrMovedOn].
func (s *Service) Install(in Installment) error {
	session, err := s.checkPacked(&archive.Task{Summary: in.Summary})
	if err != nil {
		return err
	}
	t := s.lock(session.ID)
	defer t.unlock()
	var newProject bool
	err = s.store.Update(func(tx *storage.Tx) (err error) {
		if in.Last == "" {
			if _, err = tx.CreateSession(session, in.Messages...); err == nil {
				newProject, err = s.projects.Add(tx, session.Group)
			}
		} else if len(in.Messages) > 0 {
			err = t.extend(tx, in)
		}
		if err == nil && len(in.Compactions) > 0 {
			err = addNewCompactions(tx, t.id, in.Compactions)
		}
		if err != nil {
			return err
		}
		return in.Also(tx)
	})
	if err != nil {
		return err
	}
	if newProject {
		s.projects.Publish()
	}
	if in.Last != "" && len(in.Messages) > 0 {
		t.emit(contract.Change{Type: contract.ChangeRewritten})
	}
	_, err = t.changed()
	return err
}

func (t *task) extend(tx *storage.Tx, in Installment) error {
	session, err := tx.Session(t.id)
	if err != nil {
		return err
	}
	_, last, err := tx.FindMessage(t.id, in.Last)
	if isMissing(err) || err == nil && (last != session.MessageCount-1 || in.From > session.MessageCount || t.turn != nil) {
		return ErrMovedOn
	} else if err != nil {
		return err
	}
	return tx.PutMessages(t.id, in.From, in.Messages)
}

func addNewCompactions(tx *storage.Tx, id string, compactions []contract.Compaction) error {
	stored, err := tx.Compactions(id)
	for _, c := range compactions {
		if err == nil && !slices.ContainsFunc(stored, func(old contract.Compaction) bool { return old.ID == c.ID }) {
			err = tx.AddCompaction(id, c)
		}
	}
	return err
}
