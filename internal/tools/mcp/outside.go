package mcp

import (
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/spec"
)

// ServersFor returns the servers that a task may use, with their variables filled in,
// for an agent that starts them itself.
func (s *Service) ServersFor(task tools.Task) (list []spec.Entry) {
	p := placeOf(task)
	for _, e := range usable(s.entries(p)) {
		server, err := s.expand(e.setup, p)
		list = append(list, spec.Entry{Name: e.slug, MCPServer: server, Err: err})
	}
	return list
}
