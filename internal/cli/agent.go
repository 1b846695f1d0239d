package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

// agentFlags are --agent and -m. A model is a provider's, unless it follows an outside agent.
type agentFlags struct {
	agent, agentModel string
	model             modelFlag
}

// defineAgent adds the flags to cmd. Their help says what they are chosen for, such as "for new tasks".
func (f *agentFlags) defineAgent(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVarP(&f.agentModel, "model", "m", "", "the model "+purpose+", as `PROVIDER/MODEL`; after --agent, one of that agent's")
	cmd.Flags().StringVar(&f.agent, "agent", "", "the agent "+purpose+", by `NAME`: berth, claude, codex, opencode, gemini, or one from config.toml")
	completeWith(cmd, "model")
	completeWith(cmd, "agent")
}

// parseAgent works out whose model -m names, once both flags have been read.
func (f *agentFlags) parseAgent(cmd *cobra.Command) error {
	f.agent, f.agentModel = strings.TrimSpace(f.agent), strings.TrimSpace(f.agentModel)
	switch {
	case f.agent == "" && cmd.Flags().Changed("agent"):
		return usagef("--agent is empty: berth doctor lists the agents")
	case strings.EqualFold(f.agent, contract.BuiltinAgent):
		f.agent = contract.BuiltinAgent
	case f.agent != "":
		return nil
	}
	if err := f.model.Set(f.agentModel); err != nil && cmd.Flags().Changed("model") {
		return usagef(`invalid argument %q for "-m, --model" flag: %v`, f.agentModel, err)
	}
	f.agentModel = ""
	return nil
}

// chooseAgent adds to choices what --agent, -m and --agent-mode say about the agent of task, which is
// zero if it is yet to be made. It returns the outside agent that will run the turn, or nil for the built-in one.
func (r runRequest) chooseAgent(ctx context.Context, host contract.Caller, task contract.Session, choices *contract.Choices, fallback string) (*contract.AgentInfo, error) {
	name := r.agent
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
	if err != nil {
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

func isInstalled(agent contract.AgentInfo) bool { return agent.Unavailable == "" }

// suggestAgents adds the installed agents, which need no provider, to an error that says there is none.
func suggestAgents(ctx context.Context, host contract.Caller, dir string, err error) error {
	if contract.CodeOf(err) != contract.CodeNoProvider {
		return err
	}
	list, _ := contract.AgentsList.Call(ctx, host, contract.AgentListParams{CommandScope: contract.CommandScope{ProjectPath: dir}}) // an older host has none
	var ways []string
	for _, agent := range list.Agents {
		if isInstalled(agent) {
			ways = append(ways, fmt.Sprintf("--agent %s for %s", agent.Name, agent.Label))
		}
	}
	if len(ways) == 0 {
		return err
	}
	return fmt.Errorf("%w. Or use an agent that has its own login: %s", err, english.WordSeries(ways, "or"))
}

// checkAgents lists the outside agents that are installed. It starts none. Those that are not
// installed matter only if one is the default, or if there is nothing else to run a prompt.
func (d *doctor) checkAgents(ctx context.Context, host contract.Caller, hasProvider bool, preferred string) error {
	list, err := contract.AgentsList.Call(ctx, host, contract.AgentListParams{CommandScope: contract.CommandScope{ProjectPath: d.dir}})
	if err != nil {
		return err
	}
	if _, unusable := list.Find(preferred); unusable != nil && cmp.Or(preferred, contract.BuiltinAgent) != contract.BuiltinAgent {
		d.problem("default agent", "%v", unusable)
	}
	stranded := !hasProvider && !slices.ContainsFunc(list.Agents, isInstalled)
	for _, agent := range list.Agents {
		switch subject := "agent " + agent.Name; {
		case isInstalled(agent):
			d.ok(subject, "%s is installed, and needs no provider: choose it with /agent, or berth run --agent %s", agent.Label, agent.Name)
			for _, warning := range agent.Warnings {
				d.note(subject, "%s", warning)
			}
		case stranded:
			d.note(subject, "%s", agent.Unavailable)
		}
	}
	return nil
}
