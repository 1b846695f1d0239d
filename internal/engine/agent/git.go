package agent

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/workdir/git"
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
	repo, err := git.Open(ctx, task.Scope.Project, task.Env)
	if err != nil {
		return ""
	}
	branch, err := repo.Branch(ctx)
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
	state = gitState{key, fmt.Sprintf("Git branch: %.200s%s", branch, gitStatus(ctx, repo))}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.states == nil || len(m.states) >= maxGitMemory {
		m.states = map[string]gitState{}
	}
	m.states[task.Session.ID] = state
	return state.text
}

// gitStatus returns the status on lines of its own, or "" if git fails or is slow.
func gitStatus(ctx context.Context, repo git.Repo) string {
	// Git would obey a submodule's own configuration to see whether its files have changed.
	status, err := repo.Run(ctx, "-C ./? -c color.status=false -c core.quotePath=false "+
		"status --short --no-branch --no-renames --ignore-submodules=dirty -- .", repo.Prefix)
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
