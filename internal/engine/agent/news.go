package agent

import (
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// hearNews stores what has become of the task's jobs, for the user and the model to read.
// A subagent leaves that for its parent.
func (r *run) hearNews() error {
	if r.turn.Delegated() {
		return nil
	}
	task, err := r.task()
	if err != nil {
		return err
	}
	for _, source := range r.Tools.Sources {
		reporter, ok := source.(tools.Reporter)
		if !ok {
			continue
		}
		for _, outcome := range reporter.News(task) {
			row := r.turn.NewCall(contract.ToolJob, nil)
			row.AgentName = contract.JobAgent
			outcome.Record(&row)
			if err := r.save(row); err != nil {
				return err
			}
		}
	}
	return nil
}
