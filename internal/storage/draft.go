package storage

import "github.com/berth/berth/pkg/contract"

const drafts SessionTable[contract.Draft] = ".drafts"

// Draft returns a session's draft, which is empty if none was stored.
func (tx *Tx) Draft(sessionID string) (contract.Draft, error) {
	prefix, err := drafts.of(tx, sessionID)
	if err != nil {
		return contract.Draft{}, err
	}
	d, _, err := getRow[contract.Draft](tx, prefix)
	d.SessionID = sessionID
	return d, err
}

// SetDraft replaces a session's draft, and returns it with a new version. An empty draft
// clears it. The session's summary stays as it is.
func (tx *Tx) SetDraft(d contract.Draft) (contract.Draft, error) {
	d.Version = tx.NextVersion()
	return d, drafts.Put(tx, d.SessionID, "", d)
}
