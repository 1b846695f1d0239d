package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// defaultContextWindow is what the protocol assumes of a model whose window is unknown.
const defaultContextWindow = 128_000

// over returns c, with base's value wherever c has none. A model goes with its provider,
// and an agent's model and mode with the agent.
func (c Choices) over(base Choices) Choices {
	if c.ModelID == "" {
		c.ProviderID, c.ModelID = cmp.Or(c.ProviderID, base.ProviderID), base.ModelID
	}
	if c.Agent = cmp.Or(c.Agent, base.Agent); c.Agent == base.Agent {
		c.AgentModel, c.AgentMode = cmp.Or(c.AgentModel, base.AgentModel), cmp.Or(c.AgentMode, base.AgentMode)
	}
	c.Mode = cmp.Or(c.Mode, base.Mode)
	c.ThinkingLevel = cmp.Or(c.ThinkingLevel, base.ThinkingLevel)
	c.PermissionMode = cmp.Or(c.PermissionMode, base.PermissionMode)
	c.Workplace = cmp.Or(c.Workplace, base.Workplace)
	return c
}

// PreferModel makes PROVIDER/MODEL the model of this process's new tasks, until the user
// chooses another. The provider is an id or a name. Empty text changes nothing.
func (b *Workbench) PreferModel(model string) {
	defer b.lock()()
	if c, _ := ParseModel(model); c.ModelID != "" {
		b.preferred = c
		b.preferred.Agent = BuiltinAgent
	}
	b.changed()
}

// Choose sets the toolbar choices that c has. On the home they are stored nowhere until
// there is a session. A model or an agent also becomes the default for new tasks, and a provider's
// model chooses the built-in agent. Choosing to be asked,
// or to plan, ends what [AllowSession] has allowed.
func (w *Window) Choose(c Choices) {
	defer w.bench.lock()()
	w.pick(c)
}

// ChooseModel chooses a model that was typed: as PROVIDER/MODEL, or as a model alone. With an
// outside agent, it is one of that agent's.
func (w *Window) ChooseModel(text string) {
	defer w.bench.lock()()
	w.report("The model was not changed", w.chooseModel(text))
}

func (w *Window) chooseModel(text string) error {
	b := w.bench
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	if agent := w.outsideAgent(); agent != nil {
		id, err := findOption(agent, agent.Models, text)
		if err == nil {
			w.pick(Choices{AgentModel: id})
		}
		return err
	}
	c := Choices{ProviderID: w.choices().ProviderID, ModelID: text}
	named, ok := ParseModel(text)
	if p := b.provider(named.ProviderID); ok && p != nil {
		c = Choices{ProviderID: p.ID, ModelID: named.ModelID}
	} else if ok && !b.providersLoaded {
		c = named // the host knows a provider by its name too
	} else if i := slices.IndexFunc(b.models, func(m ModelOption) bool { return m.ModelID == text }); i >= 0 {
		c.ProviderID = b.models[i].ProviderID
	}
	if c.ProviderID == "" && b.providersLoaded {
		return CodeNoProvider.Errorf("add a provider first")
	}
	w.pick(c)
	return nil
}

func (w *Window) pick(c Choices) {
	if c.ModelID != "" && c.Agent == "" && w.choices().outsideAgent() != "" {
		c.Agent = BuiltinAgent
	}
	defaults := Settings{DefaultAgent: c.Agent}
	if c.ModelID != "" {
		defaults.DefaultProviderID, defaults.DefaultModelID = c.ProviderID, c.ModelID
	}
	makeDefault := func() {
		if defaults != (Settings{}) {
			w.bench.preferred = Choices{}
			w.saveSettings(defaults)
		}
	}
	c = w.withAgent(c)
	if w.task == nil {
		w.homeChoices = c.over(w.homeChoices)
		makeDefault()
	} else {
		w.chooseThen(w.task, c, makeDefault)
		if c.PermissionMode == PermissionAsk || c.Mode == ModePlan || c.Mode == ModeGoal {
			w.askAgain(w.task)
		}
	}
	w.wake()
}

// codeConfigurationBlocked is how protocol v9 refuses a choice during a turn.
const codeConfigurationBlocked ErrorCode = "PLAN_CONFIGURATION_BLOCKED"

func (w *Window) choose(t *task, c Choices) { w.chooseThen(t, c, func() {}) }

// chooseThen gives a task choices, and calls accepted unless the host refuses them.
func (w *Window) chooseThen(t *task, c Choices, accepted func()) {
	b := w.bench
	t.chosen = c.over(t.chosen)
	t.choosing++
	refusal := cmp.Or(t.refusal, new(error))
	t.refusal = refusal
	b.touch(t)
	b.enqueue(t, func(t *task) {
		if err := b.configure(t, c); err != nil {
			*refusal = fmt.Errorf("a choice before it was not applied: %w", err)
			w.report("The choice was not applied", err)
		} else {
			accepted()
		}
		if t.choosing--; t.choosing == 0 {
			t.chosen, t.refusal = Choices{}, nil
		}
		b.touch(t)
	})
}

// configure stores choices, unless the task has them already, as when its create carried them.
func (b *Workbench) configure(t *task, c Choices) error {
	want := c.over(t.choices())
	if t.gone || want == t.choices() {
		return nil
	}
	result, err := ask(b, SessionConfigure, ConfigureParams{
		ID: t.ID, Mode: want.Mode, ProviderID: c.ProviderID, ModelID: c.ModelID,
		ThinkingLevel: c.ThinkingLevel, PermissionMode: c.PermissionMode, Workplace: c.Workplace,
		Agent: c.Agent, AgentModel: c.AgentModel, AgentMode: c.AgentMode,
	})
	if CodeOf(err) == codeConfigurationBlocked && c == (Choices{PermissionMode: c.PermissionMode}) {
		result, err = ask(b, PermissionsSetMode, PermissionModeParams{t.ID, c.PermissionMode})
	}
	if err == nil {
		b.learn(result.Session, result.Session.Version)
	}
	return err
}

func (t *task) choices() Choices {
	return Choices{string(t.ProviderID), string(t.ModelID), t.Mode, t.ThinkingLevel, t.PermissionMode, t.Workplace, t.Agent, t.AgentModel, t.AgentMode}
}

// startingChoices are those that a new session in a group is created with.
func (b *Workbench) startingChoices(group Group) Choices {
	s := b.settings
	start := Choices{Mode: s.DefaultMode, Agent: s.DefaultAgent}
	if p := b.provider(s.DefaultProviderID); p != nil {
		start.ProviderID, start.ModelID = p.ID, s.DefaultModelID
	}
	own := b.projectOf(group).Defaults
	own.Workplace = "" // the host applies that default, at the first prompt
	if p := b.provider(own.ProviderID); p != nil {
		own.ProviderID = p.ID
	}
	return b.preferred.over(own.over(start))
}

// choices are those in effect in the window, with every default filled in.
func (w *Window) choices() Choices {
	b, c := w.bench, w.homeChoices
	if t := w.task; t != nil {
		if c = t.chosen.over(t.choices()); b.lostProvider(t) {
			c.ProviderID, c.ModelID = "", ""
		}
		if !t.FollowsDefaultAgent() {
			c.Agent = cmp.Or(c.Agent, BuiltinAgent)
		}
	}
	for _, option := range []*string{&c.AgentModel, &c.AgentMode} {
		*option = either(*option == InheritFromAgent, "", *option)
	}
	if c.PermissionMode == PermissionInherit {
		c.PermissionMode = ""
	}
	c = c.over(b.startingChoices(w.currentGroup()))
	c.Mode = cmp.Or(c.Mode, ModeAgent)
	c.ThinkingLevel = cmp.Or(c.ThinkingLevel, ThinkingOff)
	if c.PermissionMode = cmp.Or(c.PermissionMode, b.settings.DefaultPermissionMode); !slices.Contains(PermissionModes(), c.PermissionMode) {
		c.PermissionMode = PermissionAsk
	}
	return b.withModel(c)
}

// withModel fills in the provider and its default model, as far as they are known.
func (b *Workbench) withModel(c Choices) Choices {
	if c.ProviderID == "" && len(b.providers) > 0 {
		c.ProviderID = b.providers[0].ID
	}
	if p := b.provider(c.ProviderID); p != nil {
		c.ProviderID, c.ModelID = p.ID, cmp.Or(c.ModelID, string(p.DefaultModelID))
	}
	return c
}

func (w *Window) toolbar(log *Transcript) Toolbar {
	b := w.bench
	bar := Toolbar{Choices: w.choices(), Models: b.models, ContextWindow: defaultContextWindow}
	bar.Workplace = w.workplace()
	var last *Message
	for _, m := range slices.Backward(log.Messages) {
		if n := len(log.Compactions); n > 0 && log.Compactions[n-1].ThroughMessageID == m.ID {
			break // what was counted up to here has been summarised since
		}
		if m.Usage != nil && m.ParentToolCallID == "" { // a subagent has a context of its own
			if m.OutsideAgent() == bar.outsideAgent() {
				last, bar.ContextUsed = m, int(m.Usage.TotalTokens)
			}
			break
		}
	}
	if agent := w.outsideAgent(); agent != nil {
		bar.showAgent(agent)
	} else {
		w.showModel(&bar, last)
	}
	bar.Warnings = bar.warnings(log, w.agents.since)
	return bar
}

func (b *Workbench) needsProvider() bool { return b.providersLoaded && len(b.providers) == 0 }

// showModel fits a toolbar to the built-in agent's model. last is the reply that counted the context, if any.
func (w *Window) showModel(bar *Toolbar, last *Message) {
	b := w.bench
	if bar.NeedsProvider = b.needsProvider(); bar.NeedsProvider {
		for _, agent := range w.installedAgents() {
			bar.InstalledAgents = append(bar.InstalledAgents, agent.Label)
		}
	}
	model := bar.ModelID
	if model == "" && last != nil {
		model = last.ModelID // the host picked it
	}
	// The host is asked only once there is something to show, since it must load its data.
	var known Model
	if bar.ContextUsed > 0 || model == "" && slices.ContainsFunc(b.models, func(m ModelOption) bool { return m.ProviderID == bar.ProviderID }) {
		known = b.describe(ModelRef{bar.ProviderID, model, w.currentGroup()})
	}
	model = cmp.Or(model, known.ModelID)
	switch p := b.provider(bar.ProviderID); {
	case bar.NeedsProvider:
		bar.Model = "No provider"
	case p != nil:
		bar.Model = modelLabel(*p, cmp.Or(model, "default"))
	default:
		bar.Model = cmp.Or(model, "Model")
	}
	for _, option := range b.models {
		if option.ProviderID == bar.ProviderID && option.ModelID == model && option.ContextWindow > 0 {
			bar.ContextWindow = option.ContextWindow
		}
	}
	bar.ContextWindow = cmp.Or(known.ContextWindow, bar.ContextWindow)
}

// ContextPercent is how much of the context is in use, rounded up and at most 100.
func (t Toolbar) ContextPercent() int {
	window := max(t.ContextWindow, 1)
	return min((100*t.ContextUsed+window-1)/window, 100)
}

// ContextIsLow reports whether so little context is left that the user should be warned.
func (t Toolbar) ContextIsLow() bool { return t.ContextPercent() >= 75 }

func modelLabel(p Provider, model string) string { return fmt.Sprintf("%s/%s", p.Name, model) }
