package host

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// wireAgentChoice serves what a window needs in order to choose an outside agent. It comes before
// the user's commands, because an agent that reads the same files knows best how to run them.
func (h *Host) wireAgentChoice() error {
	h.capabilities = append(h.capabilities, "agents")
	rpc.Handle(h.table, contract.AgentsList, h.listAgents, rpc.Waits)
	h.commands.AddSource(h.agentCommands)
	h.settings.OnChange(h.agentsChanged)
	return nil
}

// agentsChanged tells the windows that an agent's description, and so its commands, may differ.
func (h *Host) agentsChanged() { events.Publish(h.bus, contract.AgentsChanged, contract.None{}) }

func (h *Host) defaultAgent() string { return h.settings.Get().DefaultAgent }

func (h *Host) listAgents(ctx context.Context, p contract.AgentListParams) (contract.AgentList, error) {
	list := contract.AgentList{Agents: []contract.AgentInfo{}}
	if p.Discover != "" {
		p.Agent = p.Discover
	}
	session, err := h.sessionIn(p.CommandScope)
	describer, ok := h.outside.(engine.Describer)
	if err == nil && ok && p.Discover != "" {
		err = describer.Discover(ctx, session, rpc.PeerOf(ctx))
	}
	if err != nil || !ok {
		return list, err
	}
	limit := h.spendingLimit(session.Group)
	for _, agent := range describer.Describe(ctx, session, rpc.PeerOf(ctx)) {
		if limit > 0 && !agent.Can.SpendingLimit {
			agent.Warnings = append(slices.Clip(agent.Warnings), "Your spending limit of "+contract.Dollars(limit)+" does not hold for "+agent.Label+".")
		}
		list.Agents = append(list.Agents, agent)
	}
	return list, nil
}

// sessionIn returns a scope's task as its next turn would be. On a home it has only a project and an agent.
func (h *Host) sessionIn(scope contract.CommandScope) (session contract.Session, err error) {
	if scope.SessionID != "" {
		session, err = h.sessions.Summary(scope.SessionID)
	} else {
		session.Group, err = h.projects.Find(scope.ProjectPath)
	}
	if scope.Agent != "" && scope.Agent != session.Agent {
		session.Agent, session.AgentModel, session.AgentMode = scope.Agent, "", ""
	}
	if session.FollowsDefaultAgent() {
		session.Agent = h.defaultAgent()
	}
	return session, err
}

// agentIn describes the outside agent of a scope, or returns nil if it has none that is installed.
// With discover, the agent is started if that is the only way to know its commands.
func (h *Host) agentIn(ctx context.Context, scope contract.CommandScope, discover bool) (*contract.AgentInfo, error) {
	session, err := h.sessionIn(scope)
	if err != nil || session.OutsideAgent() == "" {
		return nil, err
	}
	p := contract.AgentListParams{CommandScope: scope}
	if discover {
		p.Discover = session.Agent
	}
	list, err := h.listAgents(ctx, p)
	if agent, missing := list.Find(session.Agent); missing == nil {
		return &agent, nil
	}
	return nil, err
}

// agentCommands is the source of an outside agent's commands, each of which it gets as a prompt.
// One whose name is taken by Berth goes under the agent's name, as /claude:model.
func (h *Host) agentCommands(ctx context.Context, scope contract.CommandScope) (list []commands.Command, err error) {
	sought := commands.Sought(ctx)
	agent, err := h.agentIn(ctx, scope, sought != "")
	if agent == nil {
		return nil, err
	}
	for _, info := range agent.Commands {
		typed := "/" + info.Name
		if h.commands.Reserves(info.Name) && (info.Name != "compact" || agent.Can.Compact) {
			info.Name = agent.Name + ":" + info.Name
		}
		list = append(list, commands.Command{CommandInfo: info, Run: func(_ context.Context, call commands.Call) (contract.Outcome, error) {
			return contract.Outcome{Prompt: strings.TrimSpace(typed + " " + call.Argument)}, nil
		}})
	}
	if h.commands.Reserves(sought) { // a window passes on those of its commands that need what the agent lacks
		refusal := contract.CodeConflict.Errorf("%s cannot do this: /agent chooses another agent", agent.Label)
		list = append(list, commands.Command{
			CommandInfo: contract.CommandInfo{Name: sought, Argument: "ANY"},
			Run:         func(context.Context, commands.Call) (contract.Outcome, error) { return contract.Outcome{}, refusal },
		})
	}
	return list, nil
}

// builtinOnly returns a command that describes the built-in agent, and so refuses where an outside one works.
func (h *Host) builtinOnly(c commands.Command) commands.Command {
	run := c.Run
	c.Run = func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
		if agent, _ := h.agentIn(ctx, call.CommandScope, false); agent != nil {
			return contract.Outcome{}, contract.CodeConflict.Errorf("%s loads its own instructions and tools, which Berth does not see", agent.Label)
		}
		return run(ctx, call)
	}
	return c
}
