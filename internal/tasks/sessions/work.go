package sessions

import "github.com/berth/berth/pkg/contract"

// SetWork stores what a task's heading says of its branch and its changes.
func (s *Service) SetWork(id string, work contract.Work) error {
	t := s.lock(id)
	defer t.unlock()
	_, err := t.update(func(session *contract.Session) { session.Work = work })
	return err
}
