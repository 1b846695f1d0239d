package catalog

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/pkg/contract"
)

// A vendor is one of catwalk's providers that Berth can speak to.
type vendor struct {
	catwalk.Provider
	protocol string
	// baseURL is empty for the server that is its protocol's own.
	baseURL string
}

// vendors are catwalk's embedded data. Nothing is fetched from catwalk's server.
type vendors []vendor

func loadVendors() (all vendors) {
	for _, p := range embedded.GetAll() {
		v := vendor{Provider: p, protocol: contract.ProtocolCompatible, baseURL: p.APIEndpoint}
		switch {
		case p.ID == catwalk.InferenceProviderOpenAI:
			v.protocol, v.baseURL = contract.ProtocolOpenAI, ""
		case p.ID == catwalk.InferenceProviderGemini:
			v.protocol, v.baseURL = contract.ProtocolGemini, ""
		case p.ID == catwalk.InferenceProviderAnthropic:
			v.protocol, v.baseURL = contract.ProtocolAnthropic, ""
		case p.APIKey == "" || !strings.HasPrefix(p.APIEndpoint, "https://"):
			continue // It takes more than a key, as Bedrock does, or has no one address.
		case p.Type == catwalk.TypeAnthropic:
			v.protocol = contract.ProtocolAnthropic
		}
		all = append(all, v)
	}
	return all
}

// at returns the vendor whose server e is, or nil. Two may share a host, as plans do.
func (all vendors) at(e *entry) (found *vendor) {
	own := origin(e.Provider)
	for i, v := range all {
		if (provider.Endpoint{Protocol: v.protocol, BaseURL: v.baseURL}).Origin() != own {
			continue
		}
		if found == nil || strings.TrimRight(e.baseURL, "/") == v.baseURL {
			found = &all[i]
		}
	}
	return found
}

// makersModel matches the names of the models that the makers below sell.
var makersModel = regexp.MustCompile(`(?i)(^|/)(claude-|gpt-\d|o\d|gemini-|grok-|deepseek-v|kimi-k)`)

// maker reports whether a vendor makes its own models, which gateways serve under the same
// ids, and whether they are closed, and so cost the list price wherever they are served.
func (v *vendor) maker() (makes, closed bool) {
	closed = v.baseURL == "" || v.ID == catwalk.InferenceProviderXAI
	return closed || v.ID == catwalk.InferenceProviderDeepSeek || v.ID == catwalk.InferenceProviderMoonshot, closed
}

// describe returns what e's vendor publishes of a model, or else what the model's maker does.
func (all vendors) describe(e *entry, id string) contract.Model {
	if v := all.at(e); v != nil {
		if m := v.find(id); m != nil {
			return v.describe(m)
		}
	}
	for _, v := range all {
		if makes, closed := v.maker(); makes {
			if m := v.find(id[strings.LastIndex(id, "/")+1:]); m != nil {
				facts := v.describe(m)
				if !closed {
					facts.Price = nil
				}
				return facts
			}
		}
	}
	return contract.Model{}
}

var dateSuffix = regexp.MustCompile(`-(20\d\d-?\d\d-?\d\d|latest)$`)

// canonical is the same for a model's alias and its dated id, with dots or with hyphens.
func canonical(id string) string {
	return strings.ReplaceAll(dateSuffix.ReplaceAllString(strings.ToLower(id), ""), ".", "-")
}

func (v *vendor) find(id string) *catwalk.Model {
	i := slices.IndexFunc(v.Models, func(m catwalk.Model) bool { return m.ID == id })
	if want := canonical(id); i < 0 {
		i = slices.IndexFunc(v.Models, func(m catwalk.Model) bool { return canonical(m.ID) == want })
	}
	if i < 0 {
		return nil
	}
	return &v.Models[i]
}

func (v *vendor) describe(m *catwalk.Model) contract.Model {
	facts := contract.Model{
		DisplayName: m.Name, ContextWindow: int(m.ContextWindow), MaxOutputTokens: int(m.DefaultMaxTokens),
		Images: new(m.SupportsImages), Price: priceOf(m),
	}
	// catwalk is silent on PDFs. The three protocols' own vendors take them wherever they take images.
	if v.baseURL == "" {
		facts.PDFs = facts.Images
	}
	if !m.CanReason {
		facts.ThinkingLevels = []contract.ThinkingLevel{}
	}
	for _, level := range contract.ThinkingLevels() {
		if slices.Contains(m.ReasoningLevels, string(level)) {
			facts.ThinkingLevels = append(facts.ThinkingLevels, level)
		}
	}
	return facts
}

// priceOf returns nil for a model with no price, which a subscription may pay for.
func priceOf(m *catwalk.Model) *contract.Price {
	if m.CostPer1MIn <= 0 && m.CostPer1MOut <= 0 {
		return nil
	}
	price := contract.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: m.CostPer1MIn}
	// Vendors fill in catwalk's two cached prices in either order, and some put the output's
	// there. Reading is the one that is cheaper than input, and writing the one that is dearer.
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 && cached != price.Output {
			price.CacheRead, price.CacheWrite = min(price.CacheRead, cached), max(price.CacheWrite, cached)
		}
	}
	return &price
}

// defaultModel returns the default of e's vendor, or of a maker whose models e serves. It
// must be listed, unless the vendor's own server has not been asked yet.
func (all vendors) defaultModel(e *entry, listing []contract.Model) string {
	var large, small []string
	if v := all.at(e); v != nil && len(listing) == 0 {
		return v.DefaultLargeModelID
	} else if v != nil {
		large = []string{v.DefaultLargeModelID, v.DefaultSmallModelID}
	}
	for _, v := range all {
		if _, closed := v.maker(); closed {
			large, small = append(large, v.DefaultLargeModelID), append(small, v.DefaultSmallModelID)
		}
	}
	for _, id := range slices.Concat(large, small) {
		if i := slices.IndexFunc(listing, func(m contract.Model) bool { return canonical(m.ModelID) == canonical(id) }); i >= 0 {
			return listing[i].ModelID
		}
	}
	return ""
}

// Presets implements [contract.ProvidersPresets]: the usual ones first, then the rest by name.
func (s *Service) Presets(context.Context, contract.None) (contract.PresetList, error) {
	var presets []contract.Preset
	for _, form := range contract.ProviderPresets() {
		presets = append(presets, contract.Preset{Name: form.Name, Protocol: form.Protocol, BaseURL: form.BaseURL})
	}
	usual := len(presets)
	for _, v := range s.vendors() {
		i := slices.IndexFunc(presets, func(f contract.Preset) bool { return f.Protocol == v.protocol && f.BaseURL == v.baseURL })
		if i < 0 {
			i, presets = len(presets), append(presets, contract.Preset{Name: v.Name, Protocol: v.protocol, BaseURL: v.baseURL})
		}
		presets[i].Model = v.DefaultLargeModelID
	}
	slices.SortFunc(presets[usual:], func(a, b contract.Preset) int {
		return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return contract.PresetList{Presets: presets}, nil
}
