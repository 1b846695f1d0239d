package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/pkg/contract"
)

// chooseAgent adds to choices what --agent, -m and --agent-mode say about the agent. It returns the
// outside agent that will run the turn, or nil for the built-in one.
func (r runRequest) chooseAgent(ctx context.Context, host contract.Caller, choices *contract.Choices, fallback string) (*contract.AgentInfo, error) {
	task, name := contract.Session{}, r.agent
	if r.task != "" || r.resume {
		var err error
		if task, err = r.findTask(ctx, host); err != nil {
			return nil, err
		}
	}
	if task.FollowsDefaultAgent() {
		task.Agent = fallback
	}
	if name == "" && choices.ModelID == "" {
		name = task.OutsideAgent()
	}
	if name == "" || strings.EqualFold(name, contract.BuiltinAgent) {
		if task.OutsideAgent() != "" {
			choices.Agent = contract.BuiltinAgent
		}
		if r.agentMode != "" {
			return nil, usagef("--agent-mode needs an outside agent: name one with --agent")
		}
		return nil, nil
	}
	params := contract.AgentListParams{CommandScope: contract.CommandScope{SessionID: task.ID, ProjectPath: r.dir}}
	list, err := contract.AgentsList.Call(ctx, host, params)
	if ownerIsOlder(err) {
		return nil, ownerLacks("outside agents")
	} else if err != nil {
		return nil, err
	}
	agent, err := list.Find(name)
	switch {
	case err != nil:
		return nil, err
	case r.thinking.value != "" && !agent.Can.Thinking:
		return nil, usagef("%s does not follow --thinking: leave it out", agent.Label)
	case cmp.Or(r.mode.value, contract.ModeAgent) != contract.ModeAgent && !agent.Can.Plan:
		return nil, usagef("%s cannot work in Berth's %s mode: --agent-mode chooses one of its own", agent.Label, r.mode.value)
	}
	choices.Agent, choices.AgentModel, choices.AgentMode = agent.Name, r.agentModel, r.agentMode
	return &agent, nil
}

// installedAgents returns the outside agents that could run a turn in dir.
func installedAgents(ctx context.Context, host contract.Caller, dir string) (installed []contract.AgentInfo) {
	list, _ := contract.AgentsList.Call(ctx, host, contract.AgentListParams{CommandScope: contract.CommandScope{ProjectPath: dir}}) // an older host has none
	for _, agent := range list.Agents {
		if agent.Unavailable == "" {
			installed = append(installed, agent)
		}
	}
	return installed
}

// suggestAgents adds the installed agents, which need no provider, to an error that says there is none.
func suggestAgents(ctx context.Context, host contract.Caller, dir string, err error) error {
	if contract.CodeOf(err) != contract.CodeNoProvider {
		return err
	}
	var ways []string
	for _, agent := range installedAgents(ctx, host, dir) {
		ways = append(ways, fmt.Sprintf("--agent %s for %s", agent.Name, agent.Label))
	}
	if len(ways) == 0 {
		return err
	}
	return fmt.Errorf("%w. Or use an agent that has its own login: %s", err, english.WordSeries(ways, "or"))
}

// checkAgents lists the outside agents that are installed. It starts none. Those that are not
// installed matter only if one is the default, or if there is nothing else to run a prompt.
func (d *doctor) checkAgents(ctx context.Context, host contract.Caller, hasProvider bool, preferred string) error {
	dir, _ := os.Getwd() // with none, the agents are still found
	list, err := contract.AgentsList.Call(ctx, host, contract.AgentListParams{CommandScope: contract.CommandScope{ProjectPath: dir}})
	if ownerIsOlder(err) {
		return nil
	}
	if _, unusable := list.Find(preferred); err == nil && unusable != nil && cmp.Or(preferred, contract.BuiltinAgent) != contract.BuiltinAgent {
		d.problem("default agent", "%v", unusable)
	}
	stranded := !hasProvider && len(installedAgents(ctx, host, dir)) == 0
	for _, agent := range list.Agents {
		switch subject := "agent " + agent.Name; {
		case agent.Unavailable == "":
			d.ok(subject, "%s is installed, and needs no provider: choose it with /agent, or berth run --agent %s", agent.Label, agent.Name)
			for _, warning := range agent.Warnings {
				d.note(subject, "%s", warning)
			}
		case stranded:
			d.note(subject, "%s", agent.Unavailable)
		}
	}
	return err
}
