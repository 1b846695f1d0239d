package contract

import (
	"cmp"
	"slices"
	"time"
)

const builtinLabel = "Berth’s own agent"

// hostAgents mirrors the outside agents, as the host describes them where a window is.
type hostAgents struct {
	list []AgentInfo
	// listed is what the list was last asked for, and answered what it was last given for.
	listed, answered agentsKey
	job              reload
	// since is when the window first asked for the list.
	since Time
	// discovering names the agent that is being started to learn what it offers, and failure why that failed.
	discovering, failure string
	// choosing counts the /agent commands that wait for the list.
	choosing int
}

// An agentsKey is all that the description of an agent depends on.
type agentsKey struct {
	scope       CommandScope
	permissions PermissionMode
	mode        string
	edition     int
}

// outsideAgent returns the name of the outside agent that c chooses, or "".
func (c Choices) outsideAgent() string { return Traits{Agent: c.Agent}.OutsideAgent() }

// knownAgents returns the outside agents as they are known so far, and asks the host if that is out
// of date. Only a window that shows an agent calls it, so no other pays for the search.
func (w *Window) knownAgents() []AgentInfo {
	b, a, c := w.bench, &w.agents, w.choices()
	// The edition is never 0 here, so that a first key differs from none.
	if key := (agentsKey{w.scope(), c.PermissionMode, c.AgentMode, b.agentsEdition + 1}); key != a.listed {
		a.listed, a.since = key, cmp.Or(a.since, TimeOf(time.Now()))
		b.refresh(&a.job, func() error {
			key := a.listed
			// An older host has no agents, and says so with an error.
			found, _ := ask(b, AgentsList, AgentListParams{CommandScope: key.scope})
			a.list, a.answered = found.Agents, key
			w.wake()
			return nil
		})
	}
	return a.list
}

// outsideAgent describes the chosen outside agent, or returns nil for the built-in one.
func (w *Window) outsideAgent() *AgentInfo {
	name := w.choices().outsideAgent()
	if name == "" {
		return nil
	}
	if agent := findAgent(w.knownAgents(), name); agent != nil {
		return agent
	}
	unknown := &AgentInfo{Name: name, Label: name}
	if w.agents.answered == w.agents.listed {
		unknown.Unavailable = "No agent has this name: choose another with /agent, or add it to config.toml."
	}
	return unknown
}

func findAgent(agents []AgentInfo, name string) *AgentInfo {
	if i := slices.IndexFunc(agents, func(a AgentInfo) bool { return a.Name == name }); i >= 0 {
		return &agents[i]
	}
	return nil
}

func (b *Workbench) outdateAgents() {
	b.agentsEdition++
	b.changed()
}

// discoverAgent has the host start the chosen outside agent, if its models, modes and commands are not known yet.
func (w *Window) discoverAgent() {
	b, a, params := w.bench, &w.agents, AgentListParams{w.scope(), w.choices().outsideAgent()}
	if params.Discover == "" || params.Discover == a.discovering {
		return
	}
	a.discovering, a.failure = params.Discover, ""
	// An agent may take long to start, so this is not work that [Workbench.Flush] waits for.
	go func() {
		found, err := AgentsList.Call(b.ctx, b.host, params)
		defer b.lock()()
		if a.discovering != params.Discover {
			return
		}
		if a.discovering = ""; err != nil {
			a.failure = err.Error()
		} else if params.CommandScope == a.listed.scope {
			a.list = found.Agents
		}
		w.wake()
	}()
}

// showAgent fits a toolbar to the outside agent that it has chosen.
func (t *Toolbar) showAgent(agent *AgentInfo) {
	t.Outside, t.Model = agent, agent.Label
	if model := cmp.Or(t.AgentModel, agent.Model); model != "" {
		t.Model += "/" + optionOf(agent.Models, model).Label
	}
	if t.ContextWindow = agent.ContextWindow; agent.ContextWindow == 0 {
		t.ContextUsed = 0
	}
	if !agent.Can.Thinking {
		t.ThinkingLevel = ""
	}
	if t.unasked() {
		t.PermissionMode = PermissionAuto
	}
}

// optionOf returns the option with an id, or one that has nothing else.
func optionOf(options []AgentOption, id string) AgentOption {
	if i := slices.IndexFunc(options, func(o AgentOption) bool { return o.ID == id }); i >= 0 {
		return options[i]
	}
	return AgentOption{ID: id, Label: id}
}

func (t Toolbar) unasked() bool {
	return t.Outside != nil && (t.Outside.MayNotAsk || optionOf(t.Outside.Modes, t.AgentMode).MayNotAsk)
}

// Can says what the chosen agent is able to do. Offer nothing else.
func (t Toolbar) Can() AgentAbilities { return t.Outside.abilities() }

// abilities are those of the built-in agent if a is nil.
func (a *AgentInfo) abilities() AgentAbilities {
	if a == nil {
		return AgentAbilities{Compact: true, Steer: true, Plan: true, Thinking: true, SpendingLimit: true}
	}
	return a.Can
}

// ModeName names the mode for the user: an outside agent's own, if one is chosen, and else [Choices.Mode].
func (t Toolbar) ModeName() string {
	if t.Outside != nil && t.AgentMode != "" && t.Mode == ModeAgent {
		return optionOf(t.Outside.Modes, t.AgentMode).Label
	}
	return string(t.Mode)
}

// PermissionName names the permission mode for the user, unless an outside agent does not keep to it.
func (t Toolbar) PermissionName() string {
	return either(t.unasked(), "may not ask", string(t.PermissionMode))
}

// warnings returns what to read before the next prompt. An agent's own warnings go once it has
// answered since a time. An older reply may have come from another project, by an import.
func (t Toolbar) warnings(log *Transcript, since Time) (lines []string) {
	if log.Running || log.Loading || log.HasNewer {
		return nil
	}
	var replied *Message
	for _, m := range slices.Backward(log.Messages) {
		if m.Role == RoleAssistant && m.ProviderID != "" && m.ParentToolCallID == "" {
			replied = m
			break
		}
	}
	agent, isNew := t.Outside, replied == nil || replied.OutsideAgent() != t.outsideAgent()
	switch {
	case agent == nil:
		agent = &AgentInfo{Label: builtinLabel}
	case agent.Unavailable != "":
		return []string{agent.Unavailable}
	case t.Mode != ModeAgent && !agent.Can.Plan:
		lines = append(lines, agent.Label+" cannot work in Berth’s "+string(t.Mode)+" mode: choose another with /mode.")
	}
	if isNew && replied != nil {
		lines = append(lines, "The next prompt hands the transcript so far to "+agent.Label+".")
	}
	if isNew || replied.CreatedAt < since.String() {
		lines = append(lines, agent.Warnings...)
	}
	return lines
}

// withAgent completes a choice with what follows from it for an outside agent.
func (w *Window) withAgent(c Choices) Choices {
	agent, now := w.outsideAgent(), w.choices()
	if agent == nil || c.Agent != "" {
		return c
	}
	if c.PermissionMode != "" && c.PermissionMode != PermissionAuto && optionOf(agent.Modes, now.AgentMode).MayNotAsk {
		c.AgentMode = cmp.Or(c.AgentMode, InheritFromAgent) // or the user would still not be asked
	}
	if c.AgentModel != "" || c.AgentMode != "" {
		c.Agent = agent.Name // which may have been only the default
	}
	return c
}
