package agent

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/shell"
)

const (
	// gitTime is how long the first request of a turn may wait for git.
	gitTime        = time.Second
	maxStatusLines = 20
	maxGitMemory   = 256 // tasks
)

// A gitMemory keeps what each task's briefing says about git. The status is taken once for a
// branch and a day: a briefing that changed with every edit would void the provider's cache of
// the whole conversation.
type gitMemory struct {
	mu     sync.Mutex
	states map[string]gitState
}

type gitState struct{ key, text string }

// describe returns the branch and status of the task's working folder, or "" outside a repository.
func (m *gitMemory) describe(ctx context.Context, task tools.Task) string {
	if task.Scope.Project == "" || files.Repository(task.Scope.Project) == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	branch, err := git(ctx, task, nil, "branch", "--show-current")
	if err != nil {
		return ""
	} else if branch == "" {
		branch = "none (HEAD is detached)"
	}
	key := fmt.Sprint(task.Scope.Project, branch, time.Now().Format(time.DateOnly))
	m.mu.Lock()
	state := m.states[task.Session.ID]
	m.mu.Unlock()
	if state.key == key {
		return state.text
	}
	state = gitState{key, fmt.Sprintf("Git branch: %.200s%s", branch, gitStatus(ctx, task))}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.states == nil || len(m.states) >= maxGitMemory {
		m.states = map[string]gitState{}
	}
	m.states[task.Session.ID] = state
	return state.text
}

// gitStatus returns the status on lines of its own, or "" if git fails or is slow. Nobody has
// approved this command, so it runs none of the programs that the repository's config may name.
func gitStatus(ctx context.Context, task tools.Task) string {
	off := []string{"core.fsmonitor"}
	filters, _ := git(ctx, task, nil, "config", "--show-scope", "--name-only", "--get-regexp", `^filter\.`) // it fails if there are none
	for line := range strings.Lines(filters) {
		if scope, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); scope != "global" && scope != "system" {
			off = append(off, name)
		}
	}
	status, err := git(ctx, task, off, "-c", "color.status=false", "-c", "core.quotePath=false",
		"status", "--short", "--no-branch", "--no-renames", "--ignore-submodules=dirty", "--", ".")
	const heading = "\nGit status when you began, which is not updated:"
	if err != nil {
		return ""
	} else if status == "" {
		return heading + " clean"
	}
	lines, text := strings.Split(status, "\n"), heading
	for _, line := range lines[:min(len(lines), maxStatusLines)] {
		text += fmt.Sprintf("\n%.120s", line)
	}
	if more := len(lines) - maxStatusLines; more > 0 {
		text += fmt.Sprintf("\n… and %d more", more)
	}
	return text
}

// git runs the user's git in the working folder, with the config keys in off emptied.
func git(ctx context.Context, task tools.Task, off []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.WaitDelay = task.Scope.Project, gitTime
	cmd.Env = append(shell.WithoutKeys(task.Env), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(off)))
	for i, key := range off {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	out, err := cmd.Output()
	return strings.TrimRight(string(out), "\r\n"), err
}
