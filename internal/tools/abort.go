package tools

import (
	"maps"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	// abortMemory is how long an abort waits for a command that it overtook.
	abortMemory = time.Minute
	// sweepAborts is how many aborts are remembered before the expired ones are dropped.
	sweepAborts = 256
)

func (c *call) ref() contract.ToolCallRef {
	return contract.ToolCallRef{SessionID: c.SessionID, ToolCallID: c.ID}
}

// register makes a call known to Abort. It refuses a command whose id is in use, or was aborted.
func (s *Service) register(c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.Name == contract.ToolBash {
		for other := range s.calls {
			if other.Name == contract.ToolBash && other.ref() == c.ref() {
				return failf(codeBusy, "a command with this toolCallId is still running")
			}
		}
		until := s.aborts[c.ref()]
		delete(s.aborts, c.ref())
		if time.Now().Before(until) {
			return aborted()
		}
	}
	if s.calls == nil {
		s.calls = map[*call]struct{}{}
	}
	s.calls[c] = struct{}{}
	return nil
}

func (s *Service) unregister(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, c)
}

func (s *Service) setAsking(c *call, asking bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.asking = asking
}

// Abort serves tools.abort.
func (s *Service) Abort(ref contract.ToolCallRef) contract.ToolAbortResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := contract.ToolAbortResult{OK: true, Aborted: true, Queued: true}
	for c := range s.calls {
		if c.ref() != ref {
			continue
		}
		c.cancel(aborted())
		result.Found = result.Found || c.asking || c.Name == contract.ToolBash
		result.Queued = result.Queued && c.Name != contract.ToolBash
	}
	if result.Queued {
		now := time.Now()
		if s.aborts == nil {
			s.aborts = map[contract.ToolCallRef]time.Time{}
		}
		if len(s.aborts) >= sweepAborts {
			maps.DeleteFunc(s.aborts, func(_ contract.ToolCallRef, until time.Time) bool { return until.Before(now) })
		}
		s.aborts[ref] = now.Add(abortMemory)
	}
	return result
}

// StopSession stops every call of a session. It does not wait for them.
func (s *Service) StopSession(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.calls {
		if c.SessionID == id {
			c.cancel(aborted())
		}
	}
}
