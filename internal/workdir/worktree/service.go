package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/pkg/contract"
)

// Config is this package's section of config.toml.
type Config struct {
	Worktree struct {
		Default     bool     `toml:"default"`
		Uncommitted string   `toml:"uncommitted" oneof:"ask bring leave"`
		Copy        []string `toml:"copy"`
		Setup       string   `toml:"setup" config:"trusted"`
		Filters     bool     `toml:"filters" config:"trusted"`
	} `toml:"worktree"`
}

// An Asker puts a question to the user during a turn.
type Asker func(context.Context, permission.Question) (contract.DialogAnswer, error)

// A Service makes, lands and removes the worktrees of all tasks. Its fields are set before its first use.
type Service struct {
	// DataDir is the data folder, which holds the worktrees.
	DataDir  string
	Sessions *sessions.Service
	Settings func(contract.Group) settings.InForce
	Ask      Asker
	// SetUp returns the files and folders of a project that instruct its agents.
	SetUp func(context.Context, contract.Group) []string
	// Changed is called when what a task has to land has changed, other than by its turn.
	Changed func(sessionID string)
	// Discarded, if it is not nil, is called once a task's work has been discarded.
	Discarded func(sessionID string) error

	// trees is locked by a worktree's name while that changes. Within that, repositories is locked
	// by a common folder while a branch, a checkout or the list of worktrees there changes.
	trees, repositories keyed.Locks[struct{}]
}

// root returns the folder of the worktrees, as git names it.
func (s *Service) root() string {
	real, _ := filepath.EvalSymlinks(s.DataDir)
	return filepath.Join(cmp.Or(real, s.DataDir), "worktrees")
}

// Default returns where a project's new tasks work, or "" if it is not in a repository. It starts no process.
func (s *Service) Default(project contract.Group) contract.Workplace {
	switch {
	case project == contract.Temporary || files.Repository(string(project)) == "":
		return ""
	case config.Decode[Config](s.Settings(project).Values).Worktree.Default:
		return contract.WorkplaceWorktree
	}
	return contract.WorkplaceProject
}

// treeOf opens a task's project. The tree has no name if the task has never had a worktree.
func (s *Service) treeOf(ctx context.Context, task contract.Session) (t tree, err error) {
	if task.Group == contract.Temporary {
		return t, errors.New("this task has no project")
	} else if !exists(string(task.Group)) {
		return t, fmt.Errorf("the project's folder %s is missing: put it back, or /relink the project", task.Group)
	}
	t = tree{Worktree: task.Worktree, dir: filepath.Join(s.root(), task.Worktree.Name), env: rpc.PeerOf(ctx).Env}
	t.filters = config.Decode[Config](s.Settings(task.Group).Values).Worktree.Filters
	t.project, err = t.repoAt(ctx, string(task.Group))
	return t, err
}

// find returns a task that has had a worktree, and that worktree.
func (s *Service) find(ctx context.Context, id string) (contract.Session, tree, error) {
	task, err := s.Sessions.Summary(id)
	if err != nil {
		return task, tree{}, err
	} else if task.Worktree.Name == "" {
		return task, tree{}, contract.CodeConflict.Errorf("this task has no worktree: choose /worktree on before a prompt, or use berth run --worktree")
	}
	t, err := s.treeOf(ctx, task)
	return task, t, forUser(err)
}

// others returns the other tasks that work in a task's worktree.
func (s *Service) others(ctx context.Context, task contract.Session) ([]contract.Session, error) {
	list, err := s.Sessions.List(ctx, contract.ListParams{Group: new(string(task.Group))})
	return slices.DeleteFunc(list.Sessions, func(other contract.Session) bool {
		return other.ID == task.ID || other.Worktree.Name != task.Worktree.Name
	}), err
}

// Status implements [contract.WorktreesStatus].
func (s *Service) Status(ctx context.Context, p contract.BySession) (contract.WorktreeStatus, error) {
	task, t, err := s.find(ctx, p.SessionID)
	if err != nil {
		return contract.WorktreeStatus{}, err
	}
	status, err := t.status(ctx)
	others, unlisted := s.others(ctx, task)
	for _, other := range others {
		status.SharedWith = append(status.SharedWith, other.Title)
	}
	return status, errors.Join(err, unlisted)
}

// whenIdle calls do with a task's worktree locked, if no turn runs in that. One that starts meanwhile waits.
func (s *Service) whenIdle(ctx context.Context, id string, do func(contract.Session, tree) error) error {
	task, t, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	others, err := s.others(ctx, task)
	if err != nil {
		return err
	}
	checkIdle := func() error {
		for _, owner := range append(others, task) {
			if s.Sessions.TurnID(owner.ID) != "" {
				return contract.CodeAgentBusy.Errorf("the task %q is running in this worktree: stop it, or wait for it to finish", owner.Title)
			}
		}
		return nil
	}
	if err := checkIdle(); err != nil { // or this would wait for a set-up command
		return err
	}
	s.trees.Lock(t.Name)
	defer s.trees.Unlock(t.Name)
	if err := checkIdle(); err != nil {
		return err
	}
	return do(task, t)
}

// remove removes a locked worktree, unless a job runs in it.
func (s *Service) remove(ctx context.Context, task contract.Session, t tree) error {
	others, err := s.others(ctx, task)
	if err != nil {
		return err
	}
	for _, owner := range append(others, task) {
		if len(s.Sessions.Live(owner.ID).Jobs) > 0 {
			return contract.CodeAgentBusy.Errorf("a job of the task %q is running in this worktree: stop it in /jobs first", owner.Title)
		}
	}
	s.repositories.Lock(t.project.CommonDir)
	defer s.repositories.Unlock(t.project.CommonDir)
	return t.remove(ctx)
}

// removeLanded is remove for a caller that may have seen no dialog. It returns a sentence that names
// all the ignored files which went with the worktree, or "" if there were none.
func (s *Service) removeLanded(ctx context.Context, task contract.Session, t tree) (string, error) {
	status, err := t.status(ctx) // Kept is silent about a branch that cannot be read
	if err == nil {
		err = s.remove(ctx, task, t)
	}
	if err != nil || len(status.Ignored) == 0 {
		return "", err
	}
	return "The worktree is removed, with what git ignores: " + english.WordSeries(status.Ignored, "and") + ".", nil
}

// Discard implements [contract.WorktreesDiscard].
func (s *Service) Discard(ctx context.Context, p contract.DiscardParams) (contract.OK, error) {
	err := s.whenIdle(ctx, p.SessionID, func(task contract.Session, t tree) error {
		status, err := t.status(ctx)
		if err != nil {
			return err
		} else if status.Digest != p.Digest {
			return contract.CodeConflict.Errorf("the worktree has changed since it was shown, and nothing was removed: look again")
		}
		if err := s.remove(ctx, task, t); err != nil || s.Discarded == nil {
			return err
		}
		return s.Discarded(task.ID)
	})
	return contract.OK{OK: err == nil}, err
}

// Kept says what unlanded work a task's worktree holds and where, or returns "".
func (s *Service) Kept(ctx context.Context, task contract.Session) string {
	if task.Worktree.Name == "" {
		return ""
	}
	t, err := s.treeOf(ctx, task)
	var status contract.WorktreeStatus
	if err == nil {
		status, err = t.status(ctx)
	}
	switch dir := filepath.Join(s.root(), task.Worktree.Name); {
	case err != nil && exists(dir):
		return fmt.Sprintf("Its worktree is kept in %s, and cannot be read: %v.", dir, err)
	case status.Unlanded() == "":
		return ""
	case status.Missing:
		return fmt.Sprintf("Not landed: %s, kept on %s.", status.Unlanded(), t.Branch)
	default:
		return fmt.Sprintf("Not landed: %s, kept on %s in %s.", status.Unlanded(), t.Branch, dir)
	}
}

// Update implements [contract.SessionUpdate]. Archiving removes nothing, and says what is not landed.
func (s *Service) Update(ctx context.Context, p contract.UpdateParams) (contract.SessionResult, error) {
	result, err := s.Sessions.Update(ctx, p)
	if err == nil && p.Archived != nil && *p.Archived {
		result.WorktreeNote = s.Kept(ctx, result.Session)
	}
	return result, err
}

// Delete implements [contract.SessionDelete]. The worktree goes with its last task, if all its work is landed.
// The result then names the ignored files that went too.
func (s *Service) Delete(ctx context.Context, p contract.ByID) (contract.DeleteResult, error) {
	task, _ := s.Sessions.Summary(p.ID) // a task that cannot be read can be deleted
	result, err := s.Sessions.Delete(ctx, p)
	if err != nil || !result.OK || task.Worktree.Name == "" {
		return result, err
	}
	s.trees.Lock(task.Worktree.Name)
	defer s.trees.Unlock(task.Worktree.Name)
	if others, err := s.others(ctx, task); err != nil || len(others) > 0 {
		return result, nil
	}
	if result.WorktreeNote = s.Kept(ctx, task); result.WorktreeNote != "" {
		return result, nil
	}
	t, err := s.treeOf(ctx, task)
	if err != nil {
		return result, nil
	}
	if result.WorktreeNote, err = s.removeLanded(ctx, task, t); err != nil {
		result.WorktreeNote = fmt.Sprintf("Its worktree was not removed: %v.", err)
	}
	return result, nil
}

// Orphans implements [contract.WorktreesOrphans]. It reads the disk, so it also finds those of a store that was replaced.
func (s *Service) Orphans(ctx context.Context, _ contract.None) (contract.OrphanList, error) {
	result := contract.OrphanList{Orphans: []contract.Orphan{}}
	entries, err := os.ReadDir(s.root())
	if errors.Is(err, fs.ErrNotExist) {
		return result, nil
	}
	list, unlisted := s.Sessions.List(ctx, contract.ListParams{})
	if err = errors.Join(err, unlisted); err != nil {
		return result, err
	}
	for _, entry := range entries {
		owns := func(task contract.Session) bool { return task.Worktree.Name == entry.Name() }
		if dir := filepath.Join(s.root(), entry.Name()); entry.IsDir() && !slices.ContainsFunc(list.Sessions, owns) {
			result.Orphans = append(result.Orphans, contract.Orphan{Folder: dir, Detail: describeOrphan(ctx, dir)})
		}
	}
	return result, nil
}

func describeOrphan(ctx context.Context, dir string) string {
	if strings.HasSuffix(dir, removed) {
		return "its removal was cut short: delete the folder"
	}
	repo, _ := git.Open(ctx, dir, rpc.PeerOf(ctx).Env)
	branch, _ := repo.Branch(ctx)
	if repo.Top != dir {
		return "its repository has moved or gone: save the files that you need, and delete the folder"
	}
	t := tree{Worktree: contract.Worktree{Name: filepath.Base(dir), Branch: branch}, project: repo, dir: dir, env: rpc.PeerOf(ctx).Env}
	status, err := t.unlandedIn(ctx, "")
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("not landed: %s, on %s of %s; git worktree remove takes it away",
		cmp.Or(status.Unlanded(), "nothing"), cmp.Or(branch, "no branch"), strings.TrimSuffix(repo.CommonDir, string(filepath.Separator)+".git"))
}
