package host

import (
	"context"

	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/tasks/usage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireUsage() error {
	h.sessions.Price = h.priceOf
	service := usage.Service{Store: h.store, Sessions: h.sessions}
	h.commands.Add(service.Command())
	h.capabilities = append(h.capabilities, "usage")
	rpc.Handle(h.table, contract.UsageReport, service.Report, rpc.Waits)
	return nil
}

// priceOf is a [sessions.Pricer]. A model whose provider is gone has only its own id, and no price.
func (h *Host) priceOf(ctx context.Context, ref contract.ModelRef) (name string, price *contract.Price) {
	facts, err := h.catalog.DescribeModel(ctx, ref)
	providers, _ := settings.Providers(ctx, h.catalog) // with none, it is taken to be gone
	for _, p := range providers {
		if err == nil && p.ID == facts.ProviderID {
			return p.Name + "/" + ref.ModelID, facts.Price
		}
	}
	return ref.ModelID, nil
}

func (h *Host) spendingLimit(project contract.Group) float64 {
	if limit := h.settings.For(project).Settings.SpendingLimit; limit != nil {
		return max(*limit, 0)
	}
	return 0
}
