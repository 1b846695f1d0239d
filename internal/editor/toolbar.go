package editor

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// A toolbar is what the editor was last told about a task, beside its transcript.
type toolbar struct {
	agents []contract.AgentInfo
	// discovered names the last agent that was started to learn what it offers.
	agent, discovered string
	mode              string
	options           []acp.SessionConfigOption
	title             string
	usage             acp.SessionUsageUpdate
	warned            map[string]bool
}

// A setting is one of the editor's pickers.
type setting struct {
	id, name string
	category acp.SessionConfigOptionCategory
	current  string
	values   []value
}

// A value is a row of a picker, and what choosing it chooses.
type value struct {
	id, name, detail string
	choices          contract.Choices
}

const (
	modeSetting  = "mode"
	modelSetting = "model"
)

// settings returns the pickers for what the task's agent can do. The first is the mode.
func (t *thread) settings(bar contract.Toolbar) []setting {
	outside := bar.Outside
	list := []setting{modes(bar)}
	if outside == nil {
		list = append(list, models(bar))
	} else {
		list = append(list,
			agentOptions(setting{id: modelSetting, name: "Model", category: acp.SessionConfigOptionCategoryModel, current: cmp.Or(bar.AgentModel, outside.Model)},
				outside.Models, "Default model", func(c *contract.Choices) *string { return &c.AgentModel }),
			agentOptions(setting{id: "agent_mode", name: outside.Label + " mode", current: bar.AgentMode},
				outside.Modes, "Follow Berth's mode", func(c *contract.Choices) *string { return &c.AgentMode }))
	}
	if bar.Can().Thinking {
		thinking := setting{id: "thinking", name: "Thinking", category: acp.SessionConfigOptionCategoryThoughtLevel, current: string(bar.ThinkingLevel)}
		for _, level := range contract.ThinkingLevels() {
			thinking.values = append(thinking.values, value{id: string(level), name: labelOf(string(level)), choices: contract.Choices{ThinkingLevel: level}})
		}
		list = append(list, thinking)
	}
	agent := setting{id: "agent", name: "Agent", current: cmp.Or(bar.Agent, contract.BuiltinAgent)}
	for _, a := range t.agents {
		if installed(a) || a.Name == agent.current {
			agent.values = append(agent.values, value{a.Name, a.Label, a.Unavailable, contract.Choices{Agent: a.Name}})
		}
	}
	if len(agent.values) > 0 || outside != nil {
		agent.values = slices.Insert(agent.values, 0, value{contract.BuiltinAgent, "Berth", "The built-in agent", contract.Choices{Agent: contract.BuiltinAgent}})
	}
	return slices.DeleteFunc(append(list, agent), func(s setting) bool { return len(s.values) == 0 })
}

// modes puts two of Berth's choices in the protocol's one list: what needs approval, and whether to plan first.
func modes(bar contract.Toolbar) setting {
	s := setting{id: modeSetting, name: "Mode", category: acp.SessionConfigOptionCategoryMode, current: string(bar.PermissionMode)}
	// A turn that runs takes a permission mode only if nothing else is chosen with it.
	var work contract.Choices
	if bar.Mode != contract.ModeAgent {
		s.current, work.Mode = string(bar.Mode), contract.ModeAgent
	}
	permissions := contract.PermissionModes()
	if valueOf(bar.Outside).MayNotAsk && !undiscovered(bar.Outside) {
		permissions = []contract.PermissionMode{contract.PermissionAuto}
	}
	for _, work.PermissionMode = range permissions {
		s.values = append(s.values, value{string(work.PermissionMode), labelOf(string(work.PermissionMode)), work.PermissionMode.Describe(), work})
	}
	for _, mode := range contract.Modes() {
		if mode != contract.ModeAgent && (bar.Can().Plan || mode == bar.Mode) {
			s.values = append(s.values, value{string(mode), labelOf(string(mode)), mode.Describe(), contract.Choices{Mode: mode}})
		}
	}
	return s
}

func models(bar contract.Toolbar) setting {
	s := setting{id: modelSetting, name: "Model", category: acp.SessionConfigOptionCategoryModel}
	for _, m := range bar.Models {
		v := value{id: m.ProviderID + "/" + m.ModelID, name: m.Label, choices: contract.Choices{ProviderID: m.ProviderID, ModelID: m.ModelID}}
		if s.values = append(s.values, v); m.ProviderID == bar.ProviderID && m.Label == bar.Model {
			s.current = v.id
		}
	}
	if s.current == "" { // one that was typed, or that the host will pick
		s.current = bar.ProviderID + "/" + cmp.Or(bar.ModelID, "default")
		s.values = slices.Insert(s.values, 0, value{id: s.current, name: bar.Model})
	}
	return s
}

// agentOptions fills a setting with an outside agent's own models or modes, after one for choosing none.
func agentOptions(s setting, options []contract.AgentOption, none string, field func(*contract.Choices) *string) setting {
	if len(options) == 0 {
		return s
	}
	s.current = cmp.Or(s.current, contract.InheritFromAgent)
	for _, o := range slices.Concat([]contract.AgentOption{{ID: contract.InheritFromAgent, Label: none}}, options) {
		v := value{id: o.ID, name: cmp.Or(o.Label, o.ID), detail: o.Detail}
		*field(&v.choices) = o.ID
		s.values = append(s.values, v)
	}
	return s
}

// labelOf turns an id such as accept-edits into words.
func labelOf(id string) string { return strings.ToUpper(id[:1]) + strings.ReplaceAll(id[1:], "-", " ") }

func (s setting) modes() *acp.SessionModeState {
	state := &acp.SessionModeState{CurrentModeId: acp.SessionModeId(s.current)}
	for _, v := range s.values {
		state.AvailableModes = append(state.AvailableModes, acp.SessionMode{Id: acp.SessionModeId(v.id), Name: v.name, Description: optional(v.detail)})
	}
	return state
}

func optionsOf(settings []setting) (options []acp.SessionConfigOption) {
	for _, s := range settings {
		var values acp.SessionConfigSelectOptionsUngrouped
		for _, v := range s.values {
			values = append(values, acp.SessionConfigSelectOption{Value: acp.SessionConfigValueId(v.id), Name: v.name, Description: optional(v.detail)})
		}
		option := acp.NewSessionConfigOptionSelect(acp.SessionConfigValueId(s.current), acp.SessionConfigSelectOptions{Ungrouped: &values})
		if option.Select.Id, option.Select.Name = acp.SessionConfigId(s.id), s.name; s.category != "" {
			option.Select.Category = &s.category
		}
		options = append(options, option)
	}
	return options
}

// showToolbar tells the editor what has changed beside the transcript, in this window or another.
func (t *thread) showToolbar(f contract.Frame) {
	if f.Task == nil { // it was deleted
		return
	}
	bar, settings := f.Toolbar, t.settings(f.Toolbar)
	t.folder = f.Task.WorkingFolder()
	if bar.Agent != t.agent {
		t.agent = bar.Agent
		clear(t.warned)
		signal(t.offersStale)
	}
	if mode := settings[0].current; mode != t.mode {
		t.mode = mode
		t.send(acp.SessionUpdate{CurrentModeUpdate: &acp.SessionCurrentModeUpdate{CurrentModeId: acp.SessionModeId(mode)}})
	}
	if options := optionsOf(settings); !reflect.DeepEqual(options, t.options) {
		t.options = options
		t.send(acp.SessionUpdate{ConfigOptionUpdate: &acp.SessionConfigOptionUpdate{ConfigOptions: options}})
	}
	if title := f.Task.Title; title != cmp.Or(t.title, contract.DefaultTitle) {
		t.title = title
		t.send(acp.SessionUpdate{SessionInfoUpdate: &acp.SessionSessionInfoUpdate{Title: acp.PatchSet(contract.PrintableLine(title))}})
	}
	usage := acp.SessionUsageUpdate{Used: int64(bar.ContextUsed), Size: int64(bar.ContextWindow)}
	if spent := bar.Spent; spent.CostUSD > 0 && spent.UnpricedTokens == 0 && spent.UncountedRequests == 0 {
		usage.Cost = &acp.Cost{Amount: spent.CostUSD, Currency: "USD"}
	}
	if usage.Used+t.usage.Used > 0 && !reflect.DeepEqual(usage, t.usage) {
		t.usage = usage
		t.send(acp.SessionUpdate{UsageUpdate: &usage})
	}
	// A warning cannot be taken back, so one that may prove wrong waits until the agent is known or about to be used.
	if undiscovered(bar.Outside) && bar.Outside.MayNotAsk && t.discovered != bar.Agent && valueOf(t.own).promptID == "" {
		return
	}
	for _, warning := range bar.Warnings {
		t.warn(warning)
	}
}

// warn notes something once.
func (t *thread) warn(text string) {
	if !t.warned[text] {
		t.warned[text] = true
		t.note(text)
	}
}

// SetSessionMode implements [acp.Agent].
func (s *Server) SetSessionMode(ctx context.Context, p acp.SetSessionModeRequest) (_ acp.SetSessionModeResponse, err error) {
	defer explain(&err)
	_, err = s.set(ctx, p.SessionId, modeSetting, string(p.ModeId))
	return acp.SetSessionModeResponse{}, err
}

// SetSessionConfigOption implements [acp.Agent].
func (s *Server) SetSessionConfigOption(ctx context.Context, p acp.SetSessionConfigOptionRequest) (r acp.SetSessionConfigOptionResponse, err error) {
	defer explain(&err)
	if p.ValueId == nil {
		return r, contract.CodeInvalidParams.Errorf("each of Berth's options takes the id of a value, and no boolean")
	}
	r.ConfigOptions, err = s.set(ctx, p.ValueId.SessionId, string(p.ValueId.ConfigId), string(p.ValueId.Value))
	return r, err
}

// set chooses a value, and returns the options as they are then.
func (s *Server) set(ctx context.Context, session acp.SessionId, settingID, valueID string) ([]acp.SessionConfigOption, error) {
	t, err := s.thread(session)
	if err != nil {
		return nil, err
	}
	choices, err := t.choicesOf(settingID, valueID)
	if err == nil {
		_, err = t.act(ctx, func() { t.win.Choose(choices) })
	}
	defer t.lock()()
	t.update()
	return t.options, err
}

func (t *thread) choicesOf(settingID, valueID string) (contract.Choices, error) {
	defer t.lock()()
	s := t.setting(settingID)
	offered := s.ids()
	if i := slices.Index(offered, valueID); i >= 0 {
		return s.values[i].choices, nil
	}
	if len(offered) == 0 {
		return contract.Choices{}, contract.CodeInvalidParams.Errorf("this task has no option %.100q", settingID)
	}
	return contract.Choices{}, contract.CodeInvalidParams.Errorf("%.100q is no %s here: choose one of %.500s", valueID, settingID, strings.Join(offered, ", "))
}

// setting returns the picker with an id, or an empty one. It needs t.mu.
func (t *thread) setting(id string) setting {
	for _, s := range t.settings(t.win.Frame().Toolbar) {
		if s.id == id {
			return s
		}
	}
	return setting{}
}

func (s setting) ids() (ids []string) {
	for _, v := range s.values {
		ids = append(ids, v.id)
	}
	return ids
}
