// Package review keeps a snapshot of each project file that a tool changes, describes the
// change as a diff, and undoes it unless someone else has changed the file since.
package review

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// MaxSnapshot is the size in bytes of the largest file of which a copy is kept.
const MaxSnapshot = 16 << 20

const snapshots storage.SessionTable[snapshot] = "snapshots"

// A snapshot records one change. The old bytes are in a file, where deleting them is final.
type snapshot struct {
	ID        string `json:"id"`
	MessageID string `json:"messageId"`
	// Path is relative to the project, which may have moved since.
	Path       string `json:"path"`
	Before     digest `json:"before"`
	After      digest `json:"after"`
	Size       int64  `json:"size"` // afterwards
	RolledBack bool   `json:"rolledBack,omitempty"`
	// Whole says that the call gave the whole of the new content.
	Whole bool `json:"whole,omitempty"`
}

// A digest stands for a file's bytes.
type digest string

const (
	absent  digest = "absent"
	unknown digest = "unknown"
)

func digestOf(data []byte) digest { return digest(fmt.Sprintf("%x", sha256.Sum256(data))) }

// Sessions holds the transcripts that reviews are shown in.
type Sessions interface {
	Summary(id string) (contract.Session, error)
	UpdateMessage(sessionID, messageID string, change func(*contract.Message) bool) error
}

// A Service makes changes that can be undone. Its fields are set before its first use.
type Service struct {
	Store    *storage.Store
	Sessions Sessions

	// undoing makes the check of a file and its change or restoration one step.
	undoing sync.Mutex
}

// Lock keeps other edits and undos from starting until unlock is called.
func (s *Service) Lock() (unlock func()) {
	s.undoing.Lock()
	return s.undoing.Unlock
}

// Apply takes a snapshot and then makes the change, so that no crash leaves a change that
// cannot be undone. The caller has held [Service.Lock] since it read the file.
func (s *Service) Apply(sessionID, callID string, c Change) (*contract.Review, error) {
	snap := snapshot{
		ID: uuid.NewString(), MessageID: callID, Path: c.Place.String(),
		After: digestOf(c.After), Size: int64(len(c.After)), Whole: c.Operation == "write",
	}
	review := &contract.Review{
		Version: 1, SnapshotID: snap.ID, MessageID: callID, Path: snap.Path, Operation: c.Operation,
		Status: "modified", State: contract.ReviewActive, Diff: c.reviewDiff(), Reversible: true,
	}
	var err error
	switch {
	case c.Added:
		snap.Before, review.Status = absent, "added"
	case c.Huge || len(c.Before) > MaxSnapshot:
		snap.Before, review.Reversible = unknown, false
	default:
		snap.Before = digestOf(c.Before)
		err = s.keep(sessionID, snap, c)
	}
	if err == nil {
		err = s.Store.Update(func(tx *storage.Tx) error { return snapshots.Put(tx, sessionID, snap.ID, snap) })
	}
	if err != nil {
		return nil, fmt.Errorf("no copy could be kept for undoing: %w", err)
	}
	return review, c.Place.Write(c.After)
}

// Wrote reports whether a call of the session wrote exactly these bytes, as a whole file.
func (s *Service) Wrote(sessionID string, data []byte) bool {
	list, _ := storage.Read(s.Store, func(tx *storage.Tx) ([]snapshot, error) { return snapshots.List(tx, sessionID, "") })
	content := digestOf(data)
	return slices.ContainsFunc(list, func(snap snapshot) bool { return snap.Whole && snap.After == content })
}
