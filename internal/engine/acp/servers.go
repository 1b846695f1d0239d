package acp

import (
	"fmt"
	"maps"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/kit/proctree"
	"github.com/berth/berth/internal/tools/mcp/spec"
)

// passOn adds the user's MCP servers to a launch, and returns a notice for each that is left out.
func (l *launch) passOn(entries []spec.Entry) (notices []string) {
	for _, entry := range entries {
		var why string
		switch {
		case entry.Err != nil:
			why = entry.Err.Error()
		case len(entry.EnabledTools)+len(entry.DisabledTools) > 0:
			why = "it cannot be kept to some of a server's tools"
		case entry.Cwd != "":
			why = "it cannot be told a server's folder"
		default:
			l.servers = append(l.servers, serverOf(entry, l.env))
			continue
		}
		notices = append(notices, l.withoutServer(entry.Name, why))
	}
	return notices
}

func (a agent) withoutServer(name, why string) string {
	return fmt.Sprintf("%s was not given the MCP server %s: %s.", a.label, name, why)
}

func serverOf(entry spec.Entry, env []string) sdk.McpServer {
	if entry.Command != "" {
		stdio := &sdk.McpServerStdio{Name: entry.Name, Command: entry.Command, Args: append([]string{}, entry.Args...), Env: []sdk.EnvVariable{}}
		if path, found := proctree.Find(entry.Command, env); found {
			stdio.Command = path
		}
		for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
			stdio.Env = append(stdio.Env, sdk.EnvVariable{Name: name, Value: entry.Env[name]})
		}
		return sdk.McpServer{Stdio: stdio}
	}
	headers := []sdk.HttpHeader{}
	for _, name := range slices.Sorted(maps.Keys(entry.Headers)) {
		headers = append(headers, sdk.HttpHeader{Name: name, Value: entry.Headers[name]})
	}
	if entry.SSE {
		return sdk.McpServer{Sse: &sdk.McpServerSseInline{Type: "sse", Name: entry.Name, Url: entry.URL, Headers: headers}}
	}
	return sdk.McpServer{Http: &sdk.McpServerHttpInline{Type: "http", Name: entry.Name, Url: entry.URL, Headers: headers}}
}

// reaches reports whether the agent has a server's transport.
func (s *session) reaches(server sdk.McpServer) bool {
	return (server.Http == nil || s.can.McpCapabilities.Http) && (server.Sse == nil || s.can.McpCapabilities.Sse)
}

// unreached returns a notice for each server whose transport the agent lacks.
func (s *session) unreached() (notices []string) {
	for _, server := range s.servers {
		if !s.reaches(server) {
			notices = append(notices, s.withoutServer(valueOf(server.Http).Name+valueOf(server.Sse).Name, "it does not have that transport"))
		}
	}
	return notices
}
