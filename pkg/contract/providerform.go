package contract

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// A ProviderForm is what a user fills in to add or change a provider.
type ProviderForm struct {
	// ID is empty for a new provider.
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	// BaseURL may be empty for the vendor's own address, unless the protocol is compatible.
	BaseURL string `json:"baseUrl"`
	// Key may be empty: a stored key is kept, and a local server needs none.
	Key   string `json:"key,omitempty"`
	Model string `json:"model"`
	// ClearKey removes the stored key.
	ClearKey bool `json:"clearKey,omitempty"`
}

// defaultMaxTokens is the output limit of a binding that gives none.
const defaultMaxTokens = 8192

// ProviderPresets lists the usual forms to start from. [ProvidersPresets] has many more.
func ProviderPresets() []ProviderForm {
	return []ProviderForm{
		{Name: "Anthropic", Protocol: ProtocolAnthropic},
		{Name: "OpenAI", Protocol: ProtocolOpenAI},
		{Name: "Gemini", Protocol: ProtocolGemini},
		{Name: "OpenRouter", Protocol: ProtocolCompatible, BaseURL: "https://openrouter.ai/api/v1"},
		{Name: "Ollama", Protocol: ProtocolCompatible, BaseURL: "http://localhost:11434"},
		{Name: "llama.cpp", Protocol: ProtocolCompatible, BaseURL: "http://localhost:8080"},
		{Name: "LM Studio", Protocol: ProtocolCompatible, BaseURL: "http://localhost:1234"},
		{Name: "OpenAI-compatible", Protocol: ProtocolCompatible},
	}
}

// Form returns the form that changes p.
func (p Provider) Form() ProviderForm {
	return ProviderForm{ID: p.ID, Name: p.Name, Protocol: p.Protocol, BaseURL: string(p.BaseURL), Model: string(p.DefaultModelID)}
}

func (f ProviderForm) params() (ProviderParams, error) {
	params := ProviderParams{
		ID:          f.ID,
		Name:        strings.TrimSpace(f.Name),
		Protocol:    f.Protocol,
		BaseURL:     new(strings.TrimSpace(f.BaseURL)),
		SecretValue: strings.TrimSpace(f.Key),
		ClearSecret: f.ClearKey,
	}
	if *params.BaseURL == "" && f.Protocol == ProtocolCompatible {
		return params, errors.New("give the server's address, such as http://localhost:11434")
	}
	return params, nil
}

// ListModels asks the server of a form, saved or not, for the ids of its models.
func (b *Workbench) ListModels(ctx context.Context, form ProviderForm) ([]string, error) {
	params, err := form.params()
	if err != nil {
		return nil, err
	}
	list, err := ProvidersDiscoverModels.Call(ctx, b.host, params)
	var ids []string
	for _, model := range list.Models {
		ids = append(ids, model.ModelID)
	}
	return ids, err
}

// SaveProvider adds or changes a provider. The frame's note then says where the key is kept.
// Only the very first provider is chosen in the window: saving any other moves neither the
// open task nor the default to it, since that would send a transcript to another server.
func (w *Window) SaveProvider(ctx context.Context, form ProviderForm) error {
	b, model := w.bench, strings.TrimSpace(form.Model)
	params, err := form.params()
	switch {
	case err != nil:
		return err
	case params.Name == "":
		return errors.New("give the provider a name")
	case model == "":
		return errors.New("choose a model, or type its id")
	}
	method := ProvidersCreate
	params.Models = []Binding{{ID: model}}
	if form.ID != "" {
		method, params.Models = ProvidersUpdate, b.bindingsWith(form.ID, model)
	}
	first, err := b.pinDefault(ctx)
	if err != nil {
		return err
	}
	result, err := method.Call(ctx, b.host, params)
	if err != nil {
		return err
	}
	saved := result.Provider
	if saved == nil {
		return errors.New("that provider has been removed: add it again")
	}
	defer b.lock()()
	note := saved.Name + " is saved."
	if first {
		w.pick(Choices{ProviderID: saved.ID, ModelID: model})
	} else if form.ID == "" {
		note += " /model chooses one of its models."
	}
	w.say(&Note{Text: note + keyNote(*saved)})
	if saved.KeyAddress != "" { // a refusal for lack of the key would take the note's place
		return nil
	}
	// The list has the models' limits, and shows whether the address and the key work.
	b.spawn(func() {
		_, err := ask(b, ProvidersDiscoverModels, ProviderParams{ID: saved.ID})
		w.report(saved.Name+" is saved, but did not list its models", err)
	})
	return nil
}

// keyNote returns a sentence, after a space, about a provider's key, if it has one.
func keyNote(p Provider) string {
	switch {
	case p.SecretBackend == "":
		return ""
	case p.KeyAddress != "":
		return " Its key was entered for " + p.KeyAddress + ", so it is not sent to the new address: enter it again in /providers."
	case p.SecretBackend == "keyring":
		return " Its key is in the system keyring."
	}
	return " There is no system keyring, so its key is in a file that only you can read."
}

// pinDefault stores the default provider if it is only the first of the list, whose place a
// saved provider could take. It reports whether there is no provider at all.
func (b *Workbench) pinDefault(ctx context.Context) (none bool, err error) {
	list, err := ProvidersList.Call(ctx, b.host, ProviderQuery{IncludeDisabled: new(false), IncludeEnvironment: true})
	if err != nil || len(list.Providers) == 0 {
		return err == nil, err
	}
	settings, err := SettingsGet.Call(ctx, b.host, None{})
	isDefault := func(p Provider) bool { return p.ID == settings.DefaultProviderID }
	if first := list.Providers[0]; err == nil && first.FromEnvironment && !slices.ContainsFunc(list.Providers, isDefault) {
		_, err = SettingsSet.Call(ctx, b.host, Settings{DefaultProviderID: first.ID, DefaultModelID: string(first.DefaultModelID)})
	}
	return false, err
}

// bindingsWith returns a provider's models with one of them, new or not, first. Of the others
// it keeps those that have limits of their own: the rest were only chosen once.
func (b *Workbench) bindingsWith(providerID, model string) []Binding {
	defer b.lock()()
	bindings := []Binding{{ID: model}}
	for _, binding := range cmp.Or(b.provider(providerID), &Provider{}).Models {
		if binding.ID == model {
			bindings[0] = binding
		} else if binding.ContextWindow != defaultContextWindow || binding.MaxTokens != defaultMaxTokens || len(binding.ThinkingLevels) > 0 {
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

// RemoveProvider removes a provider and its key.
func (w *Window) RemoveProvider(id string) {
	inform(w, "The provider was not removed", ProvidersDelete, ByID{id})
}
