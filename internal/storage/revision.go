package storage

import (
	"github.com/berth/berth/pkg/contract"
)

// A branch is a revision, with the generation that holds its messages.
type branch struct {
	contract.Revision
	Gen int64 `json:"gen"`
}

// A fork is all the branches that start from one prompt.
type fork struct {
	Root     string   `json:"root"`
	Branches []branch `json:"branches"`
}

const forks SessionTable[fork] = ".revisions"

func (f *fork) activate(index int) {
	for i := range f.Branches {
		f.Branches[i].IsActive = f.Branches[i].RevisionIndex == index
	}
}

// RevisionRoots returns the ids of the prompts that have revisions in a session.
func (tx *Tx) RevisionRoots(sessionID string) (roots []string, err error) {
	all, err := forks.List(tx, sessionID, "")
	for _, f := range all {
		roots = append(roots, f.Root)
	}
	return roots, err
}

// Revisions returns the revisions of the prompt root, by index.
func (tx *Tx) Revisions(sessionID, root string) ([]contract.Revision, error) {
	f, _, err := forks.Get(tx, sessionID, root)
	revisions := make([]contract.Revision, len(f.Branches))
	for i, b := range f.Branches {
		revisions[i] = b.Revision
	}
	return revisions, err
}

// AddRevision stores messages as the next revision of root, and with active makes it the
// only active one. The transcript stays as it is.
func (tx *Tx) AddRevision(sessionID, root string, messages []contract.Message, active bool) (contract.Revision, error) {
	f, _, err := forks.Get(tx, sessionID, root)
	if err != nil {
		return contract.Revision{}, err
	}
	r := contract.Revision{RevisionIndex: len(f.Branches) + 1, IsActive: active, CreatedAt: tx.Now()}
	r.MessageCount = len(messages)
	return r, tx.PutRevision(sessionID, root, r, messages)
}

// PutRevision stores a revision with the time and the state given, in the place of the
// one with its index or as the next. If it is active, the others cease to be.
func (tx *Tx) PutRevision(sessionID, root string, r contract.Revision, messages []contract.Message) error {
	f, _, err := forks.Get(tx, sessionID, root)
	if err != nil {
		return err
	}
	i := r.RevisionIndex - 1
	switch {
	case i < 0 || i > len(f.Branches):
		return errNoRevision(root, r.RevisionIndex)
	case i == len(f.Branches):
		f.Branches = append(f.Branches, branch{})
	default:
		if err := tx.dropGeneration(f.Branches[i].Gen); err != nil {
			return err
		}
	}
	gen, err := tx.putGeneration(messages)
	if err != nil {
		return err
	}
	r.MessageCount = len(messages)
	f.Root, f.Branches[i] = root, branch{r, gen}
	if r.IsActive {
		f.activate(r.RevisionIndex)
	}
	return forks.Put(tx, sessionID, root, f)
}

// RevisionMessages returns the messages of a revision, or NOT_FOUND.
func (tx *Tx) RevisionMessages(sessionID, root string, index int) ([]contract.Message, error) {
	f, err := tx.forkWith(sessionID, root, index)
	if err != nil {
		return nil, err
	}
	b := f.Branches[index-1]
	return tx.messages(b.Gen, 0, b.MessageCount)
}

// ActivateRevision marks a revision as the only active one of root, or returns NOT_FOUND.
// The transcript stays as it is.
func (tx *Tx) ActivateRevision(sessionID, root string, index int) error {
	f, err := tx.forkWith(sessionID, root, index)
	if err != nil {
		return err
	}
	f.activate(index)
	return forks.Put(tx, sessionID, root, f)
}

func (tx *Tx) forkWith(sessionID, root string, index int) (fork, error) {
	f, _, err := forks.Get(tx, sessionID, root)
	if err == nil && (index < 1 || index > len(f.Branches)) {
		err = errNoRevision(root, index)
	}
	return f, err
}

func errNoRevision(root string, index int) error {
	return contract.CodeNotFound.Errorf("message %.80q has no revision %d", root, index)
}

// branches returns every revision of a session.
func (tx *Tx) branches(sessionID string) (branches []branch, err error) {
	all, err := forks.List(tx, sessionID, "")
	for _, f := range all {
		branches = append(branches, f.Branches...)
	}
	return branches, err
}

func (tx *Tx) dropRevisions(sessionID string) error {
	branches, err := tx.branches(sessionID)
	for _, b := range branches {
		if err == nil {
			err = tx.dropGeneration(b.Gen)
		}
	}
	return err
}
