package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/pkg/contract"
)

// ProjectFile is where a project lists its servers for any agent.
const ProjectFile = ".mcp.json"

// A jsonFile has the places where the agents that use JSON keep servers.
type jsonFile struct {
	MCPServers jsonServers `json:"mcpServers"`
	// Servers is VS Code's name for them, and MCP is opencode's.
	Servers jsonServers `json:"servers"`
	MCP     jsonServers `json:"mcp"`
	// Projects are in ~/.claude.json, by folder.
	Projects map[string]struct {
		MCPServers jsonServers `json:"mcpServers"`
	} `json:"projects"`
}

type jsonServers map[string]json.RawMessage

// A jsonServer has the keys of all those agents.
type jsonServer struct {
	Type, Cwd, URL   string
	Command          json.RawMessage // opencode's is a list that has the arguments too
	Args             []scalar
	Env, Environment map[string]scalar
	Headers          map[string]scalar
	OAuth            json.RawMessage // opencode's may be false
	Enabled          *bool
	Disabled         bool
}

// A scalar is a text, which people also write as a bare number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"[{n`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// ParseJSON returns the servers in a file such as .mcp.json, in the order of their names. It takes
// comments and trailing commas. A mistake in one server costs only that one.
func ParseJSON(text []byte) ([]Entry, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	text, err := hujson.Standardize(append(slices.Clip(text), '\n')) // which ends a comment on the last line
	if err != nil {
		return nil, fmt.Errorf("this is not JSON (%.200s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var file jsonFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, errors.New(`it must be an object, whose "mcpServers" is an object with a server under each name`)
	}
	entries := slices.Concat(file.MCPServers.entries(""), file.Servers.entries(""), file.MCP.entries(""))
	for _, project := range slices.Sorted(maps.Keys(file.Projects)) {
		entries = append(entries, file.Projects[project].MCPServers.entries(project)...)
	}
	return entries, nil
}

// ParseProjectFile is [ParseJSON] for a file that is there only to list servers, so that to find
// none in it under a known key is a mistake.
func ParseProjectFile(text []byte) ([]Entry, error) {
	entries, err := ParseJSON(text)
	if err == nil && len(entries) == 0 && namesServer.Match(text) && !bytes.Contains(text, []byte(`"mcpServers"`)) {
		err = errors.New(`its servers must be inside "mcpServers": { }`)
	}
	return entries, err
}

var namesServer = regexp.MustCompile(`"(command|url)"`)

func (servers jsonServers) entries(project string) (entries []Entry) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server, err := parseServer(servers[name])
		entries = append(entries, Entry{Name: name, MCPServer: server, Project: project, Err: cmp.Or(err, Check(server))})
	}
	return entries
}

func parseServer(raw json.RawMessage) (s contract.MCPServer, err error) {
	var j jsonServer
	if err := json.Unmarshal(raw, &j); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return s, fmt.Errorf("its %q has a JSON %s where none belongs: args is a list of texts, and env and headers are objects of texts", strings.ToLower(wrong.Field), wrong.Value)
		}
		return s, errors.New("it must be an object with a command or a url")
	}
	kind := strings.ToLower(strings.TrimSpace(j.Type))
	if !slices.Contains([]string{"", "stdio", "local", "http", "streamable-http", "streamablehttp", "streamable_http", "remote", "sse"}, kind) {
		return s, fmt.Errorf("its type is %.40q, and Berth knows stdio, http and sse", j.Type)
	}
	s = contract.MCPServer{
		Cwd: j.Cwd, URL: strings.TrimSpace(j.URL), SSE: kind == "sse", Disabled: j.Disabled || j.Enabled != nil && !*j.Enabled,
		Env: texts(j.Env, j.Environment), Headers: texts(j.Headers),
	}
	var words []string
	if json.Unmarshal(j.Command, &words) == nil && len(words) > 0 {
		s.Command, s.Args = words[0], words[1:]
	} else if len(j.Command) > 0 && json.Unmarshal(j.Command, &s.Command) != nil {
		return s, errors.New(`its "command" must be a text`)
	}
	s.Command = strings.TrimSpace(s.Command)
	for _, arg := range j.Args {
		s.Args = append(s.Args, string(arg))
	}
	var oauth struct {
		ClientID, ClientSecret, Scope string
		CallbackPort                  json.Number // which may be in quotes
	}
	if bytes.HasPrefix(j.OAuth, []byte("{")) && json.Unmarshal(j.OAuth, &oauth) != nil {
		return s, errors.New(`in its "oauth", callbackPort must be a number, and the rest must be texts`)
	}
	port, _ := oauth.CallbackPort.Float64() // without one, it is 0
	s.ClientID, s.ClientSecret, s.CallbackPort = oauth.ClientID, oauth.ClientSecret, int(port)
	s.Scopes = slices.Collect(strings.FieldsSeq(oauth.Scope))
	return s, nil
}

// texts merges tables. It returns nil if they are all empty.
func texts(tables ...map[string]scalar) (merged map[string]string) {
	for _, table := range tables {
		for name, value := range table {
			merged = with(merged, name, string(value))
		}
	}
	return merged
}

func with(table map[string]string, name, value string) map[string]string {
	if table == nil {
		table = map[string]string{}
	}
	table[name] = value
	return table
}
