package mcp

import (
	"maps"
	"reflect"
	"slices"

	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

// fromEditor is the source of a server that is lent.
const fromEditor = "the editor"

// A loan is the servers that an editor brought for one task. Nothing of them is stored.
type loan struct {
	project contract.Group
	servers map[string]contract.MCPServer
}

// Lend gives one task servers of its own, in place of those that it was lent before.
func (s *Service) Lend(task contract.Session, servers map[string]contract.MCPServer) {
	s.mu.Lock()
	old := s.loans[task.ID].servers
	changed := len(old)+len(servers) > 0 && !reflect.DeepEqual(old, servers)
	if s.loans[task.ID] = (loan{task.Group, servers}); len(servers) == 0 {
		delete(s.loans, task.ID)
	}
	s.retireWhere(func(key serverKey, v *server) bool {
		return key.task == task.ID && !reflect.DeepEqual(servers[key.name], v.MCPServer)
	})
	s.mu.Unlock()
	if changed {
		s.settingsChanged()
	}
}

// lentSetups returns the servers that are lent to a task or, with no task, to any in a project.
func (s *Service) lentSetups(project contract.Group, task string) (list []setup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.loans)) {
		l := s.loans[id]
		if id != task && (task != "" || l.project != project) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(l.servers)) {
			// An editor's servers are the user's for every project, so a launcher among them needs trust.
			u := setup{name: name, source: fromEditor, MCPServer: l.servers[name], lentTo: id, everywhere: true}
			if err := spec.Check(u.MCPServer); err != nil {
				u.barred, u.why = contract.MCPBroken, err.Error()
			}
			list = append(list, u)
		}
	}
	return list
}
