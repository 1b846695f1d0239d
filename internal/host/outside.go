package host

import (
	"context"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// wireAgentChoice serves what a window needs in order to choose an outside agent.
func (h *Host) wireAgentChoice() {
	h.capabilities = append(h.capabilities, "agents")
	rpc.Handle(h.table, contract.AgentsList, h.listAgents, rpc.Waits)
	h.settings.OnChange(h.agentsChanged)
}

// agentsChanged tells the windows that an agent's description, and so its commands, may differ.
func (h *Host) agentsChanged() { events.Publish(h.bus, contract.AgentsChanged, contract.None{}) }

func (h *Host) listAgents(ctx context.Context, p contract.AgentsParams) (contract.AgentList, error) {
	list := contract.AgentList{Agents: []contract.AgentInfo{}}
	session, err := h.sessionIn(p.CommandScope)
	describer, ok := h.outside.(engine.Describer)
	if err != nil || !ok {
		return list, err
	}
	if p.Discover != "" {
		if session.Agent != p.Discover {
			session.Agent, session.AgentModel, session.AgentMode = p.Discover, "", ""
		}
		if err := describer.Discover(ctx, session, rpc.PeerOf(ctx)); err != nil {
			return list, err
		}
	}
	list.Agents = append(list.Agents, describer.Describe(ctx, session, rpc.PeerOf(ctx))...)
	return list, nil
}

// sessionIn returns a scope's task or, on a home, one that has only its project.
func (h *Host) sessionIn(scope contract.CommandScope) (session contract.Session, err error) {
	if scope.SessionID != "" {
		return h.sessions.Summary(scope.SessionID)
	}
	session.Group, err = h.projects.Find(scope.ProjectPath)
	return session, err
}
