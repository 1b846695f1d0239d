package builtin

import (
	"encoding/json"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

type bashArgs struct {
	Command    json.RawMessage `json:"command" alias:"cmd" jsonschema:"type=string" jsonschema_description:"The command."`
	TimeoutMs  int             `json:"timeoutMs,omitempty" alias:"timeout" jsonschema_description:"How long to wait before it goes on as a job. Default 120000, at most 600000."`
	Background bool            `json:"run_in_background,omitempty" alias:"background,is_background" jsonschema_description:"Make it a job at once, as for a server. You are told when a job ends."`
	// Dir is taken from other agents' models, and not offered.
	Dir string `json:"workdir,omitempty" alias:"cwd,dir,directory,dir_path,working_dir,working_directory" jsonschema:"-"`
}

// command returns the command's text. Other agents' models send it as a shell's arguments,
// as in ["bash", "-lc", "ls"].
func (args bashArgs) command() (text string, err error) {
	var words []string
	if json.Unmarshal(args.Command, &words) == nil && len(words) == 3 && path.Base(words[0]) == "bash" && (words[1] == "-c" || words[1] == "-lc") {
		text = words[2]
	} else if json.Unmarshal(args.Command, &text) != nil {
		return "", tools.CodeInvalid.Errorf("command must be a string")
	}
	if strings.TrimSpace(text) == "" || strings.ContainsRune(text, 0) {
		return "", tools.CodeInvalid.Errorf("command must not be blank, or contain a NUL character")
	}
	return text, nil
}

// script returns the command, after a cd to the folder that it is meant for. So it is shown and
// judged as if the model had written that.
func (args bashArgs) script(task tools.Task, sh *contract.Shell) (string, error) {
	command, err := args.command()
	if err != nil || args.Dir == "" {
		return command, err
	}
	place, err := locate(task, args.Dir)
	if project, _ := task.Resolve(""); err != nil || place.Path == project.Path {
		return command, err
	}
	dir := place.Path
	if place.Root == files.Workspace {
		dir = "./" + place.String()
	}
	quoted, err := syntax.Quote(dir, syntax.LangBash)
	if err != nil || sh == nil || sh.Dialect != shell.Posix {
		return command, tools.CodeInvalid.Errorf("workdir cannot be used here, so nothing was run: change the folder in the command")
	}
	return "cd " + quoted + " && { " + command + "\n}", nil
}
