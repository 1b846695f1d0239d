package host

import (
	"context"
	"time"

	"github.com/berth/berth/internal/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireApp() error {
	h.capabilities = append(h.capabilities, "events")
	rpc.Handle(h.table, contract.AppHandshake, h.handshake)
	rpc.Handle(h.table, contract.AppHealth, h.health)
	rpc.Handle(h.table, contract.AppGetVersion, h.version)
	rpc.Handle(h.table, contract.EventsSubscribe, h.server.Subscribe, rpc.InOrder)
	return nil
}

func (h *Host) handshake(_ context.Context, p contract.HandshakeParams) (contract.Handshake, error) {
	if p.ProtocolVersion != contract.ProtocolVersion {
		return contract.Handshake{}, contract.CodeProtocolMismatch.Errorf(
			"Berth %s speaks protocol %d only: send that protocolVersion, or use a client made for it",
			h.config.Version, contract.ProtocolVersion)
	}
	return contract.Handshake{
		ProtocolVersion: contract.ProtocolVersion,
		Version:         h.config.Version,
		Capabilities:    h.capabilities,
	}, nil
}

func (h *Host) health(context.Context, contract.None) (contract.Health, error) {
	health := contract.Health{
		OK:              true,
		ProtocolVersion: contract.ProtocolVersion,
		Version:         h.config.Version,
		UptimeMs:        time.Since(h.started).Milliseconds(),
	}
	if h.toolBudget != nil {
		health.ToolBudget = h.toolBudget()
	}
	return health, nil
}

func (h *Host) version(context.Context, contract.None) (contract.Version, error) {
	return contract.Version{Name: "berth", Version: h.config.Version, ProtocolVersion: contract.ProtocolVersion}, nil
}
