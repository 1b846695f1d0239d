package host

import (
	"github.com/berth/berth/internal/setup/inventory"
	"github.com/berth/berth/internal/tools/builtin"
)

// inventory returns what /context and berth doctor ask. Each feature that loads something is one line here.
func (h *Host) inventory() []inventory.Source {
	return []inventory.Source{
		h.agent.Inventory(h.builtin, builtin.AskUser(h.permissions)),
		h.library.Inventory,
		h.mcp.Inventory,
	}
}
