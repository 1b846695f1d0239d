package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A modelFlag is the value of -m.
type modelFlag struct{ provider, model string }

func (f *modelFlag) Type() string { return "PROVIDER/MODEL" }

func (f *modelFlag) String() string {
	if f.provider == "" {
		return ""
	}
	return f.provider + "/" + f.model
}

func (f *modelFlag) Set(value string) error {
	c, ok := contract.ParseModel(value)
	if !ok {
		return errors.New("write PROVIDER/MODEL, such as ollama/qwen3")
	}
	f.provider, f.model = c.ProviderID, c.ModelID
	return nil
}

// resolve finds the provider by its id, its name, or the start of its id. Without the flag, it chooses nothing.
func (f *modelFlag) resolve(ctx context.Context, host contract.Caller) (contract.Choices, error) {
	if f.provider == "" {
		return contract.Choices{}, nil
	}
	list, err := contract.ProvidersList.Call(ctx, host, contract.ProviderQuery{IncludeEnvironment: true, IncludeDisabled: new(false)})
	if err != nil {
		return contract.Choices{}, err
	}
	var names, ids, begun []string
	for _, p := range list.Providers {
		if p.ID == f.provider {
			return contract.Choices{ProviderID: p.ID, ModelID: f.model}, nil
		}
		if strings.EqualFold(p.Name, f.provider) || strings.EqualFold(p.ID, f.provider) {
			ids = append(ids, p.ID)
		}
		if p.FromEnvironment {
			p.Name = p.ID
		} else if strings.HasPrefix(p.ID, f.provider) {
			begun = append(begun, p.ID)
		}
		names = append(names, p.Name)
	}
	if len(ids) == 0 {
		ids = begun
	}
	switch {
	case len(ids) == 1:
		return contract.Choices{ProviderID: ids[0], ModelID: f.model}, nil
	case len(ids) > 1:
		err = fmt.Errorf("several providers are named %q: use one of their ids, %s", f.provider, strings.Join(ids, ", "))
	case len(names) > 0:
		err = fmt.Errorf("there is no provider %q; these are set up: %s", f.provider, strings.Join(names, ", "))
	default:
		err = fmt.Errorf("there is no provider %q, nor any other: add one in berth, or set OPENAI_API_KEY, "+
			"OPENAI_BASE_URL, ANTHROPIC_API_KEY, GEMINI_API_KEY or OLLAMA_HOST", f.provider)
	}
	return contract.Choices{}, err
}
