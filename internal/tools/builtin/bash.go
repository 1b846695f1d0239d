package builtin

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/jobs"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

// waiting matches a command that lets time pass on purpose.
var waiting = regexp.MustCompile(`(?i)\b(sleep|wait|timeout)\b`)

type bashArgs struct {
	Command    string `json:"command" alias:"cmd" jsonschema_description:"The command."`
	TimeoutMs  int    `json:"timeoutMs,omitempty" alias:"timeout" jsonschema_description:"How long to wait before it goes on as a job. Default 120000, at most 600000."`
	Background bool   `json:"run_in_background,omitempty" alias:"background,is_background" jsonschema_description:"Make it a job at once, as for a server. You are told when a job ends."`
	// Dir is taken from other agents' models, and not offered.
	Dir string `json:"workdir,omitempty" alias:"cwd,dir,directory,dir_path,working_dir,working_directory" jsonschema:"-"`
}

// script returns the command, after a cd to the folder that it is meant for. So it is shown and
// judged as if the model had written that.
func (args bashArgs) script(task tools.Task, sh *contract.Shell) (string, error) {
	if args.Dir == "" {
		return args.Command, nil
	}
	place, err := locate(task, args.Dir)
	if project, _ := task.Resolve(""); err != nil || place.Path == project.Path {
		return args.Command, err
	}
	dir := place.Path
	if place.Root == files.Workspace {
		dir = "./" + place.String()
	}
	quoted, err := syntax.Quote(dir, syntax.LangBash)
	if err != nil || sh.Dialect != shell.Posix {
		return "", tools.CodeInvalid.Errorf("workdir cannot be used here, so nothing was run: change the folder in the command")
	}
	return "cd " + quoted + " && { " + args.Command + "\n}", nil
}

// Bash returns the tool that runs commands, the user's own too.
func (s *Source) Bash() tools.Tool {
	return tools.Define(contract.ToolBash, tools.Exec, contract.CardCommand,
		"Run a shell command in the project. Each call is a new shell in the project's folder: files and jobs carry over, "+
			"but not cd or variables. It has no input, terminal or editor. Keep temporary files in $BERTH_SCRATCH_DIR.", s.prepareBash).
		Essential("command")
}

func (s *Source) prepareBash(_ context.Context, call tools.Call, args bashArgs) (tools.Action, error) {
	action := tools.Action{Subject: args.Command, Access: tools.Access{Command: args.Command, Shell: s.Shell()}}
	dir, err := call.Folder()
	switch {
	case err != nil:
		return action, err
	case action.Shell == nil:
		return action, tools.CodeNoShell.Errorf("no command shell is installed: install %s", shell.DefaultID)
	case strings.TrimSpace(args.Command) == "" || strings.ContainsRune(args.Command, 0):
		return action, tools.CodeInvalid.Errorf("command must not be blank, or contain a NUL character")
	case args.Background:
		if err := s.Jobs.CheckRoom(call.Session.ID); err != nil {
			return action, err
		}
	}
	script, err := args.script(call.Task, action.Shell)
	if err != nil {
		return action, err
	}
	action.Subject, action.Command = script, script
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
			job.Wait(ctx)
		default:
			await(ctx, job, waitOf(args.TimeoutMs))
		}
		result, err := s.conclude(ctx, job)
		result.Waited = waiting.MatchString(args.Command)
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
