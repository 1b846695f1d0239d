package storage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// A Charge is what some requests to one model have cost.
type Charge struct {
	At contract.Time
	// Model is PROVIDER/MODEL, as the user is to read it.
	Model string
	contract.Spending
	// Once, if it is not empty, names the charge. The ledger takes each name once.
	Once string
}

// A ledgerRow belongs to no session, so that deleting a task does not erase what it cost.
type ledgerRow struct {
	contract.UsageRow
	// Group is the project's number, which follows it when it is relinked.
	Group int64 `json:"group"`
}

const (
	ledger  Table[ledgerRow] = ".ledger"
	charged Table[bool]      = ".charged"
)

// AddCharge enters a charge in the ledger, under its day and a session's project.
func (tx *Tx) AddCharge(sessionID string, c Charge) error {
	h, err := tx.head(sessionID)
	if err != nil {
		return err
	}
	if c.Once != "" {
		if _, found, err := charged.Get(tx, c.Once); found || err != nil {
			return err
		} else if err := charged.Put(tx, c.Once, true); err != nil {
			return err
		}
	}
	day := c.At.Time().Local().Format(time.DateOnly)
	name := fmt.Sprintf("%s %d %s", day, h.group, c.Model)
	old, _, err := ledger.Get(tx, name)
	if err != nil {
		return err
	}
	return ledger.Put(tx, name, ledgerRow{contract.UsageRow{Day: day, Project: h.Group, Model: c.Model, Spending: old.Plus(c.Spending)}, h.group})
}

// Ledger returns the ledger's rows from a day on, oldest day first.
func (tx *Tx) Ledger(since string) ([]contract.UsageRow, error) {
	stored, err := ledger.List(tx, "")
	rows := []contract.UsageRow{}
	for _, row := range stored {
		if row.Day < since {
			continue
		}
		project, err := tx.group(row.Group)
		if err != nil {
			return nil, err
		}
		row.Project = cmp.Or(project.path, row.Project)
		rows = append(rows, row.UsageRow)
	}
	return rows, err
}

// A TokenCount is a count of tokens that was stored with no charge: by Berth before it kept a
// ledger, by an import, or by an agent that uses the protocol.
type TokenCount struct {
	// At is 0 if the time is not known.
	At                  contract.Time
	ProviderID, ModelID string
	Usage               contract.Usage
}

// TokenCounts returns those of a session's replies, in every version, so one may come twice.
// If its replies have no counts at all, it returns those of its turns.
func (tx *Tx) TokenCounts(sessionID string) (counts []TokenCount, err error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return nil, err
	}
	versions, err := tx.branches(sessionID)
	for _, v := range append(versions, branch{contract.Revision{MessageCount: h.MessageCount}, h.gen}) {
		err = errors.Join(err, tx.eachRecord(v.Gen, 0, v.MessageCount, func(_ int, r record) error {
			if !bytes.Contains(r.others, []byte(`"usage":`)) { // most need no decoding
				return nil
			}
			r.content = nil
			if m, err := r.message(); err == nil && m.Usage != nil && m.Spent == nil {
				count := TokenCount{ProviderID: m.ProviderID, ModelID: m.ModelID, Usage: *m.Usage}
				_ = count.At.UnmarshalText(r.createdAt) // a client may store any text there
				counts = append(counts, count)
			}
			return nil
		}))
	}
	if len(counts) > 0 || err != nil {
		return counts, err
	}
	turns, err := endedTurns.List(tx, sessionID, "")
	for _, turn := range turns {
		if turn.Usage != nil {
			counts = append(counts, TokenCount{turn.EndedAt, turn.ProviderID, turn.ModelID, *turn.Usage})
		}
	}
	return counts, err
}

// A CountMark changes whenever a session's [Tx.TokenCounts] may have. Revisions and an outside
// agent's turns are stored with no new version of the session, so it covers those too.
type CountMark struct {
	Version int64 `json:"version"`
	Turns   int   `json:"turns"`
}

// counted has one record for a session, with no name: its mark when it was last counted.
const counted SessionTable[CountMark] = ".counted"

// Uncounted returns the sessions that have changed since [Tx.MarkCounted], with their marks.
func (tx *Tx) Uncounted() (changed []Row[CountMark], err error) {
	err = tx.eachHead(func(h head) error {
		mark := CountMark{Version: h.Version}
		versions, err := tx.branches(h.ID)
		for _, v := range versions {
			mark.Version = max(mark.Version, v.Gen)
		}
		err = errors.Join(err, tx.scan(endedTurns.prefix().number(h.number), nil, func(entry) error {
			mark.Turns++
			return nil
		}))
		last, _, err2 := counted.Get(tx, h.ID, "")
		if mark != last {
			changed = append(changed, Row[CountMark]{h.ID, mark})
		}
		return errors.Join(err, err2)
	})
	return changed, err
}

// MarkCounted records that sessions, as [Tx.Uncounted] found them, are in the ledger.
func (tx *Tx) MarkCounted(sessions []Row[CountMark]) error {
	for _, s := range sessions {
		if err := unlessMissing(counted.Put(tx, s.SessionID, "", s.Value)); err != nil {
			return err
		}
	}
	return nil
}
