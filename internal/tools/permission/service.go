// Package permission decides whether a tool call may run, and asks the user when it must. It also
// puts other questions to the user during a turn. It keeps the grants of each session in memory,
// and the rules of each project in the store.
package permission

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// Sessions holds the tasks' modes, and shows their open requests.
type Sessions interface {
	Summary(id string) (contract.Session, error)
	SetMode(id string, mode contract.Mode, permissionMode contract.PermissionMode, also ...func(*storage.Tx) error) error
	UpdateActivity(sessionID string, change func(*contract.Activity))
}

// A Service decides about tool calls. Its fields are set before its first use.
type Service struct {
	Store    *storage.Store
	Bus      *events.Bus
	Sessions Sessions
	// Config returns the settings in force in a project.
	Config func(contract.Group) Config

	// answering is held while an answer takes effect, so that only the first one does.
	answering sync.Mutex

	mu      sync.Mutex
	grants  map[string]map[string]bool // by session, then by grantName
	open    map[string]*request        // by request id
	changed chan struct{}              // closed by Reconsider
}

// Approve implements [tools.Approver]. A request waits until it is answered, until ctx ends, or until
// a change of the permission mode or the rules settles it.
func (s *Service) Approve(ctx context.Context, r tools.Request) error {
	err := s.approve(ctx, r)
	if err != nil {
		return tools.CodeDenied.Errorf("%v", err)
	}
	return nil
}

func (s *Service) approve(ctx context.Context, r tools.Request) error {
	changed := s.nextChange()
	result := s.policyFor(r).judge(ctx, r)
	if result.settled {
		return result.denial
	}
	if r.Unattended {
		return nobodyToAsk(r, result)
	}
	open := s.show(r.Session.Group, offer(r, result))
	for {
		select {
		case <-open.settled:
			return open.denial
		case <-ctx.Done():
			s.withdraw(open, ErrWithdrawn)
		case <-changed:
			changed = s.nextChange()
			if now, err := s.Sessions.Summary(r.Session.ID); err == nil {
				r.Session.PermissionMode = now.PermissionMode
			}
			if result := s.policyFor(r).judge(ctx, r); result.settled {
				s.withdraw(open, result.denial)
			}
		}
	}
}

// Reconsider has each waiting call judged again. Call it when the settings have changed.
func (s *Service) Reconsider() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *Service) nextChange() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// SetMode sets a task's permission mode, during a turn too.
func (s *Service) SetMode(sessionID string, mode contract.PermissionMode) error {
	if !slices.Contains(contract.PermissionModes(), mode) && mode != contract.PermissionInherit {
		return contract.CodeInvalidParams.Errorf("permissionMode is %.40q, and must be one of %s", mode, contract.PermissionModes())
	}
	defer s.Reconsider()
	return s.Sessions.SetMode(sessionID, "", mode)
}

// Grants lists the tools that are allowed for the rest of a session.
func (s *Service) Grants(sessionID string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, slices.Sorted(maps.Keys(s.grants[sessionID]))...)
}

// ClearGrants takes a session's grants back.
func (s *Service) ClearGrants(sessionID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.grants, sessionID)
}

func (s *Service) grant(sessionID, name string) {
	defer s.Reconsider()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grants == nil {
		s.grants = map[string]map[string]bool{}
	}
	if s.grants[sessionID] == nil {
		s.grants[sessionID] = map[string]bool{}
	}
	s.grants[sessionID][name] = true
}
