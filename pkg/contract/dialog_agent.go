package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The commands and dialogs that choose an agent, and an outside agent's model and mode.

// Items that stand beside others in a list have one of these before their id.
const (
	agentItem = "*agent "
	modelItem = "*model "
)

// runAgent chooses an agent by its name or its label, once the host has said which there are.
func runAgent(w *Window, name string) error {
	b, view, scope := w.bench, w.view, w.scope()
	if strings.EqualFold(name, BuiltinAgent) {
		w.pick(Choices{Agent: BuiltinAgent})
		return nil
	}
	choose := func(agents []AgentInfo) error {
		agent, err := AgentList{agents}.Find(name)
		if err == nil {
			w.pickAgent(agent.Name)
		}
		return err
	}
	if choose(w.agents.list) == nil {
		return nil
	}
	w.agents.choosing++
	b.spawn(func() {
		found, err := ask(b, AgentsList, AgentListParams{CommandScope: scope})
		w.agents.choosing--
		if err == nil && w.view == view {
			w.agents.list = found.Agents
			err = choose(found.Agents)
		}
		w.report("/agent", err)
	})
	return nil
}

// Find returns the agent that a user means by a name or a label. The error for one that is
// unknown or not installed says what to do.
func (l AgentList) Find(name string) (AgentInfo, error) {
	agent, names := findAgent(l.Agents, name), []string{BuiltinAgent}
	for _, a := range l.Agents {
		if names = append(names, a.Name); agent == nil && (strings.EqualFold(a.Name, name) || strings.EqualFold(a.Label, name)) {
			agent = &a
		}
	}
	switch {
	case agent == nil:
		return AgentInfo{}, CodeNotFound.Errorf("there is no agent %.80q: choose one of %s, or add it to config.toml", name, strings.Join(names, ", "))
	case agent.Unavailable != "":
		return *agent, CodeNotFound.Errorf("%s", agent.Unavailable)
	}
	return *agent, nil
}

func (w *Window) pickAgent(name string) {
	w.say(nil) // such as that there is no provider
	w.pick(Choices{Agent: name})
}

// agentPage lists every agent. Choosing one that is not installed says how to install it.
func agentPage(w *Window, _ *task) *page {
	return &page{
		command: "agent",
		opened:  w.lookForAgents,
		draw: func(f Frame) *Dialog {
			own := Item{ID: BuiltinAgent, Label: builtinLabel, Detail: "With a model from your providers", Current: f.Toolbar.Outside == nil && !f.Toolbar.NeedsProvider}
			var installed, missing []Item
			for _, a := range w.knownAgents() {
				if item := (Item{ID: a.Name, Label: a.Label, Detail: a.Unavailable, Current: a.Name == f.Toolbar.Agent}); a.Unavailable != "" {
					missing = append(missing, item)
				} else {
					item.Detail = "With its own login"
					installed = append(installed, item)
				}
			}
			d := &Dialog{Kind: DialogList, Title: "Agent", Items: slices.Insert(installed, either(f.Toolbar.NeedsProvider, len(installed), 0), own)}
			for i := range min(len(d.Items), 9) {
				d.Items[i].Key = strconv.Itoa(i + 1)
			}
			d.Items = append(d.Items, sectioned("Not installed: choose one to see how", missing)...)
			return d
		},
		answer: func(a DialogAnswer) reply {
			defer w.bench.lock()()
			if agent := findAgent(w.agents.list, a.Item); agent != nil && agent.Unavailable != "" {
				return reply{err: CodeNotFound.Errorf("%s", agent.Unavailable)}
			}
			if w.pickAgent(a.Item); a.Item == BuiltinAgent && w.bench.needsProvider() {
				return reply{open: providersPage(w, nil)}
			}
			return reply{}
		},
	}
}

// lookForAgents has the agents listed again, since no event says that one has been installed.
func (w *Window) lookForAgents() {
	defer w.bench.lock()()
	w.agents.listed = agentsKey{}
	w.wake()
}

// sectioned puts items, if there are any, under a heading.
func sectioned(heading string, items []Item) []Item {
	if len(items) > 0 {
		items[0].Section = heading
	}
	return items
}

// installedAgents returns those that can be chosen.
func (w *Window) installedAgents() []AgentInfo {
	return slices.DeleteFunc(slices.Clone(w.knownAgents()), func(a AgentInfo) bool { return a.Unavailable != "" })
}

// offerAgents returns items for the installed agents that are not chosen, and gives d a button for the rest.
func (w *Window) offerAgents(d *Dialog, bar Toolbar) (items []Item) {
	if len(w.knownAgents()) > 0 {
		d.Buttons = append(d.Buttons, Button{ID: agentItem, Label: "Use Claude Code, Codex or another agent…"})
	}
	for _, a := range w.installedAgents() {
		if a.Name != bar.Agent {
			items = append(items, Item{ID: agentItem + a.Name, Label: a.Label, Detail: "With its own login"})
		}
	}
	return sectioned("Agents", items)
}

// answerAgentOffer carries out an answer, if it is to what [Window.offerAgents] has offered.
func (w *Window) answerAgentOffer(a DialogAnswer) (r reply, ok bool) {
	if a.Button == agentItem {
		return reply{open: agentPage(w, nil)}, true
	}
	name, ok := strings.CutPrefix(a.Item, agentItem)
	if ok {
		w.pickAgent(name)
	}
	return reply{}, ok
}

// agentOptions returns items for an agent's models or modes, and has d say why some may be lacking.
func (w *Window) agentOptions(d *Dialog, agent *AgentInfo, prefix string, options []AgentOption, current string) (items []Item) {
	if d.Error = w.agents.failure; w.agents.discovering != "" && len(options) == 0 {
		d.Text = "Asking " + agent.Label + "…"
	}
	for _, o := range options {
		items = append(items, Item{ID: prefix + o.ID, Label: o.Label, Detail: o.Detail, State: either(o.MayNotAsk, "may not ask", ""), Current: o.ID == current})
	}
	return items
}

// findOption returns the id of the model or the mode that was typed. Until the agent has said
// which it has, that is taken on trust.
func findOption(agent *AgentInfo, options []AgentOption, typed string) (string, error) {
	var ids []string
	for _, o := range options {
		if strings.EqualFold(o.ID, typed) || strings.EqualFold(o.Label, typed) {
			return o.ID, nil
		}
		ids = append(ids, o.ID)
	}
	if len(ids) == 0 || typed == InheritFromAgent {
		return typed, nil
	}
	return "", fmt.Errorf("%s has only these: %.300s. /agent chooses another agent", agent.Label, strings.Join(ids, ", "))
}

// runMode chooses one of Berth's modes, or one of an outside agent's.
func runMode(w *Window, typed string) error {
	agent := w.outsideAgent()
	if agent == nil {
		return chooser(Modes(), modeOf)(w, typed)
	}
	c := Choices{Mode: ModeAgent, AgentMode: InheritFromAgent}
	id, err := findOption(agent, agent.Modes, typed)
	switch mode := Mode(strings.ToLower(typed)); {
	case mode == ModeAgent || agent.Can.Plan && slices.Contains(Modes(), mode):
		c.Mode = mode
	case err != nil:
		return err
	case len(agent.Modes) == 0: // a mode is not taken on trust, because the toolbar could not say whether it asks
		return fmt.Errorf("%s has named no modes: /mode alone asks it", agent.Label)
	default:
		c.AgentMode = id
	}
	w.pick(c)
	return nil
}

// agentModePage lists an outside agent's modes, after those of Berth's that it can work in.
func agentModePage(w *Window) *page {
	return &page{
		opened: func() {
			defer w.bench.lock()()
			w.discoverAgent()
		},
		draw: func(f Frame) *Dialog {
			d, bar := &Dialog{Kind: DialogList, Title: "Mode"}, f.Toolbar
			if bar.Outside == nil {
				return nil
			}
			for _, mode := range either(bar.Can().Plan, Modes(), []Mode{ModeAgent}) {
				d.Items = append(d.Items, Item{ID: string(mode), Label: capitalised(string(mode)), Detail: mode.Describe(), Current: bar.ModeName() == string(mode)})
			}
			own := w.agentOptions(d, bar.Outside, agentItem, bar.Outside.Modes, either(bar.Mode == ModeAgent, bar.AgentMode, ""))
			d.Items = append(d.Items, sectioned(bar.Outside.Label, own)...)
			return d
		},
		answer: func(a DialogAnswer) reply {
			id, isOwn := strings.CutPrefix(a.Item, agentItem)
			w.Choose(either(isOwn, Choices{Mode: ModeAgent, AgentMode: id}, Choices{Mode: Mode(id), AgentMode: InheritFromAgent}))
			return reply{}
		},
	}
}

// agentModels returns the items of the model dialog that are the chosen outside agent's.
func (w *Window) agentModels(d *Dialog, bar Toolbar) []Item {
	agent := bar.Outside
	d.Search = "Filter, or type a model of " + agent.Label
	items := w.agentOptions(d, agent, modelItem, agent.Models, cmp.Or(bar.AgentModel, agent.Model))
	if len(items) == 0 {
		items = []Item{{ID: modelItem + InheritFromAgent, Label: "Its own choice", Current: bar.AgentModel == ""}}
	}
	return sectioned(agent.Label, items)
}

func capitalised(words string) string { return strings.ToUpper(words[:1]) + words[1:] }
