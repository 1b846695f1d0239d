package storage

import (
	"cmp"
	"iter"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A Listing is the result of [Tx.List]. Its sessions stay as they were stored until they are
// asked for, because a decoded one takes several times the memory.
type Listing struct {
	// Rest is the result but for its sessions.
	Rest contract.ListResult
	// Adjust, if it is set, may change each session as it is decoded.
	Adjust func(*contract.Session)

	found []*listItem
}

// A listItem is a head's record, with what orders it and what [Tx.resolve] made of it.
type listItem struct {
	updatedAt contract.Time
	id        string
	record    string
	group     contract.Group
	version   int64
	pinned    bool
}

func (h *head) item(record string) *listItem {
	return &listItem{h.UpdatedAt, h.ID, record, h.Group, h.Version, h.Pinned}
}

func listOrder(a, b *listItem) int {
	if a.updatedAt != b.updatedAt {
		return cmp.Compare(b.updatedAt, a.updatedAt)
	}
	return strings.Compare(b.id, a.id)
}

// Len returns the number of sessions.
func (l Listing) Len() int { return len(l.found) }

// heads yields the sessions with their traits still encoded. Each takes the place of the one before.
func (l Listing) heads() iter.Seq2[int, *head] {
	return func(yield func(int, *head) bool) {
		var h head
		for i, s := range l.found {
			_ = h.decodeRecord(s.record) // it was decoded when it was found
			if h.Group, h.Version = s.group, s.version; l.Adjust != nil {
				l.Adjust(&h.Session)
			}
			if !yield(i, &h) {
				return
			}
		}
	}
}

// Decoded returns the whole result.
func (l Listing) Decoded() (result contract.ListResult, err error) {
	result = l.Rest
	result.Sessions = make([]contract.Session, l.Len())
	for i, h := range l.heads() {
		result.Sessions[i] = h.Session
		if result.Sessions[i].Traits, err = decodeTraits(h.traits); err != nil {
			return contract.ListResult{}, err
		}
	}
	return result, nil
}
