package tools

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

const maxEditBytes = 64 << 20

type changeContent struct {
	Path         string           `json:"path"`
	Root         files.Root       `json:"root"`
	Bytes        *int             `json:"bytes,omitempty"`
	Replacements int              `json:"replacements,omitempty"`
	Review       *contract.Review `json:"review,omitempty"`
	// Diff has the hunks that the protocol leaves out of the review of a long file.
	Diff *contract.Diff `json:"diff,omitempty"`
}

// A changer is a tool that can say what it would do to a file.
type changer interface {
	change(place files.Place) (review.Change, error)
}

type writeTool struct{ content []byte }

func parseWrite(a *args) tool {
	if path := a.nonEmpty("path"); strings.HasSuffix(path, "/") {
		a.reject("path must name a file, not a folder")
	}
	return writeTool{[]byte(a.required("content"))}
}

func (t writeTool) change(place files.Place) (review.Change, error) {
	before, err := place.Read(review.MaxSnapshot)
	change := review.Change{
		Place: place, Before: before, After: t.content,
		Added: errors.Is(err, fs.ErrNotExist), Huge: errors.Is(err, files.ErrTooLarge),
	}
	if err != nil && !change.Added && !change.Huge {
		return change, cannot("write", place, err)
	}
	return change, nil
}

func (t writeTool) run(_ context.Context, c *call) (any, error) {
	return c.apply(t, changeContent{Bytes: new(len(t.content))})
}

type editTool struct{ from, to string }

func parseEdit(a *args) tool {
	a.nonEmpty("path")
	return editTool{a.nonEmpty("old_string", "oldString"), a.required("new_string", "newString")}
}

func (t editTool) change(place files.Place) (review.Change, error) {
	before, err := place.Read(maxEditBytes)
	if errors.Is(err, files.ErrTooLarge) {
		return review.Change{}, failf(codeFailed, "cannot edit %s: it is over %d MiB; use a command", place, maxEditBytes>>20)
	}
	var after []byte
	if err == nil {
		after, err = replaceOnce(before, t.from, t.to)
	}
	if err != nil {
		return review.Change{}, cannot("edit", place, err)
	}
	return review.Change{Place: place, Before: before, After: after}, nil
}

func (t editTool) run(_ context.Context, c *call) (any, error) {
	return c.apply(t, changeContent{Replacements: 1})
}

// apply makes a change to the file as it is now. If the user was asked, it must be the change that they saw.
func (c *call) apply(t changer, content changeContent) (any, error) {
	change, err := t.change(c.place)
	if err != nil {
		return nil, err
	}
	if c.asked && (c.shown == nil || !sameChange(*c.shown, change)) {
		return nil, failf(codeFailed, "%s changed while the approval was open, so nothing was written: read it again", c.place)
	}
	content.Path, content.Root = c.place.String(), c.place.Root
	if c.place.Root == files.Workspace {
		content.Review, err = c.review.Apply(c.SessionID, c.ID, strings.ToLower(c.Name), change)
	} else {
		err = c.place.Write(change.After)
	}
	if err != nil {
		return nil, cannot("write", c.place, err)
	}
	if content.Review != nil && content.Review.Truncated {
		if diff := change.Diff(); len(diff.Hunks) > 0 {
			content.Diff = &diff
		}
	}
	return content, nil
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
