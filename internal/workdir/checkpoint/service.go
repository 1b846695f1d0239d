// Package checkpoint records what a task's turns do to the files of its working folder, whatever
// changes them, and takes that back.
//
// A checkpoint is one git status, and a read of the files that it lists: any other file is as
// HEAD has it. So nothing is written to the repository. What differs between two checkpoints is
// copied to the data folder, and goes with the task.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/pkg/contract"
)

// An Author is who made a change.
type Author string

// The authors.
const (
	// ByEdit is a call of the task that named the file.
	ByEdit Author = "edit"
	// ByCommand is any other call of the task.
	ByCommand Author = "command"
	// ByRevert is the user, taking back some of the task's work.
	ByRevert Author = "revert"
	// ByEither is this task or someone else: another task's call ran at the same time in the
	// same folder, or only a background job of this one did.
	ByEither Author = "either"
	// ByOther is someone else, during one of the task's turns. No copies are kept.
	ByOther Author = "other"
)

// A Change is one step in the history of a path, which is relative to the working folder.
type Change struct {
	Path   string  `json:"path"`
	Before Version `json:"before,omitzero"`
	After  Version `json:"after,omitzero"`
	By     Author  `json:"by"`
	// Turn is the message that the turn answered, and MessageID the call that made or preceded the change.
	Turn      string `json:"turn"`
	MessageID string `json:"messageId,omitzero"`
	// MovedIn says that After is older than the change, and came from where nothing is recorded,
	// such as an ignored file or another folder. It may be the user's only copy.
	MovedIn bool `json:"movedIn,omitzero"`
}

// A step is what one checkpoint found. Its name sorts by time.
type step struct {
	Name    string   `json:"name"`
	Changes []Change `json:"changes,omitempty"`
	// Covered is the id of a call whose effects on the files are all recorded by now.
	Covered string `json:"covered,omitzero"`
}

const (
	steps storage.SessionTable[step] = "fileSteps"
	// maxStep is the most changes in one record.
	maxStep = 1000
)

// A Service keeps the checkpoints of all tasks.
type Service struct {
	Store *storage.Store
	Log   hclog.Logger
	// Changed is called, with no lock held, when a task's files or its branch may have changed.
	Changed func(sessionID string)

	folders keyed.Locks[*folder]
}

// New returns a service. Its Changed may be replaced before its first use.
func New(store *storage.Store, log hclog.Logger) *Service {
	s := &Service{Store: store, Log: log, Changed: func(string) {}}
	s.folders.Keep = func(f *folder) bool { return len(f.watches) > 0 }
	s.folders.New = func(dir string) *folder {
		f := &folder{dir: dir, private: pathSet{}}
		data, _ := filepath.EvalSymlinks(store.Dir())
		real, _ := filepath.EvalSymlinks(dir)
		if below, err := filepath.Rel(real, data); err == nil {
			f.private[filepath.ToSlash(below)+"/"] = true
		}
		return f
	}
	return s
}

// Repo opens the repository of a working folder. Its error says why the folder has no checkpoints.
func (s *Service) Repo(ctx context.Context, dir string, env []string) (git.Repo, error) {
	return openRepo(ctx, dir, env)
}

// Missed says, for the error of [Service.Repo], what is not recorded and why.
func Missed(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("Only the agent's edits are recorded here, not what commands change: %v.", err)
}

// record stores changes, after the copies of their files, which are in the same order.
func (s *Service) record(sessionID string, changes []Change, files []difference, covered string) error {
	if len(changes) == 0 && covered == "" {
		return nil
	}
	var lost error
	for i, d := range files {
		if changes[i].By != ByOther && lost == nil {
			lost = errors.Join(s.keep(sessionID, d.before, File{}), s.keep(sessionID, d.after, d.before))
		}
	}
	put := func(record step) error {
		err := s.Store.Update(func(tx *storage.Tx) error {
			record.Name = fmt.Sprintf("%020d", tx.Now())
			return steps.Put(tx, sessionID, record.Name, record)
		})
		if contract.CodeOf(err) == contract.CodeNotFound { // the task was deleted during its turn
			return os.RemoveAll(filepath.Dir(s.copyPath(sessionID, "")))
		}
		return err
	}
	for ; len(changes) > maxStep; changes = changes[maxStep:] {
		if err := put(step{Changes: changes[:maxStep]}); err != nil {
			return err
		}
	}
	return errors.Join(lost, put(step{Changes: changes, Covered: covered}))
}

func (s *Service) steps(sessionID string) ([]step, error) {
	return storage.Read(s.Store, func(tx *storage.Tx) ([]step, error) { return steps.List(tx, sessionID, "") })
}

// History returns all the changes that were recorded for a task, oldest first.
func (s *Service) History(sessionID string) (all []Change, err error) {
	list, err := s.steps(sessionID)
	for _, step := range list {
		all = append(all, step.Changes...)
	}
	return all, err
}

// Forget drops a task's history, as when the folder that it was made in is discarded.
func (s *Service) Forget(sessionID string) error {
	defer s.Changed(sessionID)
	list, err := s.steps(sessionID)
	for _, step := range list {
		err = errors.Join(err, s.Store.Update(func(tx *storage.Tx) error { return steps.Delete(tx, sessionID, step.Name) }))
	}
	return errors.Join(err, os.RemoveAll(s.copyPath(sessionID, "")))
}

// Current returns what paths hold now, given the version that each was last seen in.
func Current(dir string, last map[string]Version) (map[string]File, error) {
	t, err := openTree(dir)
	if err != nil {
		return nil, fmt.Errorf("the task's folder cannot be read: %w", err)
	}
	defer t.Close()
	now, used := map[string]File{}, budget(0)
	for _, name := range slices.Sorted(maps.Keys(last)) {
		now[name] = t.read(name, File{Version: last[name]}, used.limit())
		used += budget(len(now[name].Data))
	}
	return now, nil
}

// A Reversal puts a file in the place of a version that the user has seen.
type Reversal struct {
	Path string
	Seen Version
	Put  File
	// Turn is the last turn that changed the path.
	Turn string
}

// ErrStale says that a file is no longer as the user saw it.
var ErrStale = errors.New("the file has changed since, so nothing was reverted")

// Revert carries out reversals in their order, or none if any file is not as it was seen.
func (s *Service) Revert(sessionID, dir string, reversals ...Reversal) error {
	defer s.Changed(sessionID)
	f := s.folders.Lock(dir)
	defer s.folders.Unlock(dir)
	t, err := openTree(dir)
	if err != nil {
		return err
	}
	defer t.Close()
	found := make([]File, len(reversals))
	for i, r := range reversals {
		if found[i] = t.read(r.Path, File{Version: r.Seen}, maxFile); !found[i].Same(r.Seen) {
			return ErrStale
		}
	}
	if slices.ContainsFunc(reversals, func(r Reversal) bool { return r.Put.Lost }) {
		return errors.New("no copy of the file was kept, so it cannot be reverted")
	}
	for i, r := range reversals {
		if err := f.write(t, r.Path, r.Put); err != nil {
			return fmt.Errorf("cannot revert %s: %w", r.Path, err)
		}
		change := Change{Path: r.Path, Before: found[i].Version, After: r.Put.Version, By: ByRevert, Turn: r.Turn}
		if err := s.record(sessionID, []Change{change}, []difference{{path: r.Path, before: found[i], after: r.Put}}, ""); err != nil {
			return err
		}
	}
	return nil
}
