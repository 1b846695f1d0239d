package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A Target is all that a request to a model needs. It holds a key: never log or send it.
type Target struct {
	ProviderID, Name   string
	Protocol, APIStyle string
	// BaseURL is as the user typed it, or "" for the vendor's own.
	BaseURL string
	Key     string
	Model   string
	// ContextWindow and MaxTokens are 0 if they are not known.
	ContextWindow, MaxTokens int
	Temperature              float64
	SupportsReasoning        *bool
}

// Resolve decides where a prompt that came through peer goes. provider is an id or a name.
// If it is empty, it is the default one, or else the first that is usable; an empty model
// is the default one, or else the provider's first.
//
// The error is NO_PROVIDER if there is no such provider. If no model is known, the
// target has none, and the caller may ask the server for one.
func (s *Service) Resolve(peer *rpc.Peer, provider, model string) (Target, error) {
	entries, err := s.entries(peer)
	if err != nil {
		return Target{}, err
	}
	settings := s.settings()
	e, err := choose(entries, clean(provider), clean(model), settings.DefaultProviderID)
	if err != nil {
		return Target{}, err
	}
	target, err := s.target(e)
	if err != nil {
		return Target{}, err
	}
	cached, err := s.models(e)
	if err != nil {
		return Target{}, err
	}
	target.Model = clean(model)
	if settings.DefaultProviderID == "" || e == named(entries, settings.DefaultProviderID) {
		target.Model = cmp.Or(target.Model, settings.DefaultModelID)
	}
	if target.Model = cmp.Or(target.Model, string(e.DefaultModelID)); target.Model == "" && len(cached) > 0 {
		target.Model = cached[0].ModelID
	}
	target.setLimits(e.Models, cached)
	return target, nil
}

func named(entries []entry, provider string) *entry {
	return cmp.Or(
		find(entries, func(e entry) bool { return e.ID == provider }),
		find(entries, func(e entry) bool { return e.Enabled && strings.EqualFold(e.Name, provider) }),
		find(entries, func(e entry) bool { return strings.EqualFold(e.Name, provider) }),
	)
}

func choose(entries []entry, provider, model, preferred string) (*entry, error) {
	if provider != "" {
		e := named(entries, provider)
		switch {
		case e == nil:
			return nil, contract.CodeNoProvider.Errorf("the provider %.80q is not set up: add it, set its variables, or pick another model", provider)
		case !e.Enabled:
			return nil, contract.CodeNoProvider.Errorf("the provider %s is disabled: enable it, or pick another model", e.Name)
		}
		return e, nil
	}
	if e := named(entries, preferred); e != nil && e.Enabled {
		return e, nil
	}
	usable := func(e entry) bool { return e.Enabled && (e.HasSecret || e.baseURL != "") }
	offers := func(e entry) bool {
		return usable(e) && slices.ContainsFunc(e.Models, func(b contract.Binding) bool { return b.ID == model })
	}
	if e := cmp.Or(find(entries, offers), find(entries, usable)); e != nil {
		return e, nil
	}
	return nil, contract.CodeNoProvider.Errorf(
		"no model provider is set up: add one, or set OPENAI_API_KEY, OPENAI_BASE_URL, ANTHROPIC_API_KEY, GEMINI_API_KEY or OLLAMA_HOST")
}

func (s *Service) target(e *entry) (Target, error) {
	key, err := e.key, error(nil)
	if e.SecretBackend != "" && e.KeyAddress == "" {
		key, err = s.secrets.Get(keyRef(e.ID))
	}
	return e.with(key), err
}

func (e *entry) with(key string) Target {
	return Target{
		ProviderID: e.ID, Name: e.Name, Protocol: e.Protocol, APIStyle: string(e.APIStyle), BaseURL: e.baseURL, Key: clean(key),
		ContextWindow: e.ContextWindow, MaxTokens: e.MaxOutputTokens, Temperature: e.Temperature, SupportsReasoning: e.SupportsReasoning,
	}
}

// setLimits prefers what the user set for the model, then for the provider, then what the
// server listed. A binding's default limits are only a guess, and count as unknown.
func (t *Target) setLimits(bindings []contract.Binding, cached []contract.Model) {
	var binding contract.Binding
	if i := slices.IndexFunc(bindings, func(b contract.Binding) bool { return b.ID == t.Model }); i >= 0 {
		binding = bindings[i]
	}
	if i := slices.IndexFunc(cached, func(m contract.Model) bool { return m.ModelID == t.Model }); i >= 0 {
		t.ContextWindow = cmp.Or(t.ContextWindow, cached[i].ContextWindow)
	}
	prefer := func(bound, guess, other int) int {
		if bound == guess {
			return other
		}
		return cmp.Or(bound, other)
	}
	t.ContextWindow = prefer(binding.ContextWindow, defaultContextWindow, t.ContextWindow)
	t.MaxTokens = prefer(binding.MaxTokens, defaultMaxTokens, t.MaxTokens)
}

// Endpoint returns the server that params describe, with no model. With the id of a
// provider, absent fields are that provider's, but its key goes to its own server only.
func (s *Service) Endpoint(peer *rpc.Peer, params contract.ProviderParams) (Target, error) {
	old := &entry{Provider: blank()}
	if params.ID != "" {
		var err error
		if old, err = s.mustFind(rpc.WithPeer(context.Background(), peer), params.ID); err != nil {
			return Target{}, err
		}
	}
	e := *old
	apply(&e.Provider, params)
	if strings.TrimRight(string(e.BaseURL), "/") != strings.TrimRight(string(old.BaseURL), "/") {
		e.baseURL = string(e.BaseURL)
	}
	switch key := clean(params.SecretValue); {
	case key != "" || params.ClearSecret:
		return e.with(key), nil
	case old.HasSecret && origin(e.Provider) != origin(old.Provider):
		return Target{}, contract.CodeInvalidParams.Errorf("the key of %s is sent to its own address only: enter a key for the new one, or clear it", old.Name)
	}
	return s.target(&e)
}
