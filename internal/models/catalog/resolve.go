package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/models/provider"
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
	// Facts are all that is known of the model.
	Facts contract.Model
	// ContextWindow is the window to work within, which a turn may lower. It is 0 if unknown.
	ContextWindow int
	// MaxTokens is the output limit that the user has set, or 0.
	MaxTokens   int
	Temperature float64
	// CutsSilently says that the server drops the start of a long request, with no error.
	CutsSilently bool
}

// Endpoint returns the target's server.
func (t Target) Endpoint() provider.Endpoint {
	return provider.Endpoint{Name: t.Name, Protocol: t.Protocol, Style: t.APIStyle, BaseURL: t.BaseURL, Key: t.Key}
}

// Resolve decides, with no network, where a prompt that came through peer goes. If ref has
// no provider, it is the default one, or else the first that is usable.
//
// The error is NO_PROVIDER if there is no such provider. If no model is chosen and none is
// a sensible default, the target has none: see [Service.Pick].
func (s *Service) Resolve(peer *rpc.Peer, ref contract.ModelRef) (Target, error) {
	m, err := s.lookUp(peer, ref)
	if err != nil {
		return Target{}, err
	}
	target, err := s.target(m.provider)
	target.Model, target.Facts = m.id, m.facts()
	target.ContextWindow, target.MaxTokens = target.Facts.ContextWindow, m.fromUser().MaxOutputTokens
	target.APIStyle, target.CutsSilently = cmp.Or(m.settings.APIStyle, target.APIStyle), m.provider.isOllama()
	return target, err
}

// DescribeModel implements [contract.ProvidersDescribeModel].
func (s *Service) DescribeModel(ctx context.Context, ref contract.ModelRef) (contract.Model, error) {
	m, err := s.lookUp(rpc.PeerOf(ctx), ref)
	if err != nil {
		return contract.Model{}, err
	}
	return m.facts(), nil
}

// lookUp finds the model that ref stands for, and gathers what each source says of it.
func (s *Service) lookUp(peer *rpc.Peer, ref contract.ModelRef) (*model, error) {
	entries, err := s.entries(peer)
	if err != nil {
		return nil, err
	}
	in, wanted, m := s.settings(ref.Group), clean(ref.ProviderID), &model{id: clean(ref.ModelID)}
	preferred := in.Settings.DefaultProviderID
	if in.ModelFromFile {
		wanted = cmp.Or(wanted, preferred)
	}
	if m.provider, err = choose(entries, wanted, m.id, preferred); err != nil {
		return nil, err
	}
	if m.listing, err = s.models(m.provider); err != nil {
		return nil, err
	}
	if preferred == "" || m.provider == named(entries, preferred) {
		m.id = cmp.Or(m.id, in.Settings.DefaultModelID)
	}
	if m.id = cmp.Or(m.id, string(m.provider.DefaultModelID)); m.id == "" {
		m.id = s.defaultModel(m.provider, m.listing)
	}
	if !m.provider.isLocal() || makersModel.MatchString(m.id) { // A local model has no need of the data.
		m.published = s.vendors().describe(m.provider, m.id)
	}
	m.settings = in.Model(m.provider.ID, m.provider.Name, m.id)
	return m, nil
}

// defaultModel returns the model to use when none is chosen: the only one listed, or a
// vendor's own default. Among others, a pick would be a blind one at the user's expense.
func (s *Service) defaultModel(e *entry, listing []contract.Model) string {
	if len(listing) == 1 {
		return listing[0].ModelID
	}
	if len(listing) == 0 && e.isLocal() {
		return ""
	}
	return s.vendors().defaultModel(e, listing)
}

func named(entries []entry, key string) *entry {
	providers := make([]contract.Provider, len(entries))
	for i, e := range entries {
		providers[i] = e.Provider
	}
	p := contract.FindProvider(providers, key)
	return find(entries, func(e entry) bool { return p != nil && e.ID == p.ID })
}

func choose(entries []entry, provider, model, preferred string) (*entry, error) {
	if provider != "" {
		e := named(entries, provider)
		switch {
		case e == nil && uuid.Validate(provider) == nil:
			return nil, contract.CodeNoProvider.Errorf("this task's provider has been removed: choose another model with /model, or with -m")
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
		key, err = s.secrets.GetFor(keyRef(e.ID), origin(e.Provider))
	}
	return e.with(key), err
}

func (e *entry) with(key string) Target {
	return Target{
		ProviderID: e.ID, Name: e.Name, Protocol: e.Protocol, APIStyle: string(e.APIStyle), BaseURL: e.baseURL, Key: clean(key),
		Temperature: e.Temperature,
	}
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
