package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/pkg/contract"
)

// maxAgentFile bounds another agent's file. Claude Code keeps its history in the same one.
const maxAgentFile = 64 << 20

// An AgentFile is where another agent keeps the user's servers.
type AgentFile struct {
	Agent, Path string
	parse       func([]byte) ([]Entry, error)
}

// AgentFiles returns the files of the agents that Berth knows, whether or not they exist.
func AgentFiles(home string, getenv func(string) string) []AgentFile {
	opencode := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode", "opencode.json")
	return []AgentFile{
		{"claude", filepath.Join(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), ParseJSON},
		{"codex", filepath.Join(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"), parseCodex},
		{"opencode", opencode, parseOpencode},
		{"opencode", opencode + "c", parseOpencode},
		{"cursor", filepath.Join(home, ".cursor", "mcp.json"), ParseJSON},
	}
}

// Read returns the servers in the file.
func (f AgentFile) Read() ([]Entry, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxAgentFile+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxAgentFile {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxAgentFile>>20)
	}
	return f.parse(text)
}

var opencodeVariable = regexp.MustCompile(`\{env:(\w+)\}`)

func parseOpencode(text []byte) ([]Entry, error) {
	entries, err := ParseJSON(text)
	for i := range entries {
		e := &entries[i]
		e.MCPServer = rewrite(e.MCPServer, func(text string) string { return opencodeVariable.ReplaceAllString(text, "$${$1:-}") })
		if e.Command != "" || e.URL != "" { // it was parsed, and its url may make sense only now
			e.Err = Check(e.MCPServer)
		}
		rewrite(e.MCPServer, func(text string) string {
			if strings.Contains(text, "{file:") {
				e.Err = errors.New("it uses {file:...}, which Berth does not fill in: add it with berth mcp add")
			}
			return text
		})
	}
	return entries, err
}

type codexServer struct {
	Command, Cwd, URL string
	Args, Scopes      []string
	Env               map[string]string
	Enabled           *bool
	BearerVariable    string            `toml:"bearer_token_env_var"`
	Headers           map[string]string `toml:"http_headers"`
	HeaderVariables   map[string]string `toml:"env_http_headers"`
	EnabledTools      []string          `toml:"enabled_tools"`
	DisabledTools     []string          `toml:"disabled_tools"`
	StartTimeout      float64           `toml:"startup_timeout_sec"`
	CallTimeout       float64           `toml:"tool_timeout_sec"`
}

func parseCodex(text []byte) (entries []Entry, err error) {
	var file struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		// Each is decoded by itself, so that a mistake costs only one.
		var c codexServer
		table, err := toml.Marshal(file.Servers[name])
		if err == nil {
			err = toml.Unmarshal(table, &c)
		}
		s := contract.MCPServer{
			Command: c.Command, Args: c.Args, Env: c.Env, Cwd: c.Cwd, URL: c.URL, Headers: c.Headers, Scopes: c.Scopes,
			EnabledTools: c.EnabledTools, DisabledTools: c.DisabledTools, Disabled: c.Enabled != nil && !*c.Enabled,
			StartTimeout: int(math.Ceil(c.StartTimeout)), CallTimeout: int(math.Ceil(c.CallTimeout)),
		}
		for header, variable := range c.HeaderVariables {
			s.Headers = with(s.Headers, header, "${"+variable+":-}")
		}
		if c.BearerVariable != "" {
			s.Headers = with(s.Headers, "Authorization", "Bearer ${"+c.BearerVariable+"}")
		}
		entries = append(entries, Entry{Name: name, MCPServer: s, Err: cmp.Or(err, Check(s))})
	}
	return entries, nil
}
