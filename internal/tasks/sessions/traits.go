package sessions

import (
	"reflect"

	"github.com/berth/berth/pkg/contract"
)

// The tags by which a field of [contract.Traits] stays out of a copy of its task.
const (
	inFork   = "fork"
	inExport = "export"
)

// carried returns traits without the fields that have "-" under tag.
func carried[T any](traits T, tag string) T {
	for field, value := range reflect.ValueOf(&traits).Elem().Fields() {
		if field.Tag.Get(tag) == "-" {
			value.SetZero()
		}
	}
	return traits
}

// ChangeTraits changes a session's traits, even during a turn.
func (s *Service) ChangeTraits(id string, change func(*contract.Traits)) (contract.Session, error) {
	t := s.lock(id)
	defer t.unlock()
	return t.update(func(session *contract.Session) { change(&session.Traits) })
}

// checkWorkplace refuses to take a task out of its worktree, whose work would be left with no owner.
func (t *task) checkWorkplace(chosen contract.Workplace) error {
	if chosen != contract.WorkplaceProject {
		return nil
	}
	session, err := t.summary()
	if session.Worktree.Name != "" {
		return contract.CodeConflict.Errorf("this task stays in its worktree: /land its work, and start a new task in the project")
	}
	return err
}
