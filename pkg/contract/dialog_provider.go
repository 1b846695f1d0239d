package contract

import (
	"cmp"
	"slices"
	"strings"
)

// providersPage lists the providers to change, and the presets to add one from.
func providersPage(w *Window, _ *task) *page {
	const add = "add:"
	b, presets := w.bench, ProviderPresets() // guarded by the lock
	return &page{
		command: "providers",
		opened: func() {
			defer b.lock()()
			b.spawn(func() {
				if all, err := ask(b, ProvidersPresets, None{}); err == nil { // Otherwise the usual ones will do.
					presets = nil
					for _, p := range all.Presets {
						presets = append(presets, ProviderForm{Name: p.Name, Protocol: p.Protocol, BaseURL: p.BaseURL, Model: p.Model})
					}
					w.wake()
				}
			})
		},
		draw: func(f Frame) *Dialog {
			d, section := &Dialog{Kind: DialogList, Title: "Providers", Search: "Choose where your models run"}, "Add a provider"
			for _, p := range f.Providers {
				item := Item{ID: p.ID, Icon: "settings", Label: p.Name, Detail: cmp.Or(string(p.BaseURL), p.Protocol)}
				if p.FromEnvironment {
					item.Detail = "from the environment"
				}
				d.Items = append(d.Items, item)
			}
			if len(f.Providers) == 0 {
				d.Items = w.offerAgents(d, f.Toolbar)
			}
			for _, preset := range presets {
				d.Items = append(d.Items, Item{ID: add + preset.Name, Section: section, Icon: "plus", Label: preset.Name, Detail: preset.BaseURL})
				section = ""
			}
			return d
		},
		answer: func(a DialogAnswer) reply {
			defer b.lock()()
			if r, ok := w.answerAgentOffer(a); ok {
				return r
			}
			if i := slices.IndexFunc(presets, func(p ProviderForm) bool { return add+p.Name == a.Item }); i >= 0 {
				return reply{open: providerPage(w, presets[i], Provider{})}
			}
			switch p := b.provider(a.Item); {
			case p == nil:
				return reply{stay: true}
			case p.FromEnvironment:
				return reply{Outcome: Outcome{Note: p.Name + " is set by environment variables: change those, and start Berth again."}}
			default:
				return reply{open: providerPage(w, p.Form(), *p)}
			}
		},
	}
}

// providerPage is the form that adds a provider, or changes the stored one.
func providerPage(w *Window, start ProviderForm, stored Provider) *page {
	b := w.bench
	var models []Option // guarded by the lock, as is listed
	var listed bool
	list := func(form ProviderForm) reply {
		ids, err := b.ListModels(b.ctx, form)
		defer b.lock()()
		models, listed = nil, err == nil
		for _, id := range ids {
			models = append(models, Option{Value: id})
		}
		return reply{stay: true, err: err}
	}
	return &page{
		draw: func(Frame) *Dialog {
			d := providerDialog(start, stored)
			if model := &d.Fields[len(d.Fields)-1]; listed {
				model.Options, model.Placeholder = models, "Type its id"
				model.Help = either(len(models) > 0, "Choose the model to start with.", "The server lists no models: type one's id.")
			}
			return d
		},
		answer: func(a DialogAnswer) reply {
			form, v := start, a.Values
			form.Name, form.BaseURL, form.Key, form.Model, form.ClearKey = v["name"], v["baseUrl"], v["key"], v["model"], v["clearKey"] == "true"
			switch {
			case a.Button == "remove":
				return reply{open: removeProviderPage(w, stored)}
			case a.Button == "list", strings.TrimSpace(form.Model) == "":
				return reply{wait: func() reply { return list(form) }}
			}
			return reply{wait: func() reply { return reply{err: w.SaveProvider(b.ctx, form)} }}
		},
	}
}

func providerDialog(form ProviderForm, stored Provider) *Dialog {
	address := Field{Name: "baseUrl", Label: "Address", Value: form.BaseURL, Placeholder: "The vendor’s own", Help: "Only a proxy or a server of your own needs one."}
	key := Field{Name: "key", Label: "API key", Type: FieldSecret, Help: "It goes into the system keyring, or else a file that only you can read."}
	if form.Protocol == ProtocolCompatible {
		address.Required, address.Placeholder, address.Help = true, "http://localhost:11434", "With or without /v1."
		key.Placeholder = "A local server seldom needs one"
	}
	switch {
	case stored.KeyAddress != "":
		key.Placeholder, key.Help = "Enter it again", "The stored key was entered for "+stored.KeyAddress+", so it is not sent here."
	case stored.HasSecret:
		key.Placeholder, key.Help = "Empty keeps the stored key", "The stored key is never sent to another server: enter it again if you change the address."
	}
	d := &Dialog{
		Kind: DialogForm, Title: form.Name,
		Fields:  []Field{{Name: "name", Label: "Name", Value: form.Name, Required: true}, address, key},
		Buttons: []Button{{ID: "save", Label: "Save"}, {ID: "list", Label: "List models"}},
	}
	if stored.HasSecret {
		d.Fields = append(d.Fields, Field{Name: "clearKey", Label: "Remove the stored key", Type: FieldToggle})
	}
	if stored.ID != "" {
		d.Buttons = append(d.Buttons, Button{ID: "remove", Label: "Remove…", Danger: true})
	}
	d.Fields = append(d.Fields, Field{Name: "model", Label: "Model", Value: form.Model, Placeholder: "Type its id, or Enter lists the server’s"})
	return d
}

func removeProviderPage(w *Window, p Provider) *page {
	return &page{
		draw: fixed(Dialog{
			Kind: DialogConfirm, Title: "Remove " + p.Name + "?", Text: "Its key is removed with it. Its tasks stay.",
			Buttons: []Button{{ID: "remove", Label: "Remove", Key: "y", Danger: true}},
		}),
		answer: func(DialogAnswer) reply {
			w.RemoveProvider(p.ID)
			return reply{}
		},
	}
}
