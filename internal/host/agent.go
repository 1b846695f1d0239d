package host

import (
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/engine/agent"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireAgent() error {
	h.agent = &agent.Agent{Models: new(provider.Client), Catalog: h.catalog, Tools: h.tools, Setup: h.library, Command: h.builtin.Bash, Shell: h.shell, Settings: h.settings.For}
	s, err := engine.New(engine.Services{
		Engine:        h.agent,
		Outside:       h.outside,
		DefaultAgent:  h.defaultAgent,
		CommandTool:   contract.ToolBash,
		RunCommand:    h.agent.RunCommand,
		Store:         h.store,
		Sessions:      h.sessions,
		Attachments:   h.attachments,
		Resources:     h.mcp.Attach,
		Plans:         h.plans,
		Review:        h.review,
		Checkpoints:   h.wireChanges(),
		Prepare:       h.worktrees.Prepare,
		SpendingLimit: h.spendingLimit,
		Ask:           h.permissions.Ask,
		Log:           h.log.Named("engine"),
	})
	if err != nil {
		return err
	}
	h.onClose(s.Close)
	rpc.Handle(h.table, contract.AgentPrompt, s.Prompt)
	rpc.Handle(h.table, contract.AgentShell, s.Shell)
	rpc.Handle(h.table, contract.AgentAbort, s.Abort)
	rpc.Handle(h.table, contract.AgentRetry, s.Retry)
	rpc.Handle(h.table, contract.AgentResend, s.Resend)
	rpc.Handle(h.table, contract.AgentShowRevision, s.ShowRevision)
	rpc.Handle(h.table, contract.AgentCompact, s.Compact)
	rpc.Handle(h.table, contract.AgentRewind, s.Rewind)
	rpc.Handle(h.table, contract.PlansResolve, s.ResolvePlan)
	rpc.Handle(h.table, contract.PlansAbort, s.AbortPlan)
	rpc.Handle(h.table, contract.QueueUpdate, s.UpdateQueued)
	rpc.Handle(h.table, contract.QueueRemove, s.RemoveQueued)
	rpc.Handle(h.table, contract.QueueResume, s.ResumeQueue)
	h.capabilities = append(h.capabilities,
		"agent.prompt", "agent.shell", "agent.abort", "agent.retry", "agent.resend", "agent.showRevision",
		"agent.compact", "agent.rewind", "queue", "steering", "providers.discoverModels")
	return nil
}
