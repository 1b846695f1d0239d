package v9

import (
	"context"
	"maps"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

const (
	// abortMemory is how long an abort waits for a command that it overtook.
	abortMemory = time.Minute
	// sweepAborts is how many aborts are remembered before the expired ones are dropped.
	sweepAborts = 256

	codeBusy contract.ErrorCode = "TOOL_BUSY"
)

// register makes a command known to Abort. It refuses one whose id is in use, or was aborted.
func (s *Service) register(ref contract.ToolCallRef, cancel context.CancelCauseFunc) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.commands[ref] != nil {
		return codeBusy.Errorf("a command with this toolCallId is still running")
	}
	until := s.aborts[ref]
	delete(s.aborts, ref)
	if time.Now().Before(until) {
		return tools.Aborted()
	}
	if s.commands == nil {
		s.commands = map[contract.ToolCallRef]context.CancelCauseFunc{}
	}
	s.commands[ref] = cancel
	return nil
}

func (s *Service) unregister(ref contract.ToolCallRef) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.commands, ref)
}

// Abort serves tools.abort. It also reaches the calls of the built-in agent.
func (s *Service) Abort(ref contract.ToolCallRef) contract.ToolAbortResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	command, waiting := s.Runner.Stop(ref)
	if cancel := s.commands[ref]; cancel != nil { // it may not have reached the runner yet
		cancel(tools.Aborted())
		command = true
	}
	if !command {
		now := time.Now()
		if s.aborts == nil {
			s.aborts = map[contract.ToolCallRef]time.Time{}
		}
		if len(s.aborts) >= sweepAborts {
			maps.DeleteFunc(s.aborts, func(_ contract.ToolCallRef, until time.Time) bool { return until.Before(now) })
		}
		s.aborts[ref] = now.Add(abortMemory)
	}
	return contract.ToolAbortResult{OK: true, Aborted: true, Found: command || waiting, Queued: !command}
}
