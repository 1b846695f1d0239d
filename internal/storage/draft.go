package storage

import "github.com/berth/berth/pkg/contract"

const drafts SessionTable[contract.Draft] = ".drafts"

// Draft returns a session's draft, which is empty if none was stored.
func (tx *Tx) Draft(sessionID string) (contract.Draft, error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return contract.Draft{}, err
	}
	return tx.draft(&h)
}

func (tx *Tx) draft(h *head) (contract.Draft, error) {
	d, _, err := getRow[contract.Draft](tx, drafts.prefix().number(h.number))
	d.SessionID = h.ID
	return d, err
}

// SetDraft replaces a session's draft, and returns it with a new version. An empty draft
// clears it. The session's summary stays as it is.
func (tx *Tx) SetDraft(d contract.Draft) (contract.Draft, error) {
	d.Version = tx.NextVersion()
	return d, drafts.Put(tx, d.SessionID, "", d)
}
