package settings

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A setting is one value of a T that /settings can change.
type setting[T any] struct {
	key   string // in config.toml
	field contract.Field
	get   func(T) any
	// set takes text that the field's own check has passed.
	set func(*T, string) error
}

type preference = setting[contract.Settings]

// preferences lists the general settings in the order that they are shown.
func preferences(providers []contract.Provider) []preference {
	type settings = contract.Settings
	return []preference{{
		key:   "model",
		field: contract.Field{Section: "New tasks", Label: "Model", Placeholder: "PROVIDER/MODEL"},
		get: func(s settings) any {
			if s.DefaultProviderID == "" {
				return s.DefaultModelID
			}
			return nameOf(providers, s.DefaultProviderID) + "/" + s.DefaultModelID
		},
		set: func(s *settings, text string) error {
			c, err := findModel(text, providers)
			s.DefaultProviderID, s.DefaultModelID = c.ProviderID, c.ModelID
			return err
		},
	}, {
		key:   "mode",
		field: contract.Field{Label: "Mode", Type: contract.FieldChoice, Options: options(contract.Modes()), Required: true},
		get:   func(s settings) any { return s.DefaultMode },
		set:   func(s *settings, text string) error { s.DefaultMode = contract.Mode(text); return nil },
	}, {
		key: "permission_mode",
		field: contract.Field{
			Label: "Permission mode", Type: contract.FieldChoice, Options: options(contract.PermissionModes()), Required: true,
			Help: "For every task that has not chosen its own.",
		},
		get: func(s settings) any { return cmp.Or(s.DefaultPermissionMode, contract.PermissionAsk) },
		set: func(s *settings, text string) error {
			s.DefaultPermissionMode = contract.PermissionMode(text)
			return nil
		},
	}, {
		key:   "agent",
		field: contract.Field{Label: "Agent", Placeholder: contract.BuiltinAgent, Help: "By its name in /agent. An outside agent has models of its own."},
		get:   func(s settings) any { return s.DefaultAgent },
		set:   func(s *settings, text string) error { s.DefaultAgent = text; return nil },
	}, {
		key: "alerts",
		field: contract.Field{
			Section: "Running tasks", Label: "Alerts", Type: contract.FieldToggle,
			Help: "When a task out of sight finishes, fails or waits for you.",
		},
		get: func(s settings) any { return s.AlertsOn() },
		set: func(s *settings, text string) error { s.Alerts = new(text == "true"); return nil },
	}, {
		key: "spending_limit",
		field: contract.Field{
			Label: "Limit for a turn", Placeholder: "none",
			Help: "In US dollars. A turn that has spent this much pauses and asks.",
		},
		get: func(s settings) any { return *cmp.Or(s.SpendingLimit, new(0.0)) },
		set: func(s *settings, text string) error {
			amount := strings.TrimSpace(strings.Trim(text, "$"))
			dollars, err := strconv.ParseFloat(cmp.Or(amount, "0"), 64)
			if err != nil || strings.Trim(amount, "0123456789.") != "" {
				return errors.New("type an amount with a point and no commas, such as 2.50, or leave this empty")
			}
			s.SpendingLimit = &dollars
			return nil
		},
	}, {
		key:   "compaction.enabled",
		field: contract.Field{Section: "Compaction", Label: "Compact automatically", Type: contract.FieldToggle},
		get:   func(s settings) any { return s.ContextCompaction.Enabled },
		set:   func(s *settings, text string) error { s.ContextCompaction.Enabled = text == "true"; return nil },
	}, {
		key:   "compaction.reserve_tokens",
		field: contract.Field{Label: "Tokens kept free", Type: contract.FieldNumber},
		get:   func(s settings) any { return s.ContextCompaction.ReserveTokens },
		set:   func(s *settings, text string) error { return setTokens(&s.ContextCompaction.ReserveTokens, text) },
	}, {
		key:   "compaction.keep_recent_tokens",
		field: contract.Field{Label: "Recent tokens kept whole", Type: contract.FieldNumber},
		get:   func(s settings) any { return s.ContextCompaction.KeepRecentTokens },
		set:   func(s *settings, text string) error { return setTokens(&s.ContextCompaction.KeepRecentTokens, text) },
	}}
}

// limits lists what /settings can change about a model.
func limits() []setting[Model] {
	styles := []contract.Option{{Label: "automatic"}, {Value: "chat_completions"}, {Value: "responses"}}
	return []setting[Model]{{
		key:   "context_window",
		field: contract.Field{Label: "Context window", Type: contract.FieldNumber, Placeholder: "automatic", Help: "In tokens."},
		get:   func(m Model) any { return int(m.ContextWindow) },
		set: func(m *Model, text string) error {
			if err := setTokens((*int)(&m.ContextWindow), text); err != nil {
				return err
			}
			return m.ContextWindow.check()
		},
	}, {
		key:   "max_output_tokens",
		field: contract.Field{Label: "Output limit", Type: contract.FieldNumber, Placeholder: "automatic", Help: "In tokens, for one reply."},
		get:   func(m Model) any { return m.MaxOutputTokens },
		set:   func(m *Model, text string) error { return setTokens(&m.MaxOutputTokens, text) },
	}, {
		key:   "api_style",
		field: contract.Field{Label: "API style", Type: contract.FieldChoice, Options: styles, Help: "For servers that speak OpenAI's API."},
		get:   func(m Model) any { return m.APIStyle },
		set:   func(m *Model, text string) error { m.APIStyle = text; return nil },
	}}
}

func isUnset(value any) bool { return value == 0 || value == 0.0 || value == "" }

func options[T ~string](values []T) (list []contract.Option) {
	for _, value := range values {
		list = append(list, contract.Option{Value: string(value)})
	}
	return list
}

func setTokens(tokens *int, text string) error {
	n, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 31)
	if err != nil {
		return errors.New("type a whole number of tokens, such as 32768, or leave this empty")
	}
	*tokens = int(n)
	return nil
}

// findModel reads PROVIDER/MODEL, and gives the provider by its id. Empty text names none.
func findModel(text string, providers []contract.Provider) (contract.Choices, error) {
	c, ok := contract.ParseModel(text)
	switch p := contract.FindProvider(providers, c.ProviderID); {
	case text == "":
	case !ok:
		return c, errors.New("write PROVIDER/MODEL, such as ollama/qwen3")
	case p == nil:
		return c, errors.New(noProvider(modelName(text), providers))
	default:
		c.ProviderID = p.ID
	}
	return c, nil
}
