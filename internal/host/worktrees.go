package host

import (
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/worktree"
	"github.com/berth/berth/pkg/contract"
)

// wireWorktrees serves worktrees, and the two session methods that must not lose the work in one.
func (h *Host) wireWorktrees() error {
	s := &worktree.Service{DataDir: h.config.DataDir, Sessions: h.sessions, Settings: h.settings.For, Ask: h.permissions.Ask, SetUp: h.setUpOf}
	h.worktrees = s
	h.settings.Declare(worktree.Config{})
	h.projects.Describe = func(p *contract.Project) {
		h.settings.Describe(p)
		p.Defaults.Workplace = s.Default(contract.Group(p.Path))
	}
	h.commands.Add(s.Commands()...)
	h.capabilities = append(h.capabilities, "worktrees")
	rpc.Handle(h.table, contract.SessionDelete, s.Delete)
	rpc.Handle(h.table, contract.SessionUpdate, s.Update)
	rpc.Handle(h.table, contract.WorktreesStatus, s.Status, rpc.Waits)
	rpc.Handle(h.table, contract.WorktreesMerge, s.Merge, rpc.Waits)
	rpc.Handle(h.table, contract.WorktreesDiscard, s.Discard, rpc.Waits)
	rpc.Handle(h.table, contract.WorktreesOrphans, s.Orphans, rpc.Waits)
	return nil
}
