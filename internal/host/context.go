package host

import (
	"github.com/berth/berth/internal/setup/inventory"
)

// inventory returns what /context and berth doctor ask. Each feature that loads something is one line here.
func (h *Host) inventory() []inventory.Source {
	return []inventory.Source{
		h.mcp.Inventory,
	}
}
