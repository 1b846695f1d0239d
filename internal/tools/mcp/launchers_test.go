package mcp

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

func TestAServerThatMayRunTheProjectsCodeWaitsForTrust(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.Put("node_modules/.bin/docs", "")
	r.Put("server.js", "")
	r.userConfig("[mcp.listed]\ncommand = 'npx'\n[mcp.away]\ncommand = 'npx'\ncwd = '~/'\n")
	r.OK(r.s.Add(r.group(), "local", contract.MCPServer{Command: "npx"}))
	r.add("stored", contract.MCPServer{Command: "npx"})
	want := func(state contract.MCPState, names ...string) {
		t.Helper()
		for _, name := range names {
			if got := r.status(name); got.State != state {
				t.Errorf("%s should be %s: %+v", name, state, got)
			}
		}
	}
	want(contract.MCPNeedsTrust, "listed", "stored")
	want(contract.MCPIdle, "away", "local")
	r.trust()
	r.add("plain", mcptest.Command("small"))
	want(contract.MCPIdle, "listed", "stored", "plain")

	for line, file := range map[string]string{
		"npx -y docs": "node_modules", "cmd /c npx.cmd docs": "node_modules", "/usr/bin/python3.12 -u -m docs": ".", "node server.js": "server.js",
		"uv run docs": "", "uvx docs": "", "python3 /opt/docs.py": "", "files-server .": "", "snpx": "",
	} {
		if file != "" {
			file = filepath.Join(r.Project, file)
		}
		if got := codeIn(r.Project, strings.Fields(line)); got != file {
			t.Errorf("%s takes code from %q, want %q", line, got, file)
		}
	}
}
