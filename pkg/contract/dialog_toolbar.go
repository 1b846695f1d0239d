package contract

import (
	"strconv"
	"strings"
)

// The dialogs that choose what the next prompt runs with.

func modelPage(w *Window, _ *task) *page {
	if b := w.bench; b.providersLoaded && len(b.providers) == 0 {
		return providersPage(w, nil)
	}
	return &page{
		opened: w.RefreshModels,
		draw: func(f Frame) *Dialog {
			d := &Dialog{
				Kind: DialogList, Title: "Model", Search: "Filter, or type PROVIDER/MODEL", FreeText: true,
				Buttons: []Button{{ID: "providers", Label: "Add or change a provider…"}},
			}
			for _, m := range f.Toolbar.Models {
				d.Items = append(d.Items, Item{ID: m.ProviderID + "/" + m.ModelID, Label: m.Label, Current: m.ProviderID == f.Toolbar.ProviderID && m.Label == f.Toolbar.Model})
			}
			return d
		},
		answer: func(a DialogAnswer) reply {
			if a.Button != "" {
				return reply{open: providersPage(w, nil)}
			}
			w.ChooseModel(a.Item + a.Text)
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
				words := strings.ReplaceAll(string(option), "-", " ")
				d.Items = append(d.Items, Item{
					ID: string(option), Key: strconv.Itoa(i + 1), Label: strings.ToUpper(words[:1]) + words[1:],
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

func modePage(w *Window, _ *task) *page { return choicePage(w, "Mode", Modes(), Mode.Describe, modeOf) }

func thinkingPage(w *Window, _ *task) *page {
	return choicePage(w, "Thinking", ThinkingLevels(), func(ThinkingLevel) string { return "" }, thinkingOf)
}
