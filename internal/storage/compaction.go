package storage

import (
	"slices"

	"github.com/berth/berth/pkg/contract"
)

const compactions SessionTable[contract.Compaction] = ".compactions"

// Compactions returns a session's compactions, oldest first.
func (tx *Tx) Compactions(sessionID string) ([]contract.Compaction, error) {
	return compactions.List(tx, sessionID, "")
}

// AddCompaction stores c after the session's others. Its anchors are not checked.
func (tx *Tx) AddCompaction(sessionID string, c contract.Compaction) error {
	return compactions.Put(tx, sessionID, string(key{}.number(tx.NextVersion())), c)
}

// pruneCompactions removes the compactions whose anchors are not in h's transcript, in order.
func (tx *Tx) pruneCompactions(h *head) error {
	var stale []key
	err := tx.scan(compactions.prefix().number(h.number), nil, func(e entry) error {
		var c contract.Compaction
		if err := e.read(decodeInto(&c)); err != nil {
			return err
		}
		through, err := tx.indexOf(h, c.ThroughMessageID)
		first := through
		if err == nil && c.FirstKeptMessageID != "" {
			first, err = tx.indexOf(h, c.FirstKeptMessageID)
		}
		if first < 0 || first > through {
			stale = append(stale, slices.Clone(e.key()))
		}
		return err
	})
	for _, k := range stale {
		if err == nil {
			err = tx.delete(k)
		}
	}
	return err
}
