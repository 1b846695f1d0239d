// Package permission decides whether a tool call may run, and asks the user when it must.
// It keeps the grants of each session in memory, and the rules of each project in the store.
package permission

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// rules holds the sorted rules of each project, by its path.
const rules storage.Table[[]string] = "command-rules"

// Sessions is where open requests are shown.
type Sessions interface {
	UpdateActivity(sessionID string, change func(*contract.Activity))
}

// A Service decides about tool calls. Its fields are set before its first use.
type Service struct {
	Store    *storage.Store
	Bus      *events.Bus
	Sessions Sessions
	// DefaultMode returns the defaultPermissionMode setting.
	DefaultMode func() contract.PermissionMode

	mu     sync.Mutex
	grants map[string]map[string]bool // by session, then tool
	open   map[string]*request        // by request id
}

// Approve implements [tools.Approver].
func (s *Service) Approve(ctx context.Context, r tools.Request) error {
	if s.Allowed(r) != "" {
		return nil
	}
	if r.Unattended {
		return tools.CodeDenied.Errorf("%s That needs approval, and nobody is there to give it: see --permission-mode.", reason(r))
	}
	if err := s.Ask(ctx, r.Session.Group, Describe(r)); err != nil {
		return tools.CodeDenied.Errorf("%v", err)
	}
	return nil
}

// Allowed returns the decision by which a call runs unasked, or "" if the user must be asked.
func (s *Service) Allowed(r tools.Request) contract.Decision {
	if free(r, s.DefaultMode()) {
		return contract.AllowOnce
	}
	if slices.Contains(s.Grants(r.Session.ID), grantName(r.Tool, r.Host)) {
		return contract.AllowSession
	}
	if rule := ruleOf(r); rule != "" {
		// If the rules cannot be read, the user is asked.
		if allowed, _ := s.Rules(r.Session.Group); slices.Contains(allowed, rule) {
			return contract.AllowOnce
		}
	}
	return ""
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

// grant is called with mu held.
func (s *Service) grant(sessionID, tool string) {
	if s.grants == nil {
		s.grants = map[string]map[string]bool{}
	}
	if s.grants[sessionID] == nil {
		s.grants[sessionID] = map[string]bool{}
	}
	s.grants[sessionID][tool] = true
}

// Rules lists the commands that are always allowed in a project.
func (s *Service) Rules(project contract.Group) ([]string, error) {
	return storage.Read(s.Store, func(tx *storage.Tx) ([]string, error) {
		list, _, err := rules.Get(tx, string(project))
		return append([]string{}, list...), err
	})
}

// DeleteRule takes a rule back, however it is spelled, and reports whether there was one.
func (s *Service) DeleteRule(project contract.Group, command string) (bool, error) {
	return storage.Write(s.Store, func(tx *storage.Tx) (bool, error) {
		list, _, err := rules.Get(tx, string(project))
		i := max(slices.Index(list, command), slices.Index(list, Rule(command)))
		if err != nil || i < 0 {
			return false, err
		}
		return true, rules.Put(tx, string(project), slices.Delete(list, i, i+1))
	})
}

// MoveRules takes a project's rules along to its new path, beside any that are there.
func MoveRules(tx *storage.Tx, from, to string) error {
	moved, found, err := rules.Get(tx, from)
	if err != nil || !found {
		return err
	}
	there, _, err := rules.Get(tx, to)
	if err != nil {
		return err
	}
	merged := append(there, moved...)
	slices.Sort(merged)
	return errors.Join(rules.Delete(tx, from), rules.Put(tx, to, slices.Compact(merged)))
}

func (s *Service) addRule(project contract.Group, rule string) error {
	return s.Store.Update(func(tx *storage.Tx) error {
		list, _, err := rules.Get(tx, string(project))
		i, found := slices.BinarySearch(list, rule)
		if err != nil || found {
			return err
		}
		return rules.Put(tx, string(project), slices.Insert(list, i, rule))
	})
}
