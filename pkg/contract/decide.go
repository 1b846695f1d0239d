package contract

import "cmp"

// A Candidate is all that the New Task rule looks at in a session. Titles play no part.
type Candidate struct {
	ID           string `json:"id"`
	UpdatedAt    Time   `json:"updatedAt,omitempty"`
	MessageCount int    `json:"messageCount"`
	Archived     bool   `json:"archived,omitempty"`
	// Leaving says that this renderer has asked to archive or delete it.
	Leaving bool `json:"leaving,omitempty"`
	// Busy says that it has a live row, a running turn or a submitted draft.
	Busy bool `json:"busy,omitempty"`
	// Creating says that this renderer's session.create for it is in flight.
	Creating bool `json:"creating,omitempty"`
}

// A Verdict is what a press of New Task does.
type Verdict string

// The verdicts.
const (
	// Stay does nothing: the slot is selected already.
	Stay Verdict = "stay"
	// Reuse selects the slot.
	Reuse Verdict = "reuse"
	// Create makes one session.
	Create Verdict = "create"
)

// Decide is the New Task rule. Given one group's sessions in any order, and the id of the
// selected session, it returns the verdict and the id of the group's slot, if it has one.
//
// [Window.NewTask] calls it, so a Go renderer need not.
func Decide(group []Candidate, selected string) (verdict Verdict, slot string) {
	var latest *Candidate
	for i, c := range group {
		if !c.Archived && !c.Leaving && (latest == nil || c.after(*latest)) {
			latest = &group[i]
		}
	}
	switch {
	case latest == nil || !latest.empty():
		return Create, ""
	case latest.ID == selected:
		return Stay, latest.ID
	}
	return Reuse, latest.ID
}

func (c Candidate) empty() bool { return c.MessageCount == 0 && !c.Busy }

func (c Candidate) after(other Candidate) bool {
	return cmp.Or(
		cmp.Compare(c.rank(), other.rank()),
		cmp.Compare(c.UpdatedAt, other.UpdatedAt),
		cmp.Compare(c.ID, other.ID),
	) > 0
}

// rank puts a create in flight after every stored session, since it will be the latest,
// and one with nothing submitted to it last of all, since it counts as the slot.
func (c Candidate) rank() int {
	switch {
	case !c.Creating:
		return 0
	case c.Busy:
		return 1
	}
	return 2
}
