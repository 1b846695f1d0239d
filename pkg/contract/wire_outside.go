package contract

import "strings"

// BuiltinAgent is the name of Berth's own agent. Any other names an outside agent: a program
// that runs a task's turns over the Agent Client Protocol.
const BuiltinAgent = "berth"

// InheritFromAgent takes the task's choice back, when it is chosen as an agent's model or mode.
const InheritFromAgent = "inherit"

// OutsideAgent returns the name of the outside agent that runs the task's turns, or "".
func (t Traits) OutsideAgent() string {
	if t.Agent == BuiltinAgent {
		return ""
	}
	return t.Agent
}

// FollowsDefaultAgent reports whether the task is to take the default agent: it is empty, and
// has chosen neither an agent nor a model.
func (s Session) FollowsDefaultAgent() bool {
	return s.Agent == "" && s.ModelID == "" && s.MessageCount == 0
}

// OutsideProviderID returns the providerId of an outside agent's replies.
func OutsideProviderID(agent string) string { return agentProviderPrefix + agent }

// OutsideAgent returns the name of the outside agent that wrote a reply, or "".
func (m *Message) OutsideAgent() string {
	name, ok := strings.CutPrefix(m.ProviderID, agentProviderPrefix)
	return either(ok, name, "")
}

// Author names what wrote a reply: its model, after the outside agent if it had one.
func (m *Message) Author() string {
	agent := m.OutsideAgent()
	return agent + either(agent != "" && m.ModelID != "", "/", "") + m.ModelID
}

const agentProviderPrefix = "agent:"

// AgentsList describes the outside agents, those that are not installed too. It starts none,
// unless it is asked to discover one.
const AgentsList Method[AgentListParams, AgentList] = "agents.list"

// AgentsChanged says that [AgentsList] may give another result.
const AgentsChanged Event[None] = "agents.changed"

// AgentListParams are the params of [AgentsList].
type AgentListParams struct {
	CommandScope
	// Discover names an agent to start, if need be, so that its models, modes and commands are known.
	Discover string `json:"discover,omitempty"`
}

// AgentList is the result of [AgentsList].
type AgentList struct {
	Agents []AgentInfo `json:"agents"`
}

// An AgentInfo describes an outside agent in one project. Its models, modes and commands are
// those that it gave when it last ran.
type AgentInfo struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Unavailable says why the agent cannot be started, and how to install it.
	Unavailable string `json:"unavailable,omitempty"`
	// Model is the id of the model that it uses unless the task chooses one.
	Model    string        `json:"model,omitempty"`
	Models   []AgentOption `json:"models,omitempty"`
	Modes    []AgentOption `json:"modes,omitempty"`
	Commands []CommandInfo `json:"commands,omitempty"`
	// Warnings are what the user should read before the first prompt.
	Warnings []string `json:"warnings,omitempty"`
	// MayNotAsk marks an agent that cannot be made to ask before it acts.
	MayNotAsk bool `json:"mayNotAsk,omitempty"`
	// ContextWindow is in tokens, and absent if the agent has not said.
	ContextWindow int            `json:"contextWindow,omitempty"`
	Can           AgentAbilities `json:"can,omitzero"`
}

// An AgentOption is one of an outside agent's models or modes.
type AgentOption struct {
	ID     string `json:"id"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
	// MayNotAsk marks a mode in which the agent may act without asking.
	MayNotAsk bool `json:"mayNotAsk,omitempty"`
}

// AgentAbilities are what the built-in agent can do, and an outside agent may not.
type AgentAbilities struct {
	// Compact is [AgentCompact].
	Compact bool `json:"compact,omitempty"`
	// Steer is reading a prompt in the middle of a turn.
	Steer bool `json:"steer,omitempty"`
	// Plan is working in [ModePlan] and [ModeGoal].
	Plan bool `json:"plan,omitempty"`
	// Thinking is following the task's [ThinkingLevel].
	Thinking bool `json:"thinking,omitempty"`
	// SpendingLimit is pausing at the limit for a turn.
	SpendingLimit bool `json:"spendingLimit,omitempty"`
}
