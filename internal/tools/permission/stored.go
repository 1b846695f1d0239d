package permission

import (
	"errors"
	"slices"
	"strings"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools/script"
	"github.com/berth/berth/pkg/contract"
)

// These hold the sorted rules of each project, by its path.
const (
	allowRules storage.Table[[]string] = "command-rules"
	denyRules  storage.Table[[]string] = "deny-rules"
)

func tableOf(deny bool) storage.Table[[]string] {
	if deny {
		return denyRules
	}
	return allowRules
}

// Rules lists the rules in force in a project: those that are stored, and then those of files.
func (s *Service) Rules(project contract.Group) (contract.Rules, error) {
	stored, err := s.storedRules(project)
	list := contract.Rules{Commands: []string{}, Rules: append(stored, s.Config(project).Rules...)}
	for _, rule := range stored {
		if !rule.Deny {
			list.Commands = append(list.Commands, rule.Pattern)
		}
	}
	return list, err
}

func (s *Service) storedRules(project contract.Group) ([]contract.Rule, error) {
	return storage.Read(s.Store, func(tx *storage.Tx) (rules []contract.Rule, err error) {
		for _, deny := range []bool{false, true} {
			patterns, _, err := tableOf(deny).Get(tx, string(project))
			if err != nil {
				return nil, err
			}
			for _, pattern := range patterns {
				rules = append(rules, contract.Rule{Pattern: pattern, Deny: deny})
			}
		}
		return rules, nil
	})
}

// AddRules stores rules for a project, all or none.
func (s *Service) AddRules(project contract.Group, deny bool, patterns ...string) error {
	if project == contract.Temporary {
		return contract.CodeInvalidParams.Errorf("a rule belongs to a project: open one, or put the rule in your config.toml")
	}
	var trimmed []string
	for _, pattern := range patterns {
		if err := CheckRule(pattern); err != nil {
			return err
		}
		trimmed = append(trimmed, strings.TrimSpace(pattern))
	}
	defer s.Reconsider()
	return s.Store.Update(func(tx *storage.Tx) error { return addTo(tx, tableOf(deny), string(project), trimmed) })
}

func addTo(tx *storage.Tx, table storage.Table[[]string], project string, patterns []string) error {
	list, _, err := table.Get(tx, project)
	if err != nil {
		return err
	}
	return table.Put(tx, project, slices.Compact(slices.Sorted(slices.Values(append(list, patterns...)))))
}

// DeleteRule takes a stored rule back, and reports whether there was one. A command may be spelled in any way.
func (s *Service) DeleteRule(project contract.Group, deny bool, pattern string) (bool, error) {
	defer s.Reconsider()
	return storage.Write(s.Store, func(tx *storage.Tx) (bool, error) {
		list, _, err := tableOf(deny).Get(tx, string(project))
		i := slices.Index(list, pattern)
		if i < 0 {
			i = slices.Index(list, commandRule(script.Exact(pattern)))
		}
		if err != nil || i < 0 {
			return false, err
		}
		return true, tableOf(deny).Put(tx, string(project), slices.Delete(list, i, i+1))
	})
}

// MoveRules takes a project's rules along to its new path, beside any that are there.
func MoveRules(tx *storage.Tx, from, to string) error {
	for _, table := range []storage.Table[[]string]{allowRules, denyRules} {
		moved, found, err := table.Get(tx, from)
		if err == nil && found {
			err = errors.Join(table.Delete(tx, from), addTo(tx, table, to, moved))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
