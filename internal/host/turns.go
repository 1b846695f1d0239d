package host

import (
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A Turn is a turn that this process is running.
type Turn struct {
	ID        string
	SessionID string
	Title     string
	// Peer is the connection that the prompt came through. It may have ended.
	Peer *rpc.Peer
	// Waiting says that it waits for an approval.
	Waiting bool
	// Unsaved says why its latest text could not be stored, if so.
	Unsaved string
}

// Turns lists the turns that this process is running, oldest first, with a channel that is
// closed when the list changes. A turn that an outside agent began with session.beginTurn
// is not work of this process, and is left out.
func (h *Host) Turns() ([]Turn, <-chan struct{}) {
	running, changed := h.sessions.Turns()
	var turns []Turn
	for _, turn := range running {
		turns = append(turns, Turn{
			ID: turn.ID, SessionID: turn.SessionID, Title: turn.Session.Title, Peer: turn.Peer,
			Waiting: h.sessions.Status(turn.SessionID) == contract.StatusWaiting,
			Unsaved: h.sessions.Live(turn.SessionID).Unsaved,
		})
	}
	return turns, changed
}

// StopTurn asks a turn to stop and keep its text so far. It does not wait.
func (h *Host) StopTurn(id string) {
	running, _ := h.sessions.Turns()
	for _, turn := range running {
		if turn.ID == id {
			turn.Stop()
		}
	}
}
