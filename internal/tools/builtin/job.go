package builtin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/jobs"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultWait = 2 * time.Minute
	maxWait     = 10 * time.Minute
)

type jobArgs struct {
	ID        int    `json:"id,omitempty" alias:"job,job_id,bash_id,shell_id,task_id" jsonschema_description:"Leave out to list the jobs."`
	Action    string `json:"action,omitempty" jsonschema:"enum=read,enum=wait,enum=stop"`
	TimeoutMs int    `json:"timeoutMs,omitempty" alias:"timeout" jsonschema_description:"The longest wait, as for Bash."`
}

// job's effect is Own, because it reaches only commands that were approved in the same task.
func (s *Source) job() tools.Tool {
	return tools.Define(contract.ToolJob, tools.Own, "",
		"Get a background job's new output: now (read), once it ends (wait), or after ending it (stop).", s.prepareJob)
}

func (s *Source) prepareJob(_ context.Context, call tools.Call, args jobArgs) (tools.Action, error) {
	verb, err := tools.Choose("action", args.Action, "read", "wait", "stop", "kill", "list")
	if err != nil {
		return tools.Action{}, err
	}
	if verb == "list" || args.ID == 0 && verb == "read" {
		return tools.Action{Subject: "list", Run: func(context.Context) (tools.Result, error) { return s.listJobs(call.Session.ID), nil }}, nil
	}
	job, err := s.Jobs.Find(call.Session.ID, args.ID)
	if err != nil {
		return tools.Action{}, err
	}
	return tools.Action{Subject: verb + " " + job.Title(), Run: func(ctx context.Context) (tools.Result, error) {
		switch verb {
		case "wait":
			if await(ctx, job.Wait, waitOf(args.TimeoutMs)); ctx.Err() != nil {
				return tools.Result{Note: "The job was not stopped."}, context.Cause(ctx)
			}
		case "stop", "kill":
			job.Stop(jobs.ByModel)
		}
		result := job.Read()
		if result.Waited = verb == "wait" && !job.Ended(); result.Text == "" {
			result.Note = tools.Paragraphs("There is no new output.", result.Note)
		}
		return result, nil
	}}, nil
}

func (s *Source) listJobs(sessionID string) tools.Result {
	var lines []string
	for _, job := range s.Jobs.List(sessionID) {
		lines = append(lines, job.Describe())
	}
	return tools.Result{Text: cmp.Or(strings.Join(lines, "\n"), "This task has no jobs.")}
}

// News implements [tools.Reporter].
func (s *Source) News(task tools.Task) []tools.Outcome { return s.Jobs.News(task) }

// waitOf reads a timeoutMs. Some agents count it in seconds.
func waitOf(ms int) time.Duration {
	wait := time.Duration(ms) * time.Millisecond
	if wait < time.Second {
		wait *= 1000
	}
	return min(cmp.Or(wait, defaultWait), maxWait)
}

func await(ctx context.Context, wait func(context.Context), limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	wait(ctx)
}
