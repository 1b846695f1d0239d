package builtin

import (
	"context"
	"fmt"
	"regexp"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/jobs"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

// waiting matches a command that lets time pass on purpose.
var waiting = regexp.MustCompile(`(?i)\b(sleep|wait|timeout)\b`)

// Bash returns the tool that runs commands, the user's own too.
func (s *Source) Bash() tools.Tool {
	return tools.Define(contract.ToolBash, tools.Exec, contract.CardCommand,
		"Run a shell command in the project. Each call is a new shell in the project's folder: files and jobs carry over, "+
			"but not cd or variables. It has no input, terminal or editor. Keep temporary files in $BERTH_SCRATCH_DIR.", s.prepareBash).
		Essential("command")
}

func (s *Source) prepareBash(_ context.Context, call tools.Call, args bashArgs) (tools.Action, error) {
	sh := s.Shell()
	script, invalid := args.script(call.Task, sh)
	action := tools.Action{Subject: script, Access: tools.Access{Command: script, Shell: sh}}
	dir, err := call.Folder()
	switch {
	case err != nil:
		return action, err
	case action.Shell == nil:
		return action, tools.CodeNoShell.Errorf("no command shell is installed: install %s", shell.DefaultID)
	case invalid != nil:
		return action, invalid
	case args.Background:
		if err := s.Jobs.CheckRoom(call.Session.ID); err != nil {
			return action, err
		}
	}
	command := shell.Command{Shell: action.Shell.ID, Script: script, Dir: dir, Env: call.Env, NoPrompts: true}
	action.Run = func(ctx context.Context) (tools.Result, error) {
		job, err := s.Jobs.Start(call.Task, command, call.Output)
		switch {
		case err != nil:
			return tools.Result{}, err
		case args.Background:
			if err := s.Jobs.Keep(job); err != nil {
				return tools.Result{}, err
			}
			return tools.Result{Summary: fmt.Sprint("job ", job.ID()), Note: fmt.Sprintf("Started job %d. %s", job.ID(), aboutJob(job))}, nil
		case call.ByUser:
			job.WaitUnlessOnScreen(ctx)
		default:
			await(ctx, job.WaitUnlessOnScreen, waitOf(args.TimeoutMs))
		}
		result, err := s.conclude(ctx, job)
		result.Waited = waiting.MatchString(script)
		return result, err
	}
	return action, nil
}

// conclude ends the call of a command that has been waited for. What still runs goes on as a
// job, unless the call was stopped.
func (s *Source) conclude(ctx context.Context, job *jobs.Job) (tools.Result, error) {
	if ctx.Err() != nil {
		job.Stop(jobs.ByUser)
		return tools.Result{Text: job.Read().Text}, context.Cause(ctx)
	}
	if job.Ended() {
		return job.Read(), nil
	}
	err := s.Jobs.Keep(job)
	result := job.Read()
	result.Note = tools.Paragraphs(result.Note, aboutJob(job))
	return result, err
}

func aboutJob(job *jobs.Job) string {
	return "The Job tool reads, awaits or stops it; " + job.Output() + "."
}
