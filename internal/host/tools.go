package host

import (
	"context"

	"github.com/berth/berth/internal/tasks/plans"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/builtin"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/internal/tools/v9"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireTools() (err error) {
	h.wirePermissions()
	h.review = &review.Service{Store: h.store, Sessions: h.sessions}
	h.builtin = &builtin.Source{Review: h.review, Shell: h.shell, DeniedReads: h.permissions.DeniedReads}
	h.tools = &tools.Runner{
		Sessions: h.sessions, Approver: h.permissions, Attachments: h.attachments, DataDir: h.config.DataDir,
		Sources: []tools.Source{h.builtin, builtin.AskUser(h.permissions)},
	}
	h.v9 = &v9.Service{Runner: h.tools, Permissions: h.permissions, Review: h.review, Shell: h.shell}
	if h.plans, err = plans.Open(h.store, h.bus, h.sessions); err != nil {
		return err
	}
	h.onClose(func() error { h.plans.Close(); return nil })
	h.sessions.BlockWhile(h.plans.Busy)
	h.sessions.OnDelete(h.forgetTools)
	h.sessions.OnStop(h.tools.StopOutside)
	h.sessions.OnModesChosen(h.permissions.ClearGrants)
	h.capabilities = append(h.capabilities, "tools", "permissions", "plans", "review", "commandRules", "fileCompletion")

	rpc.Handle(h.table, contract.ToolsList, infallible(v9.List))
	rpc.Handle(h.table, contract.ToolsExecute, h.executeTool, rpc.Waits)
	rpc.Handle(h.table, contract.ToolsAbort, infallible(h.v9.Abort))
	rpc.Handle(h.table, contract.ReviewRollback, uncancelled(h.review.Rollback))
	rpc.Handle(h.table, contract.FilesComplete, h.withResourceNames((&files.Completer{Private: h.config.DataDir}).Complete))
	rpc.Handle(h.table, contract.PermissionsEvaluate, h.v9.Evaluate)
	h.handlePlans()
	return nil
}

// shell returns the shell that commands run in, or nil if there is none.
func (h *Host) shell() *contract.Shell {
	return shell.List(h.settings.Get().DefaultCommandShell).Effective
}

func (h *Host) executeTool(ctx context.Context, p contract.ExecuteParams) (contract.ToolResult, error) {
	peer := rpc.PeerOf(ctx)
	return h.v9.Execute(ctx, p, peer.Env, func(output contract.ToolOutput) { rpc.Notify(peer, contract.ToolsOutput, output) })
}

func (h *Host) forgetTools(sessionID string) {
	h.tools.StopSession(sessionID)
	h.permissions.ClearGrants(sessionID)
	h.plans.Forget(sessionID)
	if err := h.review.Forget(sessionID); err != nil {
		h.log.Warn("could not remove a deleted task's snapshots", "error", err)
	}
}

func (h *Host) handlePlans() {
	rpc.Handle(h.table, contract.PlansEnter, uncancelled(h.plans.Enter))
	rpc.Handle(h.table, contract.PlansSubmit, uncancelled(h.plans.Submit))
	rpc.Handle(h.table, contract.PlansPending, uncancelled(h.plans.Pending))
	rpc.Handle(h.table, contract.PlansQueuedExecutions, uncancelled(h.plans.QueuedExecutions))
	rpc.Handle(h.table, contract.PlansClaimExecution, uncancelled(h.plans.ClaimExecution))
	rpc.Handle(h.table, contract.PlansFinishExecution, uncancelled(h.plans.FinishExecution))
}

// uncancelled makes a handler of a function that always runs to its end.
func uncancelled[P, R any](fn func(P) (R, error)) func(context.Context, P) (R, error) {
	return func(_ context.Context, p P) (R, error) { return fn(p) }
}

// infallible makes a handler of a function that cannot fail.
func infallible[P, R any](fn func(P) R) func(context.Context, P) (R, error) {
	return func(_ context.Context, p P) (R, error) { return fn(p), nil }
}
