package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// Merge implements [contract.WorktreesMerge].
func (s *Service) Merge(ctx context.Context, p contract.MergeParams) (contract.MergeResult, error) {
	result, err := s.merge(ctx, p)
	if err != nil && ctx.Err() != nil { // that is the cause, whichever step noticed it
		return result, ctx.Err()
	}
	if _, blocked := errors.AsType[*obstacle](err); blocked {
		err = contract.CodeMergeBlocked.Errorf("%v", err)
	}
	return result, forUser(err)
}

func (s *Service) merge(ctx context.Context, p contract.MergeParams) (result contract.MergeResult, err error) {
	err = s.whenIdle(ctx, p.SessionID, func(task contract.Session, t tree) error {
		into, err := t.target(ctx, p.Into)
		if err != nil {
			return err
		}
		wasGone := !isMade(t.dir)
		if err := s.restore(ctx, task, t); err != nil {
			return err
		}
		var moved bool
		s.repositories.Lock(t.project.CommonDir)
		result.Commit, moved, err = t.merge(ctx, into, cmp.Or(strings.TrimSpace(p.Message), suggestion(task)))
		s.repositories.Unlock(t.project.CommonDir)
		if err != nil {
			return err
		}
		s.Changed(task.ID)
		if result.Note = fmt.Sprintf("Merged into %s, which is now at %.7s.", into, result.Commit); !moved {
			result.Note = fmt.Sprintf("There was nothing to merge: %s has all of %s.", into, t.Branch)
		}
		if wasGone {
			result.Note = t.remade() + " " + result.Note
		}
		if !p.Remove {
			return nil
		}
		ctx := context.WithoutCancel(ctx) // the merge is made, so no caller will try again
		if kept := s.Kept(ctx, task); kept != "" {
			result.Note += " " + kept
		} else if ignored, err := s.removeLanded(ctx, task, t); err != nil {
			result.Note += fmt.Sprintf(" The worktree was not removed: %v.", err)
		} else {
			result.Note += " " + cmp.Or(ignored, "The worktree is removed.")
		}
		return nil
	})
	return result, err
}

// target returns the branch that the project has checked out, if that is the one meant.
func (t tree) target(ctx context.Context, meant string) (string, error) {
	into, err := t.project.Branch(ctx)
	switch {
	case err != nil:
	case into == "":
		err = errors.New("the project's checkout is on no branch, so nothing was merged: switch it to the one that is to get the work")
	case meant != "" && meant != into:
		err = fmt.Errorf("the project's checkout is on %s, not %s, so nothing was merged", into, meant)
	case meant == "" && t.From != "" && t.From != into:
		err = fmt.Errorf("the task began from %s, and the project's checkout is now on %s: switch back, or name it with --into", t.From, into)
	}
	return into, err
}

// restore makes a worktree again whose folder is gone, because a merge is made there.
func (s *Service) restore(ctx context.Context, task contract.Session, t tree) error {
	if isMade(t.dir) {
		return nil
	}
	if tip, err := commitOf(ctx, t.project, t.ref()); err != nil {
		return err
	} else if tip == "" {
		return errors.New("the task's worktree and its branch have been removed, so there is nothing to merge")
	}
	_, err := s.build(ctx, task.Group, t, "", t.project, nil)
	return err
}

// commit commits what is uncommitted in a task's worktree, on its own branch, and says how that went.
func (s *Service) commit(ctx context.Context, id, message string) (note string, err error) {
	err = s.whenIdle(ctx, id, func(_ contract.Session, t tree) error {
		repo, found, err := t.ready(ctx)
		if err != nil {
			return err
		}
		made, err := commit(ctx, repo, found, message)
		if note = "Committed on " + t.Branch + "."; !made {
			note = "There was nothing to commit."
		}
		return err
	})
	return note, err
}

// suggestion returns a commit message for a task: its title, without a word that was cut short.
func suggestion(task contract.Session) string {
	title, cut := strings.CutSuffix(strings.TrimSpace(task.Title), "…")
	if end := strings.LastIndexByte(title, ' '); cut && end > 0 {
		title = title[:end]
	}
	return cmp.Or(strings.TrimRight(title, " .,:;"), "Land "+task.Worktree.Branch)
}
