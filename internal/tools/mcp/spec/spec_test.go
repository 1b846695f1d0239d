package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/kit/plainjson"
)

func describe(entries []Entry, err error) (lines []string) {
	for _, e := range entries {
		if e.Err != nil {
			lines = append(lines, fmt.Sprintf("%s: %v", e.Name, e.Err))
		} else {
			lines = append(lines, fmt.Sprintf("%s%s %s", e.Project, e.Name, plainjson.Raw(e.MCPServer)))
		}
	}
	if err != nil {
		lines = append(lines, err.Error())
	}
	return lines
}

func TestProjectFile(t *testing.T) {
	const plain = `a {"command":"x","args":["1"]}`
	for text, want := range map[string]string{
		`{"mcpServers":{"a":{"command":"x","args":["1"]}}}`:                               plain,
		"// ours\r\n{\"mcpServers\":{\"a\":{\"command\":\" x\",\"args\":[1,],},}} // end": plain,
		`{"servers":{"a":{"type":"STDIO","command":["x","1"],"env":null}},"inputs":[]}`:   plain,
		`{"mcpServers":{"z":7,"a":{"command":"x","args":["1"]}}}`:                         plain + "\nz: it must be an object",
		`{"mcpServers":{"a":{"command":"x","args":"1 2"}}}`:                               `a: its "args" has a JSON string`,
		`{"mcpServers":{"a":{"type":"ws","url":"ws://x"}}}`:                               `a: its type is "ws"`,
		`{"mcpServers":{"a":{"url":"x.example/mcp"}}}`:                                    "a: the url must be a whole address",
		`{"a":{"command":"x"}}`: `its servers must be inside "mcpServers"`,
		`{"mcpServers":[]}`:     "it must be an object",
		"{\n\"mcpServers\" {}}": "this is not JSON (line 2",
	} {
		if got := strings.Join(describe(ParseProjectFile([]byte(text))), "\n"); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestAgentFiles(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".claude.json": "\ufeff" + `{"numStartups":3,"mcpServers":{"c":{"type":"http","url":"https://c.example","oauth":{"clientId":"id","callbackPort":"8080"}}},
			"projects":{"/p/":{"history":[],"mcpServers":{"local":{"command":"l","env":{"N":1}}}}}}`,
		".codex/config.toml": `model = "m"
			[mcp_servers.bad]
			args = 1
			[mcp_servers.x]
			url = "https://x.example"
			bearer_token_env_var = "T"
			env_http_headers = { Team = "TEAM" }
			startup_timeout_sec = 20
			tool_timeout_sec = 1.5
			disabled_tools = ["rm"]`,
		".config/opencode/opencode.jsonc": `{"mcp":{ // mine
			"f":{"type":"local","command":["f","{file:~/key}"]},
			"o":{"type":"local","command":["o","-v"],"environment":{"K":"{env:K}"},"enabled":false},
			"r":{"type":"remote","url":"{env:URL}","oauth":false}}}`,
		".cursor/mcp.json": `{"mcpServers":{"u":{"command":"u","args":["${env:V}"]}}}`,
	} {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	var got []string
	for _, file := range AgentFiles(home, func(string) string { return "" }) {
		if entries, err := file.Read(); !os.IsNotExist(err) {
			got = append(got, describe(entries, err)...)
		}
	}
	if len(got) > 2 && strings.HasPrefix(got[2], "bad: ") {
		got[2] = "bad"
	}
	if diff := cmp.Diff([]string{
		`c {"url":"https://c.example","clientId":"id","callbackPort":8080}`,
		`/p/local {"command":"l","env":{"N":"1"}}`,
		"bad",
		`x {"url":"https://x.example","headers":{"Authorization":"Bearer ${T}","Team":"${TEAM:-}"},"disabledTools":["rm"],"startTimeout":20,"callTimeout":2}`,
		"f: it uses {file:...}, which Berth does not fill in: add it with berth mcp add",
		`o {"command":"o","args":["-v"],"env":{"K":"${K:-}"},"disabled":true}`,
		`r {"url":"${URL:-}"}`,
		`u {"command":"u","args":["${env:V}"]}`,
	}, got); diff != "" {
		t.Error(diff)
	}
}
