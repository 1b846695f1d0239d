package sessions

import "github.com/berth/berth/pkg/contract"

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
