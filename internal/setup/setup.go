// Package setup reads what a user has set up for coding agents, in Berth's folders and in those
// of other agents: instructions, skills, commands and subagents.
//
// Files are read afresh for each turn and each look at the commands, and never at launch. A file
// that cannot be used costs only itself, and is named by [Library.Inventory]. Nothing in a
// repository's files widens a permission, or is read from outside the repository.
package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A Library finds the set-up of tasks. Its fields are set before its first use.
type Library struct {
	// Dir is the folder of the user's config.toml, or "" if there is none.
	Dir string
	// Reserved, if not nil, reports whether a name is that of one of Berth's own commands.
	Reserved func(name string) bool
	// DeniedReads, if not nil, returns a test for the files that the user's rules keep from a task's model.
	DeniedReads func(tools.Task) func(files.Place) bool

	mu     sync.Mutex
	issued []expansion // the latest prompts of commands that embed shell, oldest first
}

// An agentDir is one agent's folder, such as .claude, in a repository or at home.
type agentDir struct {
	origin
	agent, dir string
}

// The agents whose folders are read, in order of priority.
const (
	berth    = "berth"
	anyAgent = "agents"
	claude   = "claude"
	codex    = "codex"
	opencode = "opencode"
)

// A site is where the files of one task are looked for.
type site struct {
	repository origin
	// folders lead from the repository's root down to the task's folder. A task with no project has none.
	folders []string
	// home has the user's own folders.
	home []agentDir
	// skipped collects what was left out.
	skipped []contract.ContextEntry
}

// siteOf takes the home folder from the environment of whoever asked, and never from this process's.
func (l *Library) siteOf(task tools.Task) *site {
	getenv := (&rpc.Peer{Env: task.Env}).Getenv
	s, home := new(site), cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	own := origin{home: home}
	if l.Dir != "" {
		s.home = append(s.home, agentDir{own, berth, l.Dir})
	}
	if home != "" && getenv("BERTH_CONFIG") != os.DevNull {
		s.home = append(s.home,
			agentDir{own, anyAgent, filepath.Join(home, ".agents")},
			agentDir{own, claude, cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))},
			agentDir{own, codex, cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex"))},
			agentDir{own, opencode, filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")})
	}
	if project, err := filepath.EvalSymlinks(task.Scope.Project); err == nil && task.Scope.Project != "" {
		s.folders = fromRoot(project, home)
		s.repository = origin{root: s.folders[0], private: task.Scope.Private, home: home}
		if l.DeniedReads != nil {
			denied := l.DeniedReads(task)
			s.repository.denied = func(path string) bool {
				place, err := task.Scope.Resolve(path)
				return err == nil && denied(place)
			}
		}
	}
	return s
}

// fromRoot returns the folders from the root of a folder's repository down to it, or only the
// folder if it is in none. A repository that holds the home folder, as one of dotfiles does, counts
// as none: otherwise a downloaded folder could import any of the user's files.
func fromRoot(folder, home string) []string {
	folders, root := []string{folder}, cmp.Or(files.Repository(folder), folder)
	if place, err := (files.Scope{Project: root}).Resolve(home); home != "" && err == nil && place.Root == files.Workspace {
		return folders
	}
	for folders[0] != root {
		folders = slices.Insert(folders, 0, filepath.Dir(folders[0]))
	}
	return folders
}

// agentDirs returns those that exist, in order of priority: the project's, those above it, then the user's.
func (s *site) agentDirs() (agentDirs []agentDir) {
	for _, folder := range slices.Backward(s.folders) {
		for _, agent := range []string{berth, anyAgent, claude, codex, opencode} {
			dir := filepath.Join(folder, "."+agent)
			// A project may be the home folder itself.
			if !slices.ContainsFunc(s.home, func(own agentDir) bool { return own.dir == dir }) {
				agentDirs = append(agentDirs, agentDir{s.repository, agent, dir})
			}
		}
	}
	return slices.DeleteFunc(append(agentDirs, s.home...), func(in agentDir) bool { return !exists(in.dir) })
}

// skip notes a file that is left out for no fault of its own.
func (s *site) skip(kind, name, path, why string) {
	s.skipped = append(s.skipped, contract.ContextEntry{Kind: kind, Name: name, Source: path, Skipped: why})
}

// fault notes a file that is left out for a mistake.
func (s *site) fault(kind, name, path string, err error) {
	s.skipped = append(s.skipped, contract.ContextEntry{Kind: kind, Name: name, Source: path, Skipped: err.Error(), Broken: true})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
