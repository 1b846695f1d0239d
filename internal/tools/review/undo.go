package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tidwall/sjson"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// Rollback serves review.rollback.
func (s *Service) Rollback(p contract.RollbackParams) (contract.Rollback, error) {
	s.undoing.Lock()
	defer s.undoing.Unlock()
	session, err := s.Sessions.Summary(p.SessionID)
	if err != nil {
		return contract.Rollback{}, err
	}
	snap, found, err := s.snapshot(p.SessionID, p.SnapshotID)
	if err != nil {
		return contract.Rollback{}, err
	} else if !found {
		return contract.Rollback{}, contract.CodeNotFound.Errorf("this task has no such change to undo; those of a fork belong to the original")
	}
	result := contract.Rollback{Status: contract.AlreadyRolledBack, SnapshotID: snap.ID, MessageID: snap.MessageID, Path: snap.Path}
	if !snap.RolledBack {
		outcome, err := s.undoFile(session, []snapshot{snap}, false)
		switch {
		case err != nil:
			return result, err
		case outcome == contract.RewindConflict || outcome == contract.RewindUnavailable:
			result.Status = contract.RollbackStatus(outcome) // they are spelled alike
			return result, nil
		}
		result.Status = contract.RolledBack
	}
	return result, s.markMessage(p.SessionID, snap)
}

// Undo takes back the Write and Edit calls among messages, which are oldest first, or
// with preview only says what it would do. Each file goes back to what it was before its
// first change. If anyone else has changed it since that one, it is left as it is.
func (s *Service) Undo(sessionID string, messages []contract.Message, preview bool) ([]contract.RewindFile, error) {
	s.undoing.Lock()
	defer s.undoing.Unlock()
	session, err := s.Sessions.Summary(sessionID)
	if err != nil {
		return nil, err
	}
	report := []contract.RewindFile{}
	chains := map[string][]snapshot{}
	for _, m := range slices.Backward(messages) {
		review := reviewIn(m)
		if review.SnapshotID == "" {
			continue
		}
		snap, found, err := s.snapshot(sessionID, review.SnapshotID)
		if err != nil {
			return nil, err
		} else if !found {
			snap = snapshot{Path: review.Path, Before: unknown, After: unknown, RolledBack: review.State == contract.ReviewRolledBack}
		}
		if snap.RolledBack {
			continue
		}
		if chains[snap.Path] == nil {
			report = append(report, contract.RewindFile{Path: snap.Path})
		}
		chains[snap.Path] = append(chains[snap.Path], snap)
	}
	for i, file := range report {
		if report[i].Action, err = s.undoFile(session, chains[file.Path], preview); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// undoFile undoes the changes to one file, given newest first, in one write.
func (s *Service) undoFile(session contract.Session, chain []snapshot, preview bool) (contract.RewindOutcome, error) {
	oldest := chain[len(chain)-1]
	if session.Group == contract.Temporary || slices.ContainsFunc(chain, func(c snapshot) bool { return c.Before == unknown }) {
		return contract.RewindUnavailable, nil
	}
	place, err := files.Scope{Project: session.WorkingFolder()}.Resolve(oldest.Path)
	if err != nil || place.Root != files.Workspace || place.String() != oldest.Path || !untouched(place, chain) {
		return contract.RewindConflict, nil
	}
	outcome, act := contract.RewindRemove, place.Remove
	if oldest.Before != absent {
		current, err := place.Read(chain[0].Size)
		data, ok := s.original(session.ID, chain, current)
		if err != nil || !ok {
			return contract.RewindUnavailable, nil
		}
		outcome, act = contract.RewindRestore, func() error { return place.Write(data) }
	}
	if preview {
		return outcome, nil
	}
	if err := act(); err != nil {
		return "", fmt.Errorf("cannot undo the change to %s: %w", place, err)
	}
	return outcome, s.Store.Update(func(tx *storage.Tx) error {
		var errs []error
		for _, snap := range chain {
			snap.RolledBack = true
			errs = append(errs, snapshots.Put(tx, session.ID, snap.ID, snap),
				undos.Put(tx, session.ID, snap.ID, Undone{snap.MessageID, snap.Path, tx.Now()}))
		}
		return errors.Join(errs...)
	})
}

// untouched reports whether the chain's changes are the only ones since its first.
func untouched(place files.Place, chain []snapshot) bool {
	data, err := place.Read(chain[0].Size)
	state := digestOf(data)
	if errors.Is(err, fs.ErrNotExist) {
		state = absent
	} else if err != nil {
		return false
	}
	for i, snap := range chain {
		// An earlier change may have been discarded by hand, as before a reply is regenerated.
		if discarded := i > 0 && snap.Before == state; snap.After != state && !discarded {
			return false
		}
		state = snap.Before
	}
	return true
}

func (s *Service) snapshot(sessionID, id string) (snap snapshot, found bool, err error) {
	err = s.Store.View(func(tx *storage.Tx) error {
		snap, found, err = snapshots.Get(tx, sessionID, id)
		return err
	})
	return snap, found, err
}

// markMessage says, in the tool message that shows a change, that it was rolled back.
func (s *Service) markMessage(sessionID string, snap snapshot) error {
	return s.Sessions.UpdateMessage(sessionID, snap.MessageID, func(m *contract.Message) bool {
		if review := reviewIn(*m); review.SnapshotID != snap.ID || review.State == contract.ReviewRolledBack {
			return false
		}
		var err error
		m.ToolResult, err = sjson.SetBytes(m.ToolResult, "details.review.state", contract.ReviewRolledBack)
		return err == nil
	})
}

// reviewIn returns the review in a tool message, or the zero one.
func reviewIn(m contract.Message) contract.Review {
	var result struct {
		Details struct {
			Review contract.Review `json:"review"`
		} `json:"details"`
	}
	if bytes.Contains(m.ToolResult, []byte(`"snapshotId"`)) {
		_ = json.Unmarshal(m.ToolResult, &result) // a result may be any JSON
	}
	return result.Details.Review
}
