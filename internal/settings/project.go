package settings

import "github.com/berth/berth/internal/settings/config"

// ProjectValues returns all that the project's file sets, and whether what needs trust has it.
// It is for showing what waits. Values has only what is in force.
func (in InForce) ProjectValues() (values []config.Value, trusted bool) {
	return in.project.Values, in.request.Trusted
}

// UserValues returns all that the user's file sets, also where the project's replaces it.
func (in InForce) UserValues() []config.Value { return in.user.Values }
