package storage

import "github.com/berth/berth/pkg/contract"

// A Turn is one run of an agent in a session. Its Status is empty while it runs.
type Turn struct {
	ID         string              `json:"id"`
	SessionID  string              `json:"sessionId"`
	ProviderID string              `json:"providerId,omitempty"`
	ModelID    string              `json:"modelId,omitempty"`
	Status     contract.TurnStatus `json:"status,omitempty"`
	ErrorCode  string              `json:"errorCode,omitempty"`
	Usage      *contract.Usage     `json:"usage,omitempty"`
	StartedAt  contract.Time       `json:"startedAt"`
	EndedAt    contract.Time       `json:"endedAt,omitzero"`
	// Hosted says that Berth runs the turn, not an outside agent.
	Hosted bool `json:"hosted,omitempty"`
	// Quiet says that the turn writes no reply.
	Quiet bool `json:"quiet,omitempty"`
}

// Running turns are kept apart, so that recovery does not read the others.
const (
	runningTurns SessionTable[Turn] = ".running"
	endedTurns   SessionTable[Turn] = ".turns"
)

// PutTurn stores a turn that begins or ends. A hosted one moves its session's updatedAt then.
func (tx *Tx) PutTurn(t Turn) error {
	if t.Hosted {
		if _, err := tx.UpdateSession(t.SessionID, func(s *contract.Session) { s.UpdatedAt = tx.Now() }); err != nil {
			return err
		}
	}
	if t.Status == "" {
		return runningTurns.Put(tx, t.SessionID, t.ID, t)
	}
	if err := runningTurns.Delete(tx, t.SessionID, t.ID); err != nil {
		return err
	}
	return endedTurns.Put(tx, t.SessionID, t.ID, t)
}

// Turn returns a session's turn, running or ended, and whether there is one.
func (tx *Tx) Turn(sessionID, turnID string) (Turn, bool, error) {
	if t, found, err := runningTurns.Get(tx, sessionID, turnID); found || err != nil {
		return t, found, err
	}
	return endedTurns.Get(tx, sessionID, turnID)
}

// RunningTurns returns the turns of every session that have not ended.
func (tx *Tx) RunningTurns() (turns []Turn, err error) {
	rows, err := runningTurns.All(tx)
	for _, row := range rows {
		turns = append(turns, row.Value)
	}
	return turns, err
}
