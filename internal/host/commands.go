package host

import (
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// wireCommands serves the registry. Each of the host's own commands is one line here.
func (h *Host) wireCommands() error {
	h.commands.Add(h.settings.Command(h.catalog))
	h.commands.Add(h.settings.TrustCommand())
	h.wireJobs()

	h.capabilities = append(h.capabilities, "commands")
	rpc.Handle(h.table, contract.CommandsList, h.commands.List, rpc.Waits)
	rpc.Handle(h.table, contract.CommandsRun, h.commands.Run, rpc.Waits)
	return nil
}
