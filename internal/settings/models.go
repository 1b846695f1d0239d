package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// modelTable has one record, with no name: what /settings was told about each model, by its
// provider's id. It is apart from the providers because those of the environment are not stored.
const modelTable storage.Table[map[modelName]Model] = "model-settings"

// A Model is what the user has said about a model. A zero field is not set.
type Model struct {
	ContextWindow   Window                   `toml:"context_window" json:"contextWindow,omitempty"`
	MaxOutputTokens int                      `toml:"max_output_tokens" json:"maxOutputTokens,omitempty"`
	APIStyle        string                   `toml:"api_style" oneof:"chat_completions responses" json:"apiStyle,omitempty"`
	ThinkingLevels  []contract.ThinkingLevel `toml:"thinking_levels" oneof:"off minimal low medium high xhigh max" json:"-"`
	Images          *bool                    `toml:"images" json:"-"`
	PDFs            *bool                    `toml:"pdfs" json:"-"`
	// A project's price needs trust, because a false one would hide what a turn costs.
	Price Price `toml:"price" config:"trusted" json:"-"`
}

// A Window is a context window in tokens.
type Window int

// UnmarshalJSON gives config.toml the check that /settings makes.
func (w *Window) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*int)(w)); err != nil {
		return err
	}
	return w.check()
}

// check refuses a number so small that it was meant in thousands.
func (w *Window) check() error {
	if n := *w; 0 < n && n < 1000 {
		return fmt.Errorf("no request fits in %d tokens: for %dk, type %d", n, n, n*1000)
	}
	return nil
}

// A Price is in US dollars for a million tokens. A nil part is not set.
type Price struct {
	Input      *float64 `toml:"input"`
	Output     *float64 `toml:"output"`
	CacheRead  *float64 `toml:"cache_read"`
	CacheWrite *float64 `toml:"cache_write"`
}

// Model returns what the user has said about a model of the provider with that id and name.
func (in InForce) Model(providerID, providerName, model string) Model {
	m, stored := config.Decode[Model](in.modelValues(providerID, providerName, model)), in.storedModels[modelName(providerID+"/"+model)]
	m.ContextWindow = cmp.Or(m.ContextWindow, stored.ContextWindow)
	m.MaxOutputTokens = cmp.Or(m.MaxOutputTokens, stored.MaxOutputTokens)
	m.APIStyle = cmp.Or(m.APIStyle, stored.APIStyle)
	return m
}

// modelValues returns what the files set for a model, with keys from its own table down.
func (in InForce) modelValues(providerID, providerName, model string) (values []config.Value) {
	for _, v := range in.Values {
		if v.Key[0] == "models" && modelName(v.Key[1]).is(providerID, providerName, model) {
			v.Key = v.Key[2:]
			values = append(values, v)
		}
	}
	return values
}

// changeModel changes what is stored about a model.
func (s *Service) changeModel(name modelName, change func(*Model)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := map[modelName]Model{}
	maps.Copy(next, *s.models.Load())
	m := next[name]
	change(&m)
	if next[name] = m; m.ContextWindow == 0 && m.MaxOutputTokens == 0 && m.APIStyle == "" {
		delete(next, name)
	}
	if err := s.store.Update(func(tx *storage.Tx) error { return modelTable.Put(tx, "", next) }); err != nil {
		return err
	}
	s.models.Store(&next)
	events.Publish(s.bus, contract.ProvidersChanged, contract.None{})
	s.refreshDialogs()
	return nil
}
