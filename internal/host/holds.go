package host

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// holds knows which connections have which tasks open, and lends each task their MCP servers.
type holds struct {
	host *Host
	mu   sync.Mutex
	list []hold
}

type hold struct {
	peer    *rpc.Peer
	task    contract.Session
	servers map[string]contract.MCPServer
	// unwatch stops waiting for the connection's end.
	unwatch func() bool
}

func (h *Host) wireHolds() {
	s := &holds{host: h}
	h.capabilities = append(h.capabilities, "holds")
	// The context of a call that may wait ends with its connection.
	rpc.Handle(h.table, contract.SessionHold, s.hold, rpc.Waits)
	rpc.Handle(h.table, contract.SessionRelease, func(ctx context.Context, p contract.BySession) (contract.OK, error) {
		return contract.OK{OK: s.release(rpc.PeerOf(ctx), p.SessionID)}, nil
	})
}

func (s *holds) hold(ctx context.Context, p contract.HoldParams) (contract.OK, error) {
	task, err := s.host.sessions.Summary(p.SessionID)
	if err != nil {
		return contract.OK{}, err
	}
	peer := rpc.PeerOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Alone && slices.ContainsFunc(s.list, func(h hold) bool { return h.task.ID == task.ID && h.peer != peer }) {
		return contract.OK{}, contract.CodeConflict.Errorf("another editor has this task open")
	}
	s.remove(peer, task.ID)
	s.list = append(s.list, hold{peer, task, p.MCPServers, context.AfterFunc(ctx, func() { s.release(peer, task.ID) })})
	s.lend(task)
	return contract.OK{OK: true}, nil
}

func (s *holds) release(peer *rpc.Peer, id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	task, held := s.remove(peer, id)
	if held {
		s.lend(task)
	}
	return held
}

func (s *holds) remove(peer *rpc.Peer, id string) (task contract.Session, held bool) {
	i := slices.IndexFunc(s.list, func(h hold) bool { return h.task.ID == id && h.peer == peer })
	if i < 0 {
		return task, false
	}
	old := s.list[i]
	old.unwatch()
	s.list = slices.Delete(s.list, i, i+1)
	return old.task, true
}

// lend gives a task the servers of all its holds. Of two with one name, the later hold's is used.
func (s *holds) lend(task contract.Session) {
	servers := map[string]contract.MCPServer{}
	for _, h := range s.list {
		if h.task.ID == task.ID {
			maps.Copy(servers, h.servers)
		}
	}
	s.host.mcp.Lend(task, servers)
}
