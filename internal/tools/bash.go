package tools

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/berth/berth/internal/tools/shell"
)

type bashContent struct {
	// ExitCode is null for a command that a signal ended.
	ExitCode       *int   `json:"exitCode"`
	Stdout         string `json:"stdout"`
	Stderr         string `json:"stderr"`
	Truncated      bool   `json:"truncated"`
	CommandShellID string `json:"commandShellId"`
}

type bashTool struct{ command string }

func parseBash(a *args) tool {
	command := a.required("command")
	if strings.TrimSpace(command) == "" || strings.ContainsRune(command, 0) {
		a.reject("command must not be blank, or contain a NUL character")
	}
	return bashTool{command}
}

func (t bashTool) run(ctx context.Context, c *call) (any, error) {
	if err := os.MkdirAll(c.scope.Scratch, 0o700); err != nil {
		return nil, err
	}
	live := newLive(c.Output)
	stdout, stderr := &capture{stream: "stdout", live: live}, &capture{stream: "stderr", live: live, keepsTail: true}
	code, err := shell.Command{
		Shell:  c.shell.ID,
		Script: t.command,
		Dir:    c.scope.Project,
		Env:    append(slices.Clip(c.Env), "PI_SCRATCH_DIR="+c.scope.Scratch, "BERTH_SCRATCH_DIR="+c.scope.Scratch),
		Stdout: stdout,
		Stderr: stderr,
	}.Run(ctx)
	live.close()
	content := bashContent{CommandShellID: c.shell.ID}
	var cutOut, cutErr bool
	content.Stdout, cutOut = stdout.result(c.scope)
	content.Stderr, cutErr = stderr.result(c.scope)
	content.Truncated = cutOut || cutErr
	if code >= 0 {
		content.ExitCode = &code
	}
	switch {
	case errors.Is(err, syscall.E2BIG):
		return nil, failf(codeInvalid, "the command is too long for the system: put it in a file with Write, and run that")
	case err != nil:
		fail := *failureOf(stopped(ctx, err))
		fail.Stdout, fail.Stderr = content.Stdout, content.Stderr
		return nil, &fail
	case code != 0:
		return content, failf(codeFailed, "exit code %d", code)
	}
	return content, nil
}
