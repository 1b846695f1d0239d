package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireApp() error {
	h.capabilities = append(h.capabilities, "events")
	rpc.Handle(h.table, contract.AppHandshake, h.handshake)
	rpc.Handle(h.table, contract.AppHealth, h.health)
	rpc.Handle(h.table, contract.AppGetVersion, h.version)
	rpc.Handle(h.table, contract.AppGetOnboarding, h.onboarding)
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
	return contract.Health{
		OK:              true,
		ProtocolVersion: contract.ProtocolVersion,
		Version:         h.config.Version,
		UptimeMs:        time.Since(h.started).Milliseconds(),
		ToolBudget:      h.v9.Budget(),
	}, nil
}

func (h *Host) version(context.Context, contract.None) (contract.Version, error) {
	return contract.Version{Name: "berth", Version: h.config.Version, ProtocolVersion: contract.ProtocolVersion}, nil
}

func (h *Host) onboarding(ctx context.Context, none contract.None) (contract.Onboarding, error) {
	providers, err1 := h.catalog.List(ctx, contract.ProviderQuery{})
	workspace, err2 := h.projects.GetWorkspace(ctx, none)
	list, err3 := h.sessions.List(ctx, contract.ListParams{Limit: 1})
	provider, prompt := len(providers.Providers) > 0, len(list.Sessions) > 0
	secret := slices.ContainsFunc(providers.Providers, func(p contract.Provider) bool { return p.HasSecret })
	return contract.Onboarding{
		ShowChecklist: (!provider || !secret || !prompt) && !*h.settings.Get().OnboardingDismissed,
		Steps: []contract.OnboardingStep{
			{ID: "provider", Title: "Add a model provider", Done: provider, Action: "settings.providers"},
			{ID: "secret", Title: "Enter its key", Done: secret, Action: "settings.providers"},
			{ID: "project", Title: "Open a project", Done: workspace.Workspace != nil, Action: "project.open"},
			{ID: "prompt", Title: "Send a first prompt", Done: prompt, Action: "chat.focus"},
			// v9 clients expect this step. Berth has no plugins.* methods, so it is never done.
			{ID: "plugin", Title: "Try a plugin", Action: "plugins.open"},
		},
	}, errors.Join(err1, err2, err3)
}
