package host

import (
	"context"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/setup"
	"github.com/berth/berth/internal/setup/inventory"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// wireLibrary adds the user's skills and commands to the sources of tools and commands. It reads no file.
func (h *Host) wireLibrary() error {
	h.library = &setup.Library{Dir: h.settings.Dir(), Reserved: h.commands.Reserves, DeniedReads: h.permissions.DeniedReads}
	h.tools.Sources = append(h.tools.Sources, h.library)
	h.commands.AddSource(func(ctx context.Context, scope contract.CommandScope) ([]commands.Command, error) {
		task, err := h.taskIn(ctx, scope)
		return h.library.Commands(task), err
	})
	h.commands.Add(h.builtinOnly(inventory.Command(h.getContext)))
	rpc.Handle(h.table, contract.ContextGet, h.getContext, rpc.Waits)
	h.capabilities = append(h.capabilities, "context")
	return nil
}

// taskIn returns the task of a scope as the caller's turn would see it. On a project's home it has no id.
func (h *Host) taskIn(ctx context.Context, scope contract.CommandScope) (task tools.Task, err error) {
	if scope.SessionID != "" {
		task, err = h.tools.Task(scope.SessionID)
	} else if task.Session.Group, err = h.projects.Find(scope.ProjectPath); err == nil {
		task.Session.Mode, task.Scope = contract.ModeAgent, files.Scope{Project: task.Session.WorkingFolder(), Private: h.config.DataDir}
	}
	task.Env = rpc.PeerOf(ctx).Env
	return task, err
}

// setUpOf returns the places in a project's repository that the library reads.
func (h *Host) setUpOf(ctx context.Context, project contract.Group) []string {
	task, err := h.taskIn(ctx, contract.CommandScope{ProjectPath: string(project)})
	if err != nil {
		return nil
	}
	return h.library.Places(task)
}

func (h *Host) getContext(ctx context.Context, scope contract.CommandScope) (report contract.ContextReport, err error) {
	task, err := h.taskIn(ctx, scope)
	if err != nil {
		return report, err
	}
	for _, source := range h.inventory() {
		report.Entries = append(report.Entries, source(ctx, task)...)
	}
	return report, nil
}
