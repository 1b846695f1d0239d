// Package changes adds up a task's checkpoints: as the dialogs of /changes, as the counts in the
// task's heading, and as a patch.
package changes

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// A Service serves /changes and changes.patch. All its fields are required.
type Service struct {
	Store       *storage.Store
	Sessions    *sessions.Service
	Checkpoints *checkpoint.Service
	Review      *review.Service
	Commands    *commands.Registry
	Log         hclog.Logger

	counting keyed.Locks[struct{}]
}

// Follow has the service keep headings and open dialogs in step with the checkpoints. Call it once.
func (s *Service) Follow() { s.Checkpoints.Changed = s.refresh }

// A task is a task with its history as it was at one moment.
type task struct {
	contract.Session
	*Service
	history []checkpoint.Change
}

func (s *Service) task(id string) (task, error) {
	session, err := s.Sessions.Summary(id)
	if err != nil {
		return task{}, err
	}
	history, err := s.Checkpoints.History(id)
	history = slices.DeleteFunc(history, func(c checkpoint.Change) bool { return c.By == checkpoint.ByOther })
	return task{session, s, history}, err
}

// turns returns the turns that have changed files, oldest first.
func (t task) turns() (ids []string) {
	for _, c := range t.history {
		if c.Turn != "" && !slices.Contains(ids, c.Turn) { // a revert of what no turn did has none
			ids = append(ids, c.Turn)
		}
	}
	return ids
}

// files returns what one turn has changed, or with no turn the whole task, in order of path.
func (t task) files(turn string) (files []*file, err error) {
	known := false
	if turn == "" {
		files, known, err = t.unlanded()
	}
	if !known && err == nil {
		files, err = t.recorded(turn)
	}
	files = joinRenames(files)
	for _, f := range files {
		f.compare()
	}
	return files, err
}

// recorded adds up the checkpoints of a turn. With no turn, it compares each file that the task has
// changed, as it first found it, with what is on the disk now, or else, if the folder is gone, with
// what the task left.
func (t task) recorded(turn string) ([]*file, error) {
	byPath := map[string]*file{}
	for _, c := range t.history {
		if turn != "" && c.Turn != turn {
			continue
		}
		if byPath[c.Path] == nil {
			byPath[c.Path] = &file{from: c.Path, path: c.Path, before: checkpoint.File{Version: c.Before}}
		}
		byPath[c.Path].add(c)
	}
	last := map[string]checkpoint.Version{}
	for path, f := range byPath {
		if !f.before.Same(f.after.Version) { // otherwise, whatever is there now is not the task's
			last[path] = f.after.Version
		}
	}
	var now map[string]checkpoint.File
	if turn == "" && len(last) > 0 && !t.folderIsGone() {
		var err error
		if now, err = checkpoint.Current(t.WorkingFolder(), last); err != nil {
			return nil, err
		}
	}
	var files []*file
	for _, path := range slices.Sorted(maps.Keys(last)) {
		f := byPath[path]
		if now != nil {
			f.settle(now[path])
		} else {
			f.after = t.Checkpoints.Load(t.ID, f.after.Version)
		}
		if !f.before.Same(f.after.Version) {
			f.before = t.Checkpoints.Load(t.ID, f.before.Version)
			files = append(files, f)
		}
	}
	return files, nil
}

// add takes the next change of the file's history into account.
func (f *file) add(c checkpoint.Change) {
	if c.Before.Same(f.before.Version) { // all that came before was undone, or is landed
		f.shared, f.after.Version = false, c.Before
	}
	f.shared = f.shared || c.By == checkpoint.ByEither || !c.Before.Same(f.after.Version)
	if f.after.Version = c.After; c.By != checkpoint.ByRevert {
		f.last = c
	}
}

// settle ends the file's history with what is on the disk.
func (f *file) settle(now checkpoint.File) {
	f.shared, f.after = f.shared || !now.Same(f.after.Version), now
}

func (t task) folderIsGone() bool {
	_, err := os.Stat(t.WorkingFolder())
	return errors.Is(err, fs.ErrNotExist)
}

// missed says what the changes lack, given why the task's folder has no checkpoints, if it has none.
func (t task) missed(noGit error) string {
	switch {
	case !t.folderIsGone():
		return checkpoint.Missed(noGit)
	case t.Worktree.Name != "" && len(t.history) == 0: // it is not made yet, or was discarded
		return ""
	}
	return "The task's folder is gone, so the files are as the task left them."
}

func count(files []*file) (w contract.Work) {
	for _, f := range files {
		w.Files, w.Additions, w.Deletions = w.Files+1, w.Additions+f.additions, w.Deletions+f.deletions
	}
	return w
}

// refresh brings a task's heading and its open dialogs up to date.
func (s *Service) refresh(id string) {
	s.counting.Lock(id)
	defer s.counting.Unlock(id)
	t, err := s.task(id)
	if err != nil || t.WorkingFolder() == "" {
		return
	}
	files, err := t.files("")
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		work := count(files)
		work.Branch, _ = t.branch(ctx, nil) // without git there is none
		err = t.show(work)
	}
	if err != nil {
		s.Log.Debug("count a task's changes", "session", id, "error", err)
	}
	if len(t.history) > 0 || t.Work.Files > 0 || len(files) > 0 {
		s.Commands.DialogChanged(commandName, id)
	}
}

// show puts counts in the task's heading.
func (t task) show(work contract.Work) error {
	if work == t.Work {
		return nil
	}
	_, err := t.Sessions.ChangeTraits(t.ID, func(traits *contract.Traits) { traits.Work = work })
	return err
}

// branch returns the name of what is checked out. Its error says why there are no checkpoints.
func (t task) branch(ctx context.Context, env []string) (string, error) {
	repo, err := t.Checkpoints.Repo(ctx, t.WorkingFolder(), env)
	if err != nil {
		return "", err
	}
	branch, err := repo.Branch(ctx)
	if branch == "" && err == nil {
		branch, err = repo.Run(ctx, "rev-parse --short HEAD")
		branch = "detached at " + branch
	}
	return branch, err
}
