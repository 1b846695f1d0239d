package host

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/tools/jobs"
	"github.com/berth/berth/pkg/contract"
)

// wireJobs shows each task's jobs in its activity, ends them with it and with the host, and adds /jobs.
func (h *Host) wireJobs() {
	service := &h.builtin.Jobs
	service.Changed = func(sessionID string, running []contract.Job) {
		h.sessions.UpdateActivity(sessionID, func(a *contract.Activity) { a.Jobs = running })
		h.commands.DialogChanged(jobs.CommandName, sessionID)
	}
	h.sessions.OnDelete(service.Forget)
	h.onClose(service.Close)
	h.commands.Add(service.Command())
	h.capabilities = append(h.capabilities, "jobs")
}

// A Job is a background command that would end with this process.
type Job struct {
	contract.Job
	// Task is the title of its task.
	Task string
}

// Jobs lists the running jobs of every task, oldest first.
func (h *Host) Jobs() (all []Job) {
	for sessionID, running := range h.builtin.Jobs.Running() {
		session, _ := h.sessions.Summary(sessionID) // one that is being deleted has no title
		for _, job := range running {
			all = append(all, Job{job, session.Title})
		}
	}
	slices.SortFunc(all, func(a, b Job) int { return cmp.Compare(a.Since, b.Since) })
	return all
}
