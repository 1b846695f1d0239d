package host

import (
	"github.com/berth/berth/internal/tasks/history"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// wireHistory serves the import of other agents' sessions.
func (h *Host) wireHistory() {
	service := history.New(h.store, h.sessions, h.attachments)
	dialog := history.NewDialog(h.closing, service, h.commands)
	h.onClose(dialog.Close)
	h.commands.Add(dialog.Command())

	h.capabilities = append(h.capabilities, "history")
	rpc.Handle(h.table, contract.HistoryImport, service.Import, rpc.Waits)
	rpc.Handle(h.table, contract.HistoryOffer, service.Offer, rpc.Waits)
}
