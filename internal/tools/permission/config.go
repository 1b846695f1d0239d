package permission

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/pkg/contract"
)

// Config is what the settings say about approvals in one project.
type Config struct {
	// DefaultMode is the permission mode of a task that has chosen none.
	DefaultMode contract.PermissionMode
	Rules       []contract.Rule
	// Unread is the mistake that keeps a file's deny rules from being known, if there is one.
	Unread error
}

// Section is this package's part of config.toml.
type Section struct {
	Allow []ruleText `toml:"allow" config:"add,trusted"`
	Deny  []ruleText `toml:"deny" config:"add"`
}

type ruleText string

func (t *ruleText) UnmarshalText(text []byte) error {
	*t = ruleText(text)
	return CheckRule(string(text))
}

var setsDeny = regexp.MustCompile(`(?m)^\s*"?deny"?\s*=`)

// ConfigOf picks out what concerns approvals.
func ConfigOf(in settings.InForce) Config {
	c := Config{DefaultMode: in.Settings.DefaultPermissionMode}
	var denying []string
	for _, value := range in.Values {
		texts, _ := value.Value.([]ruleText)
		deny := value.Key.String() == "deny"
		if deny {
			denying = append(denying, value.File)
		}
		for _, text := range texts {
			c.Rules = append(c.Rules, contract.Rule{Pattern: string(text), Deny: deny, Source: fmt.Sprintf("%s:%d", value.File, value.Line)})
		}
	}
	for _, problem := range in.Problems() {
		if text, err := config.ReadText(problem.File); (err != nil || setsDeny.Match(text)) && !slices.Contains(denying, problem.File) {
			c.Unread = errors.New(problem.String())
		}
	}
	return c
}
