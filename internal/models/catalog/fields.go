package catalog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

const (
	authNone = "none"

	// The limits of a binding that gives none, in tokens.
	defaultContextWindow = 128000
	defaultMaxTokens     = 8192

	// maxRecord is how many bytes a provider may take, and its cached models too.
	maxRecord = 4 << 20
)

func blank() contract.Provider {
	return contract.Provider{
		VendorKey: "custom",
		Type:      contract.ProtocolCompatible,
		Protocol:  contract.ProtocolCompatible,
		AuthKind:  "api_key_and_base_url",
		Enabled:   true,
		Models:    []contract.Binding{},
	}
}

// clean removes what pasting, or a file saved on Windows, leaves around a value.
func clean(value string) string {
	return strings.TrimSpace(strings.TrimPrefix(value, "\uFEFF"))
}

// apply sets the fields that params has.
func apply(p *contract.Provider, params contract.ProviderParams) {
	p.Name = cmp.Or(clean(params.Name), p.Name)
	p.VendorKey = cmp.Or(clean(params.VendorKey), p.VendorKey)
	p.Type = cmp.Or(clean(params.Type), p.Type)
	p.Protocol = cmp.Or(clean(params.Protocol), p.Protocol)
	p.AuthKind = cmp.Or(clean(params.AuthKind), p.AuthKind)
	p.SupportsReasoning = cmp.Or(params.SupportsReasoning, p.SupportsReasoning)
	set(&p.Enabled, params.Enabled)
	set(&p.OauthAccountLabel, params.OauthAccountLabel)
	set(&p.ContextWindow, params.ContextWindow)
	set(&p.MaxOutputTokens, params.MaxOutputTokens)
	set(&p.Temperature, params.Temperature)
	setText(&p.BaseURL, params.BaseURL)
	setText(&p.APIStyle, params.APIStyle)
	setText(&p.DefaultModelID, params.DefaultModelID)
	if params.Models != nil {
		p.Models = cleanBindings(params.Models)
	}
	if params.SupportedThinkingLevels != nil {
		p.SupportedThinkingLevels = cleanLevels(params.SupportedThinkingLevels)
	}
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func setText(field *contract.Nullable, value *string) {
	if value != nil {
		*field = contract.Nullable(clean(*value))
	}
}

func check(p contract.Provider) error {
	negative := func(b contract.Binding) bool { return b.ContextWindow < 0 || b.MaxTokens < 0 }
	switch {
	case p.Name == "":
		return contract.CodeInvalidParams.Errorf("a provider needs a name")
	case p.ContextWindow < 0, p.MaxOutputTokens < 0, p.Temperature < 0, slices.ContainsFunc(p.Models, negative):
		return contract.CodeInvalidParams.Errorf("token limits and the temperature must not be negative: 0 means the default")
	}
	return checkSize(p)
}

func checkSize(record any) error {
	text, err := json.Marshal(record)
	if len(text) > maxRecord {
		return contract.CodeTooLarge.Errorf("a provider, or its list of models, may take %d MiB", maxRecord>>20)
	}
	return err
}

func cleanBindings(given []contract.Binding) []contract.Binding {
	bindings := []contract.Binding{}
	for _, b := range given {
		if b.ID = clean(b.ID); b.ID == "" {
			continue
		}
		b.ContextWindow, b.MaxTokens = cmp.Or(b.ContextWindow, defaultContextWindow), cmp.Or(b.MaxTokens, defaultMaxTokens)
		b.ThinkingLevels = cleanLevels(b.ThinkingLevels)
		if len(b.ThinkingLevels) == 0 {
			b.DefaultThinkingLevel = ""
		} else if !slices.Contains(b.ThinkingLevels, contract.ThinkingLevel(b.DefaultThinkingLevel)) {
			b.DefaultThinkingLevel = contract.Nullable(b.ThinkingLevels[0])
		}
		bindings = append(bindings, b)
	}
	return bindings
}

// cleanLevels drops unknown levels and repeats.
func cleanLevels(given []contract.ThinkingLevel) []contract.ThinkingLevel {
	levels, known := []contract.ThinkingLevel{}, contract.ThinkingLevels()
	for _, level := range given {
		if slices.Contains(known, level) && !slices.Contains(levels, level) {
			levels = append(levels, level)
		}
	}
	return levels
}
