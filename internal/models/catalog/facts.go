package catalog

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/pkg/contract"
)

// A model is one model of one provider, with the sources of what is known of it.
type model struct {
	provider *entry
	id       string

	published contract.Model   // catwalk's data
	listing   []contract.Model // the server's list
	settings  settings.Model
}

// facts takes each fact from the user, or else from the server, or else from catwalk.
func (m *model) facts() contract.Model {
	facts := contract.Model{ProviderID: m.provider.ID, ModelID: m.id, DisplayName: m.id}
	for _, source := range []contract.Model{m.published, findModel(m.listing, m.id), m.fromUser()} {
		facts.DisplayName = cmp.Or(source.DisplayName, facts.DisplayName)
		facts.ContextWindow = cmp.Or(source.ContextWindow, facts.ContextWindow)
		facts.MaxOutputTokens = cmp.Or(source.MaxOutputTokens, facts.MaxOutputTokens)
		facts.Images, facts.PDFs = cmp.Or(source.Images, facts.Images), cmp.Or(source.PDFs, facts.PDFs)
		facts.Price = cmp.Or(source.Price, facts.Price)
		if source.ThinkingLevels != nil {
			facts.ThinkingLevels = source.ThinkingLevels
		}
	}
	facts.Price = withUsersPrice(facts.Price, m.settings.Price)
	return facts
}

// fromUser returns what the user has set: in the settings, or else on the provider's binding
// of the model, or else on the provider.
func (m *model) fromUser() contract.Model {
	p, binding := m.provider, contract.Binding{}
	if i := slices.IndexFunc(p.Models, func(b contract.Binding) bool { return b.ID == m.id }); i >= 0 {
		binding = p.Models[i]
	}
	// A binding always has limits. The default ones are only a guess.
	unless := func(guess, limit int) int {
		if limit == guess {
			return 0
		}
		return limit
	}
	user := contract.Model{
		ContextWindow:   cmp.Or(int(m.settings.ContextWindow), unless(defaultContextWindow, binding.ContextWindow), p.ContextWindow),
		MaxOutputTokens: cmp.Or(m.settings.MaxOutputTokens, unless(defaultMaxTokens, binding.MaxTokens), p.MaxOutputTokens),
		Images:          m.settings.Images,
		PDFs:            m.settings.PDFs,
	}
	switch {
	case m.settings.ThinkingLevels != nil:
		user.ThinkingLevels = m.settings.ThinkingLevels
	case p.SupportsReasoning != nil && !*p.SupportsReasoning:
		user.ThinkingLevels = []contract.ThinkingLevel{}
	case len(binding.ThinkingLevels) > 0:
		user.ThinkingLevels = binding.ThinkingLevels
	case len(p.SupportedThinkingLevels) > 0:
		user.ThinkingLevels = p.SupportedThinkingLevels
	case p.SupportsReasoning != nil && len(m.published.ThinkingLevels) == 0:
		user.ThinkingLevels = contract.ThinkingLevels()
	}
	return user
}

// withUsersPrice lays the parts that the user has set over a price. With none to lay them
// over, the price is known once input and output are set, and cached tokens cost as input.
func withUsersPrice(known *contract.Price, user settings.Price) *contract.Price {
	if known == nil && (user.Input == nil || user.Output == nil) {
		return nil
	}
	if known == nil {
		known = &contract.Price{CacheRead: *user.Input, CacheWrite: *user.Input}
	}
	price := *known
	set(&price.Input, user.Input)
	set(&price.Output, user.Output)
	set(&price.CacheRead, user.CacheRead)
	set(&price.CacheWrite, user.CacheWrite)
	return &price
}
