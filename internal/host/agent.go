package host

import (
	"github.com/berth/berth/internal/engine/agent"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireAgent() error {
	a, err := agent.New(agent.Services{
		Models:      new(provider.Client),
		Store:       h.store,
		Sessions:    h.sessions,
		Catalog:     h.catalog,
		Attachments: h.attachments,
		Tools:       h.tools,
		Plans:       h.plans,
		Review:      h.review,
		Settings:    h.settings.Get,
		Log:         h.log.Named("agent"),
	})
	if err != nil {
		return err
	}
	h.onClose(a.Close)
	rpc.Handle(h.table, contract.AgentPrompt, a.Prompt)
	rpc.Handle(h.table, contract.AgentShell, a.Shell)
	rpc.Handle(h.table, contract.AgentAbort, a.Abort)
	rpc.Handle(h.table, contract.AgentRetry, a.Retry)
	rpc.Handle(h.table, contract.AgentResend, a.Resend)
	rpc.Handle(h.table, contract.AgentShowRevision, a.ShowRevision)
	rpc.Handle(h.table, contract.AgentCompact, a.Compact)
	rpc.Handle(h.table, contract.AgentRewind, a.Rewind)
	rpc.Handle(h.table, contract.QueueUpdate, a.UpdateQueued)
	rpc.Handle(h.table, contract.QueueRemove, a.RemoveQueued)
	rpc.Handle(h.table, contract.QueueResume, a.ResumeQueue)
	rpc.Handle(h.table, contract.ProvidersDiscoverModels, a.DiscoverModels, rpc.Waits)
	h.capabilities = append(h.capabilities,
		"agent.prompt", "agent.shell", "agent.abort", "agent.retry", "agent.resend", "agent.showRevision",
		"agent.compact", "agent.rewind", "queue", "providers.discoverModels")
	return nil
}
