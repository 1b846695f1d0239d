// Package edits has what the tools that change a file share: replacing text without disturbing
// the bytes around it, and making exactly the change that the user approved.
package edits

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

// maxEditBytes is the size of the largest file that can be edited.
const maxEditBytes = 64 << 20

// A Plan works out a change from the file as it is now.
type Plan func() (review.Change, error)

// Overwrite returns the change that gives a file new bytes.
func Overwrite(place files.Place, content []byte) (review.Change, error) {
	before, err := place.Read(review.MaxSnapshot)
	change := review.Change{
		Place: place, Operation: "write", Before: before, After: content,
		Added: errors.Is(err, fs.ErrNotExist), Huge: errors.Is(err, files.ErrTooLarge),
	}
	if err != nil && !change.Added && !change.Huge {
		return change, tools.Cannot("write", place, err)
	}
	return change, nil
}

// Rewrite returns the change that edit makes to the bytes of a file that exists.
func Rewrite(place files.Place, edit func(before []byte) ([]byte, error)) (review.Change, error) {
	before, err := place.Read(maxEditBytes)
	if errors.Is(err, files.ErrTooLarge) {
		return review.Change{}, tools.CodeFailed.Errorf("cannot edit %s: it is over %d MiB; use a command", place, maxEditBytes>>20)
	}
	var after []byte
	if err == nil {
		after, err = edit(before)
	}
	if err != nil {
		return review.Change{}, tools.Cannot("edit", place, err)
	}
	return review.Change{Place: place, Operation: "edit", Before: before, After: after}, nil
}

// A Proposal is a change that may be shown to the user before it is made.
type Proposal struct {
	Plan Plan

	asked bool
	shown *review.Change // nil if the plan failed when the user was asked
}

// Diff shows the change, as [tools.Access] needs. Apply then makes no other.
func (p *Proposal) Diff() *contract.Diff {
	if !p.asked {
		if change, err := p.Plan(); err == nil {
			p.shown = &change
		}
		p.asked = true
	}
	if p.shown == nil {
		return nil
	}
	return new(p.shown.Diff())
}

// Applied describes a change that was made, as the details of its result.
type Applied struct {
	Path string     `json:"path"`
	Root files.Root `json:"root"`
	// Review is nil for a file outside the project, whose changes cannot be undone.
	Review *contract.Review `json:"review,omitempty"`
	// Diff has the hunks that the protocol leaves out of the review of a long file.
	Diff *contract.Diff `json:"diff,omitempty"`
	// Change is what was done.
	Change review.Change `json:"-"`
}

// Apply makes the change to the file as it is now.
func (p *Proposal) Apply(reviews *review.Service, call tools.Call, place files.Place) (Applied, error) {
	defer reviews.Lock()()
	change, err := p.Plan()
	if err != nil {
		return Applied{}, err
	}
	if p.asked && (p.shown == nil || !sameChange(*p.shown, change)) {
		return Applied{}, tools.CodeFailed.Errorf("%s changed while the approval was open, so nothing was written: read it again", place)
	}
	applied := Applied{Path: place.String(), Root: place.Root, Change: change}
	if place.Root == files.Workspace {
		applied.Review, err = reviews.Apply(call.Session.ID, call.ID, change)
	} else {
		err = place.Write(change.After)
	}
	if err != nil {
		return Applied{}, tools.Cannot("write", place, err)
	}
	if applied.Review != nil && applied.Review.Truncated {
		if diff := change.Diff(); len(diff.Hunks) > 0 {
			applied.Diff = &diff
		}
	}
	return applied, nil
}

// sameChange reports whether two changes read the same, though they may be at other line numbers.
func sameChange(a, b review.Change) bool {
	if a.Added != b.Added || a.Huge != b.Huge {
		return false
	}
	if bytes.Equal(a.Before, b.Before) {
		return true
	}
	shown := a.Diff().Hunks
	return len(shown) > 0 && slices.EqualFunc(shown, b.Diff().Hunks, func(x, y contract.Hunk) bool {
		return slices.Equal(x.Lines, y.Lines)
	})
}
