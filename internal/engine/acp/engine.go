// Package acp is the engine that has an outside agent run a task's turns, over version 1 of the
// Agent Client Protocol. The agent is a child process with its own model, tools and login. This
// package sends it the prompts, writes its updates as rows, and puts its requests for permission
// to the host's approver.
package acp

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

// The ways for an agent to fail a turn.
const (
	codeMissing contract.ErrorCode = "AGENT_MISSING"
	codeLogin   contract.ErrorCode = "AGENT_LOGIN_REQUIRED"
	codeFailed  contract.ErrorCode = "AGENT_FAILED"
)

const (
	defaultIdleTimeout = 5 * time.Minute
	// maxIdle is how many agents wait for a next turn. Each takes hundreds of megabytes.
	maxIdle = 4
)

// Services are what an [Engine] has of the host.
type Services struct {
	Store    *storage.Store
	Settings *settings.Service
	// Tools knows a task's folders, and has the approver.
	Tools *tools.Runner
	// Shell returns the shell by whose grammar an agent's commands are judged.
	Shell func() *contract.Shell
	// Servers returns the MCP servers that a task may use.
	Servers func(tools.Task) []spec.Entry
	// Changed is called when [Engine.Describe] may give another result.
	Changed func()
	// Version is Berth's.
	Version string
}

// An Engine runs all outside agents. It is an [engine.Checker] and an [engine.Describer] too.
type Engine struct {
	Services
	life      context.Context
	end       context.CancelCauseFunc
	processes sync.WaitGroup
	// discovering is locked by an agent's name.
	discovering keyed.Locks[struct{}]

	mu sync.Mutex
	// idle has the agents that wait for their task's next turn, oldest first.
	idle []*idler
}

type idler struct {
	taskID string
	*session
	timer *time.Timer
}

// New returns an engine, which starts nothing before it is needed. The caller must call Close.
func New(services Services) *Engine {
	e := &Engine{Services: services}
	e.life, e.end = context.WithCancelCause(context.Background())
	return e
}

// Close ends every agent, and waits for that. No turn may be running.
func (e *Engine) Close() error {
	e.end(errors.New("was closed with Berth"))
	e.processes.Wait()
	return nil
}

// Check implements [engine.Checker].
func (e *Engine) Check(_ context.Context, task contract.Session, from engine.Origin) error {
	a, err := e.agent(task.Agent)
	if err != nil {
		return err
	}
	if from.MaxSteps > 0 {
		return contract.CodeInvalidParams.Errorf("%s does not tell Berth of its steps, so --max-steps cannot limit them.", a.label)
	}
	_, err = a.program(from.Peer.Env)
	return err
}

// Forget ends the agent that waits for a task's next turn, if there is one.
func (e *Engine) Forget(taskID string) {
	if s := e.take(taskID); s != nil {
		s.end(errors.New("was no longer needed"))
	}
}

// keep has an agent wait for its task's next turn, for a while.
func (e *Engine) keep(taskID string, s *session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	timer := time.AfterFunc(seconds(s.IdleTimeout, defaultIdleTimeout), func() { s.end(errors.New("was idle")) })
	if e.idle = append(e.idle, &idler{taskID, s, timer}); len(e.idle) > maxIdle {
		e.idle[0].timer.Reset(0)
		e.idle = slices.Delete(e.idle, 0, 1)
	}
}

// take returns the agent that waits for a task, or nil.
func (e *Engine) take(taskID string) *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.idle, func(waiting *idler) bool { return waiting.taskID == taskID })
	if i < 0 {
		return nil
	}
	waiting := e.idle[i]
	if e.idle = slices.Delete(e.idle, i, i+1); !waiting.timer.Stop() || waiting.life.Err() != nil {
		return nil
	}
	return waiting.session
}
