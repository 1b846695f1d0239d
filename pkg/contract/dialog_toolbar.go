package contract

import (
	"strconv"
	"strings"
)

// The dialogs that choose what the next prompt runs with.

func modelPage(w *Window, _ *task) *page {
	if w.bench.needsProvider() && w.outsideAgent() == nil {
		return providersPage(w, nil)
	}
	return &page{
		opened: func() {
			w.RefreshModels()
			w.lookForAgents()
			defer w.bench.lock()()
			w.discoverAgent()
		},
		draw: func(f Frame) *Dialog {
			d := &Dialog{
				Kind: DialogList, Title: "Model", Search: "Filter, or type PROVIDER/MODEL", FreeText: true,
				Buttons: []Button{{ID: "providers", Label: "Add or change a provider…"}},
			}
			for _, m := range f.Toolbar.Models {
				d.Items = append(d.Items, Item{ID: m.ProviderID + "/" + m.ModelID, Label: m.Label, Current: m.ProviderID == f.Toolbar.ProviderID && m.Label == f.Toolbar.Model})
			}
			if f.Toolbar.Outside != nil {
				d.Items = append(w.agentModels(d, f.Toolbar), sectioned(builtinLabel, d.Items)...)
			}
			d.Items = append(d.Items, w.offerAgents(d, f.Toolbar)...)
			return d
		},
		answer: func(a DialogAnswer) reply {
			defer w.bench.lock()()
			if r, ok := w.answerAgentOffer(a); ok {
				return r
			}
			switch id, ofAgent := strings.CutPrefix(a.Item, modelItem); {
			case a.Button != "":
				return reply{open: providersPage(w, nil)}
			case ofAgent:
				w.pick(Choices{AgentModel: id})
			case a.Item != "":
				c, _ := ParseModel(a.Item)
				w.pick(c)
			default:
				return reply{err: w.chooseModel(a.Text)}
			}
			return reply{}
		},
	}
}

// choicePage lists the values of one of the toolbar's choices.
func choicePage[T ~string](w *Window, title string, options []T, describe func(T) string, field func(*Choices) *T) *page {
	return &page{
		draw: func(f Frame) *Dialog {
			d := &Dialog{Kind: DialogList, Title: title}
			for i, option := range options {
				d.Items = append(d.Items, Item{
					ID: string(option), Key: strconv.Itoa(i + 1), Label: capitalised(strings.ReplaceAll(string(option), "-", " ")),
					Detail: describe(option), Current: option == *field(&f.Toolbar.Choices),
				})
			}
			return d
		},
		answer: func(a DialogAnswer) reply {
			var c Choices
			*field(&c) = T(a.Item)
			w.Choose(c)
			return reply{}
		},
	}
}

func modeOf(c *Choices) *Mode                     { return &c.Mode }
func thinkingOf(c *Choices) *ThinkingLevel        { return &c.ThinkingLevel }
func permissionModeOf(c *Choices) *PermissionMode { return &c.PermissionMode }

func modePage(w *Window, _ *task) *page {
	if w.outsideAgent() != nil {
		return agentModePage(w)
	}
	return choicePage(w, "Mode", Modes(), Mode.Describe, modeOf)
}

func thinkingPage(w *Window, _ *task) *page {
	return choicePage(w, "Thinking", ThinkingLevels(), func(ThinkingLevel) string { return "" }, thinkingOf)
}
