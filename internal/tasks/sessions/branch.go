package sessions

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// Branch keeps a transcript's end, from a prompt on, as a revision, and puts another
// prompt in its place as the start of the next one. It is one write.
func (s *Service) Branch(id, promptID string, prompt contract.Message) error {
	return s.swapBranch(id, promptID, func(tx *storage.Tx, root contract.RevisionRoot) ([]contract.Message, error) {
		revision, err := tx.AddRevision(id, root.RootUserID, []contract.Message{prompt}, true)
		if err != nil {
			return nil, err
		}
		return activate(tx, root, revision.RevisionIndex)
	})
}

// SwitchBranch is like [Service.Branch], but puts a stored revision in the prompt's place.
func (s *Service) SwitchBranch(id, promptID string, index int) error {
	return s.swapBranch(id, promptID, func(tx *storage.Tx, root contract.RevisionRoot) ([]contract.Message, error) {
		return activate(tx, root, index)
	})
}

// WithVersions returns messages together with those of every other version of their prompts,
// each once, oldest first.
func (s *Service) WithVersions(id string, messages []contract.Message) ([]contract.Message, error) {
	all, seen, roots := slices.Clone(messages), map[string]bool{}, map[string]bool{}
	for _, m := range messages {
		seen[m.ID] = true
	}
	err := s.store.View(func(tx *storage.Tx) error {
		for i := 0; i < len(all); i++ { // a version may have prompts with versions of their own
			root, shown := all[i].RevisionRootID, all[i].ActiveRevision
			if root == "" || roots[root] {
				continue
			}
			roots[root] = true
			versions, err := versionsOf(tx, id, root)
			if err != nil {
				return err
			}
			for _, version := range versions {
				if version.RevisionIndex == shown { // its stored copy may have messages that have gone since
					continue
				}
				for _, m := range version.Messages {
					if !seen[m.ID] {
						seen[m.ID], all = true, append(all, m)
					}
				}
			}
		}
		return nil
	})
	if len(all) > len(messages) {
		slices.SortStableFunc(all, func(a, b contract.Message) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	}
	return all, err
}

func (s *Service) swapBranch(id, promptID string, next func(*storage.Tx, contract.RevisionRoot) ([]contract.Message, error)) error {
	return s.rewrite(id, func(tx *storage.Tx) error {
		prompt, start, err := tx.FindMessage(id, promptID)
		if err != nil {
			return err
		}
		if !isPrompt(prompt) {
			return contract.CodeInvalidParams.Errorf("message %.80q is not a prompt", promptID)
		}
		root := contract.RevisionRoot{SessionID: id, RootUserID: cmp.Or(prompt.RevisionRootID, prompt.ID)}
		if err := keepBranch(tx, root, start, prompt.ActiveRevision); err != nil {
			return err
		}
		branch, err := next(tx, root)
		if err == nil {
			_, err = tx.Cut(id, start, branch...)
		}
		return err
	})
}

// keepBranch stores the messages from start on as the revision that they are, which may have
// grown since it was last stored, or as a new one.
func keepBranch(tx *storage.Tx, root contract.RevisionRoot, start, index int) error {
	session, err := tx.Session(root.SessionID)
	if err != nil {
		return err
	}
	branch, err := tx.Messages(root.SessionID, start, session.MessageCount)
	if err != nil {
		return err
	}
	revisions, err := tx.Revisions(root.SessionID, root.RootUserID)
	if err != nil {
		return err
	}
	if index >= 1 && index <= len(revisions) {
		return tx.PutRevision(root.SessionID, root.RootUserID, revisions[index-1], branch)
	}
	_, err = tx.AddRevision(root.SessionID, root.RootUserID, branch, true)
	return err
}
