package host

import (
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/changes"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// wireChanges serves /changes, and returns the checkpoints for the scheduler to take.
func (h *Host) wireChanges() *checkpoint.Service {
	log := h.log.Named("changes")
	checkpoints := checkpoint.New(h.store, log)
	s := &changes.Service{Store: h.store, Sessions: h.sessions, Checkpoints: checkpoints, Review: h.review, Commands: h.commands, Log: log}
	s.Follow()
	h.worktrees.Changed, h.worktrees.Discarded = checkpoints.Changed, checkpoints.Forget
	h.commands.Add(s.Command())
	h.capabilities = append(h.capabilities, "changes")
	rpc.Handle(h.table, contract.ChangesPatch, s.Patch, rpc.Waits)
	return checkpoints
}
