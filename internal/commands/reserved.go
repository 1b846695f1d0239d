package commands

import (
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// Reserves reports whether a name is that of a command of every window or of the host, which no source can replace.
func (r *Registry) Reserves(name string) bool {
	return slices.ContainsFunc(r.own, func(c Command) bool { return strings.EqualFold(c.Name, name) }) ||
		slices.ContainsFunc(contract.Commands(), func(c contract.Command) bool { return strings.EqualFold(c.Name, name) })
}
