package host

import (
	"context"

	"github.com/berth/berth/internal/tasks/usage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireUsage() error {
	h.sessions.Price = func(ctx context.Context, ref contract.ModelRef) (string, *contract.Price) {
		target, _ := h.catalog.Resolve(rpc.PeerOf(ctx), ref) // its key is not needed
		if target.Name == "" {
			return ref.ModelID, nil // the provider is gone
		}
		return target.Name + "/" + target.Model, target.Facts.Price
	}
	service := usage.Service{Store: h.store, Sessions: h.sessions}
	h.commands.Add(service.Command())
	h.capabilities = append(h.capabilities, "usage")
	rpc.Handle(h.table, contract.UsageReport, service.Report, rpc.Waits)
	return nil
}

func (h *Host) spendingLimit(project contract.Group) float64 {
	if limit := h.settings.For(project).Settings.SpendingLimit; limit != nil {
		return max(*limit, 0)
	}
	return 0
}
