package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// An Undo is the checkpoints' part in taking back the end of a transcript. A file that only
// edits with snapshots have changed is left to those snapshots.
type Undo struct {
	// Rest are the messages that are left to the snapshots.
	Rest []contract.Message
	// Covered has the ids of the calls whose effects on the files were recorded.
	Covered map[string]bool

	service        *Service
	sessionID, dir string
	leaving        map[string]bool
	// chains has the task's own changes to each path, oldest first. It is empty for a path that
	// only others have changed.
	chains map[string][]Change
	// gaps has the paths with an edit that no checkpoint saw, as when the host was killed.
	gaps map[string]bool
	// movedIn has the paths that hold a file which cannot be put back where it came from.
	movedIn map[string]bool
}

// PlanUndo finds what messages did to the files of a working folder.
func (s *Service) PlanUndo(sessionID, dir string, messages []contract.Message) (*Undo, error) {
	list, err := s.steps(sessionID)
	if err != nil {
		return nil, err
	}
	u := &Undo{
		service: s, sessionID: sessionID, dir: dir,
		Covered: map[string]bool{}, leaving: map[string]bool{}, chains: map[string][]Change{}, gaps: map[string]bool{},
	}
	reviews := map[string]*contract.Review{}
	for _, m := range messages {
		if u.leaving[m.ID] = true; m.Role == contract.RoleTool {
			reviews[m.ID] = m.Card().Review
		}
	}
	var own []Change
	for _, step := range list {
		u.Covered[step.Covered] = true
		for _, c := range step.Changes {
			chain := u.chains[c.Path]
			if u.leaving[c.MessageID] && (c.By == ByOther || c.By == ByEither) {
				u.chains[c.Path] = chain
			} else if u.leaving[c.MessageID] || c.By == ByRevert && len(chain) > 0 {
				u.chains[c.Path], own = append(chain, c), append(own, c)
			}
		}
	}
	u.movedIn = MovedIn(own)
	for _, m := range messages {
		review := reviews[m.ID]
		if review == nil {
			u.Rest = append(u.Rest, m)
			continue
		}
		chain := u.chains[review.Path]
		if !slices.ContainsFunc(chain, func(c Change) bool { return reviews[c.MessageID] == nil }) {
			delete(u.chains, review.Path)
			u.Rest = append(u.Rest, m)
		} else if review.State == contract.ReviewActive && review.Additions+review.Deletions > 0 &&
			!slices.ContainsFunc(chain, func(c Change) bool { return c.MessageID == m.ID }) {
			u.gaps[review.Path] = true
		}
	}
	return u, nil
}

// MovedIn returns the paths that have held a file which changes, oldest first, moved in from
// somewhere unrecorded. It follows such a file through later edits and renames.
func MovedIn(changes []Change) map[string]bool {
	paths, versions := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if c.After.Exists() && (c.MovedIn || paths[c.Path] || versions[c.After.ID]) {
			paths[c.Path], versions[c.After.ID] = true, true
		}
	}
	return paths
}

// Run puts each file back as it was before its first change, or with preview only says what it
// would do. A file that anyone else has changed since then is left as it is.
func (u *Undo) Run(preview bool) (report []contract.RewindFile, err error) {
	if len(u.chains) == 0 {
		return nil, nil
	}
	f := u.service.folders.Lock(u.dir)
	defer u.service.folders.Unlock(u.dir)
	t, missing := openTree(u.dir)
	if missing == nil {
		defer t.Close()
	}
	for _, path := range slices.Sorted(maps.Keys(u.chains)) {
		action := contract.RewindConflict
		if missing == nil {
			action = u.actionFor(t, path)
		}
		if action != "" {
			report = append(report, contract.RewindFile{Path: path, Action: action})
		}
	}
	if preview {
		return report, nil
	}
	// Removals go first: a file may stand where a folder is to come back.
	for _, action := range []contract.RewindOutcome{contract.RewindRemove, contract.RewindRestore} {
		for i, file := range report {
			if file.Action != action {
				continue
			}
			err := f.write(t, file.Path, u.service.Load(u.sessionID, u.chains[file.Path][0].Before))
			if errors.Is(err, errInTheWay) {
				report[i].Action = contract.RewindConflict
			} else if err != nil {
				return nil, fmt.Errorf("cannot undo the change to %s: %w", file.Path, err)
			}
		}
	}
	return report, u.forget(report)
}

// actionFor returns what becomes of a path, or "" if it is as it was.
func (u *Undo) actionFor(t tree, path string) contract.RewindOutcome {
	chain := u.chains[path]
	if len(chain) == 0 {
		return contract.RewindConflict
	} else if u.gaps[path] {
		return contract.RewindUnavailable
	}
	now := t.read(path, File{Version: chain[len(chain)-1].After}, maxFile).Version
	if now.Same(chain[0].Before) {
		return ""
	} else if u.movedIn[path] && now.Exists() {
		return contract.RewindUnavailable
	}
	for _, c := range slices.Backward(chain) {
		if !c.After.Same(now) && !c.Before.Same(now) { // one that was undone by hand is passed over
			return contract.RewindConflict
		}
		now = c.Before
	}
	if original := u.service.Load(u.sessionID, now); original.Lost {
		return contract.RewindUnavailable
	} else if !original.Exists() {
		return contract.RewindRemove
	}
	return contract.RewindRestore
}

// forget drops the changes that are undone. Those to files that were left alone are still the task's.
func (u *Undo) forget(report []contract.RewindFile) error {
	undone := map[Change]bool{}
	for _, file := range report {
		if file.Action == contract.RewindConflict || file.Action == contract.RewindUnavailable {
			delete(u.chains, file.Path)
		}
	}
	for _, chain := range u.chains {
		for _, c := range chain {
			undone[c] = true
		}
	}
	list, err := u.service.steps(u.sessionID)
	for _, step := range list {
		had := len(step.Changes)
		if step.Changes = slices.DeleteFunc(step.Changes, func(c Change) bool { return undone[c] }); len(step.Changes) < had && err == nil {
			err = u.service.Store.Update(func(tx *storage.Tx) error { return steps.Put(tx, u.sessionID, step.Name, step) })
		}
	}
	return err
}
