package ui

import (
	"cmp"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// pickProvider starts the questions that add or change a provider. Esc goes back one.
func (m *Model) pickProvider() {
	var choices []choice
	for _, p := range m.frame.Providers {
		detail := cmp.Or(string(p.BaseURL), p.Protocol)
		if p.FromEnvironment {
			choices = append(choices, choice{label: p.Name, detail: "from the environment", do: func() {
				m.flash = p.Name + " is set by environment variables: change those, and start Berth again."
			}})
			continue
		}
		choices = append(choices, choice{label: p.Name, detail: detail, do: func() {
			m.menu(p.Name, []choice{
				{key: "e", label: "Change", do: func() { m.askName(p.Form()) }},
				{key: "d", label: "Remove, with its key", do: func() { m.confirmRemoval(p) }},
			})
			m.dialog.cancel = m.command("providers")
		}})
	}
	for _, form := range contract.ProviderPresets() {
		choices = append(choices, choice{label: "Add " + form.Name, detail: form.BaseURL, do: func() { m.askName(form) }})
	}
	m.pick("Providers", "Choose where your models run", func(typed string) []choice { return matching(choices, typed) })
}

func (m *Model) confirmRemoval(p contract.Provider) {
	m.menu("Remove "+excerpt(p.Name)+"?", []choice{
		{key: "n", label: "Keep it", do: m.command("providers")},
		{key: "y", label: "Remove it", do: func() { m.win.RemoveProvider(p.ID) }},
	})
	m.explain(m.dialog, "Its key is removed with it. Its tasks stay.", m.command("providers"))
}

// explain gives a dialog a line of help, and a step to go back to.
func (m *Model) explain(d *dialog, text string, back func()) {
	d.body = func(width int) []paint.Line { return m.theme.Muted.Wrap(text, width) }
	d.cancel = back
}

// askName asks for a name, unless the preset has a good one.
func (m *Model) askName(form contract.ProviderForm) {
	if form.ID == "" && (form.Protocol != contract.ProtocolCompatible || form.BaseURL != "") {
		m.askAddress(form)
		return
	}
	d := m.ask(form.Name+": name", form.Name, "", func(name string) {
		form.Name = cmp.Or(strings.TrimSpace(name), form.Name)
		m.askAddress(form)
	})
	m.explain(d, "What to call it in the list of models.", m.command("providers"))
}

func (m *Model) askAddress(form contract.ProviderForm) {
	needed := form.Protocol == contract.ProtocolCompatible
	d := m.ask(form.Name+": address", either(needed, "Type one, such as http://localhost:8080", "Enter for the usual one"), form.BaseURL, func(address string) {
		if form.BaseURL = strings.TrimSpace(address); needed && form.BaseURL == "" {
			m.askAddress(form)
		} else {
			m.askKey(form)
		}
	})
	m.explain(d, either(needed, "The server's address, with or without /v1.", "Only a proxy or a server of your own needs an address."), m.command("providers"))
}

func (m *Model) askKey(form contract.ProviderForm) {
	d := m.ask(form.Name+": API key", either(form.ID == "", "Paste it, or Enter for none", "Enter keeps the stored one"), form.Key, func(key string) {
		form.Key = key
		m.askModel(form)
	})
	d.field.Secret = true
	m.explain(d, "It goes into the system keyring, or else a file that only you can read. A local server seldom needs one.", func() { m.askAddress(form) })
}

// askModel lists the server's models while the user may already type one, and then saves.
func (m *Model) askModel(form contract.ProviderForm) {
	var d *dialog
	var models []choice
	status, failed, saving := "Asking the server for its models…", false, false
	save := func(model string) {
		m.dialog = d
		if saving {
			return
		}
		filled := form
		filled.Model, status, failed, saving = model, "Saving…", false, true
		m.background(func() func() {
			err := m.win.SaveProvider(m.ctx, filled)
			return func() {
				saving = false
				if err != nil {
					status, failed = "Not saved: "+err.Error(), true
					m.flash = either(m.dialog == d, "", status)
				} else if m.dialog == d {
					m.dialog = nil
				}
			}
		})
	}
	d = m.pick(form.Name+": model", "Filter, or type a model's id", func(typed string) []choice { return orTyped(models, typed, save) })
	d.cancel = func() { m.askKey(form) }
	d.body = func(width int) []paint.Line { return either(failed, m.theme.Bad, m.theme.Muted).Wrap(status, width) }

	m.background(func() func() {
		ids, err := m.bench.ListModels(m.ctx, form)
		return func() {
			if status, failed = "Choose the model to start with.", err != nil; failed {
				status = "No models were listed: " + err.Error() + "\nEsc goes back, or you can type a model's id."
			}
			for _, id := range ids {
				models = append(models, choice{label: id, current: id == form.Model, do: func() { save(id) }})
			}
		}
	})
}
