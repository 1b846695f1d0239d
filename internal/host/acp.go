package host

import "github.com/berth/berth/internal/engine/acp"

// wireOutside sets up the engine of outside agents.
func (h *Host) wireOutside() error {
	h.settings.Declare(acp.Section{})
	e := acp.New(acp.Services{
		Store: h.store, Settings: h.settings, Tools: h.tools, Shell: h.shell,
		Servers: h.mcp.ServersFor, Changed: h.agentsChanged, Version: h.config.Version,
	})
	h.outside = e
	h.onClose(e.Close)
	h.sessions.OnDelete(e.Forget)
	return nil
}
