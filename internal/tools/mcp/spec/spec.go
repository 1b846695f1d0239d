// Package spec reads and checks the settings of MCP servers: Berth's own, a project's .mcp.json,
// and the files of other agents. It starts nothing.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/net/http/httpguts"

	"github.com/berth/berth/pkg/contract"
)

// Section is the part of config.toml that sets up servers.
type Section struct {
	Servers map[string]Table `toml:"mcp" config:"trusted,whole"`
	// Budget is how many tokens of tools a request may hold before the model must search for them.
	Budget int `toml:"mcp_tool_budget"`
}

// A Table is a [contract.MCPServer] as config.toml spells it.
type Table struct {
	Command           string            `toml:"command"`
	Args              []string          `toml:"args"`
	Env               map[string]string `toml:"env" config:"secret"`
	Cwd               string            `toml:"cwd"`
	URL               string            `toml:"url"`
	Headers           map[string]string `toml:"headers" config:"secret"`
	SSE               bool              `toml:"sse"`
	ClientID          string            `toml:"client_id"`
	ClientSecret      string            `toml:"client_secret" config:"secret"`
	ClientMetadataURL string            `toml:"client_metadata_url"`
	ClientCredentials bool              `toml:"client_credentials"`
	CallbackPort      int               `toml:"callback_port"`
	Scopes            []string          `toml:"scopes"`
	EnabledTools      []string          `toml:"enabled_tools"`
	DisabledTools     []string          `toml:"disabled_tools"`
	TrustReadOnly     bool              `toml:"trust_read_only"`
	Disabled          bool              `toml:"disabled"`
	StartTimeout      int               `toml:"start_timeout"`
	CallTimeout       int               `toml:"call_timeout"`
}

// An Entry is a server as a file has it.
type Entry struct {
	Name string
	contract.MCPServer
	// Project is the folder that it is for, or "" for any.
	Project string
	// Err says why it cannot be used.
	Err error
}

// maxSeconds bounds a timeout at a day.
const maxSeconds = 24 * 60 * 60

// Check returns what is wrong with a server's settings, or nil.
func Check(s contract.MCPServer) error {
	switch {
	case strings.TrimSpace(s.Command) == "" && s.URL == "":
		return errors.New("it needs a command or a url")
	case s.Command != "" && s.URL != "":
		return errors.New("it has both a command and a url: keep one")
	case s.CallbackPort < 0 || s.CallbackPort > 65535:
		return errors.New("the callback port must be from 1 to 65535")
	case min(s.StartTimeout, s.CallTimeout) < 0 || max(s.StartTimeout, s.CallTimeout) > maxSeconds:
		return fmt.Errorf("a timeout is in seconds, from 1 to %d", maxSeconds)
	case s.ClientCredentials && (s.ClientID == "" || s.ClientSecret == ""):
		return errors.New("client credentials need a client id and a client secret")
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %.40q has a character that HTTP does not allow", name)
		}
	}
	for name := range s.Env {
		if name == "" || strings.Contains(name, "=") {
			return fmt.Errorf("%.40q cannot be the name of a variable", name)
		}
	}
	if s.URL == "" || variable.MatchString(s.URL) {
		return nil
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the url must be a whole address that starts with https:// or http://")
	}
	return nil
}

// Target returns a server's command line, or its URL without the parts that may hold a key.
func Target(s contract.MCPServer) string {
	if s.Command != "" {
		return shellquote.Join(append([]string{s.Command}, s.Args...)...)
	}
	address, _, _ := strings.Cut(s.URL, "?")
	return userInfo.ReplaceAllString(address, "//")
}

var (
	userInfo = regexp.MustCompile(`//[^/]*@`)
	// variable matches ${NAME}, ${NAME:-default}, and the ${env:NAME} of editors.
	variable = regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}`)
)

// Expand returns a server with its variables filled in. A ~/ that starts the command or the
// folder is the user's home.
func Expand(s contract.MCPServer, lookup func(name string) (string, bool)) (contract.MCPServer, error) {
	var missing error
	s = rewrite(s, func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(written string) string {
			parts := variable.FindStringSubmatch(written)
			value, set := lookup(parts[1])
			if !set && parts[2] == "" {
				missing = fmt.Errorf("its settings use %s, which is not set: set it before you start berth, or write ${%s:-default}", written, parts[1])
			}
			return cmp.Or(value, strings.TrimPrefix(parts[2], ":-"))
		})
	})
	home, _ := lookup("userHome")
	for _, path := range []*string{&s.Command, &s.Cwd} {
		if strings.HasPrefix(*path, "~/") {
			*path = home + (*path)[1:]
		}
	}
	return s, cmp.Or(missing, Check(s))
}

// rewrite returns a copy of s in which each text that may hold a variable has been through change.
func rewrite(s contract.MCPServer, change func(string) string) contract.MCPServer {
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, text := range []*string{&s.Command, &s.Cwd, &s.URL, &s.ClientID, &s.ClientSecret} {
		*text = change(*text)
	}
	for i, arg := range s.Args {
		s.Args[i] = change(arg)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for name, value := range table {
			table[name] = change(value)
		}
	}
	return s
}
