package engine

import (
	"context"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A Describer is an [Engine] that says which outside agents it runs, and what each offers.
// The session that it is given may be one that is yet to be made, with no id.
type Describer interface {
	// Describe lists the agents as they would be for session. It starts none.
	Describe(ctx context.Context, session contract.Session, peer *rpc.Peer) []contract.AgentInfo
	// Discover starts session's agent, unless its models, modes and commands are known.
	Discover(ctx context.Context, session contract.Session, peer *rpc.Peer) error
}

// engineOf returns the engine that runs a task's turns.
func (s *Scheduler) engineOf(session contract.Session) Engine {
	switch {
	case session.OutsideAgent() == "":
		return s.Engine
	case s.Outside == nil:
		return noOutside{}
	}
	return s.Outside
}

// noOutside stands in for [Services.Outside] where there is none.
type noOutside struct{}

func (noOutside) Run(_ context.Context, turn *Turn) error {
	return contract.CodeNotFound.Errorf("this host cannot run %.80q: choose another agent with /agent", turn.Session.Agent)
}

// next returns a task's summary, with the agent that its next turn would have.
func (s *Scheduler) next(id string) (session contract.Session, isDefault bool, err error) {
	session, err = s.Sessions.Summary(id)
	if err == nil && s.DefaultAgent != nil && session.FollowsDefaultAgent() {
		session.Agent = s.DefaultAgent()
		isDefault = session.OutsideAgent() != ""
	}
	return session, isDefault, err
}

// keepDefaultAgent gives a task the outside agent that is its default, as it begins its first turn.
func (s *Scheduler) keepDefaultAgent(id string) error {
	session, isDefault, err := s.next(id)
	if isDefault {
		_, err = s.Sessions.ChangeTraits(id, func(t *contract.Traits) { t.Agent = session.Agent })
	}
	return err
}

// describe returns a task's outside agent, or nil if it has none that its engine describes.
func (s *Scheduler) describe(ctx context.Context, session contract.Session, peer *rpc.Peer) *contract.AgentInfo {
	if describer, ok := s.engineOf(session).(Describer); ok {
		if agent, err := (contract.AgentList{Agents: describer.Describe(ctx, session, peer)}).Find(session.Agent); err == nil {
			return &agent
		}
	}
	return nil
}

// checkMode refuses a turn whose mode promises a plan first, if its agent could not be held to that.
func (s *Scheduler) checkMode(ctx context.Context, session contract.Session, peer *rpc.Peer) error {
	if session.Mode == contract.ModeAgent {
		return nil
	}
	if agent := s.describe(ctx, session, peer); agent != nil && !agent.Can.Plan {
		return contract.CodeConflict.Errorf("%s cannot work in Berth's %s mode: choose another with /mode, or --mode agent", agent.Label, session.Mode)
	}
	return nil
}

// takesSteering reports whether a running turn could read a prompt before it ends.
func (s *Scheduler) takesSteering(ctx context.Context, turn *Turn) bool {
	if turn == nil {
		return true
	}
	agent := s.describe(ctx, turn.rows.Session, turn.Peer)
	return agent == nil || agent.Can.Steer
}

// answer is the work of a turn of the conversation.
func (s *Scheduler) answer(ctx context.Context, turn *Turn) error {
	if err := s.checkMode(ctx, turn.Session, turn.Peer); err != nil { // a queued prompt was checked under other choices
		return err
	}
	return s.engineOf(turn.Session).Run(ctx, turn)
}

// SetAgentMode records that an outside agent has changed its own mode. An empty id stands for
// the mode that matches the task's permission mode. [Turn.Session] stays as it was.
func (turn *Turn) SetAgentMode(id string) error {
	_, err := turn.scheduler.Sessions.ChangeTraits(turn.Session.ID, func(t *contract.Traits) { t.AgentMode = id })
	return err
}
