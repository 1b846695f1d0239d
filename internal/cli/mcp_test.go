//go:build unix

package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/pkg/contract"
)

func (u *user) addServer(name, kind string, flags ...string) *process {
	server := mcptest.Command(kind)
	return u.start(append(append(append([]string{"mcp", "add", name}, flags...), "--", server.Command), server.Args...)...)
}

func (u *user) wantOutput(got string, patterns ...string) {
	u.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(got) {
			u.t.Errorf("want %s in:\n%s", pattern, got)
		}
	}
}

func TestMCPServersAreAddedUsedAndRemoved(t *testing.T) {
	u := newUser(t).withModel("call mcp__good__getenv {\"text\":\"TOKEN\"}\n\ntext Done.")
	u.addServer("good", "small", "--env", "TOKEN=hush", "--trust-read-only").exits(0)
	u.addServer("good", "small").exits(1, "already")
	u.addServer("bad", "dies", "--project").exits(0)
	u.start("mcp", "add", "x", "npx", "-y", "pkg").exits(2, "put -- before")
	u.start("mcp", "add", "x", "ftp://x.example").exits(1, "https://")
	u.addServer("x", "small", "--client-secret", "s").exits(2, "for a URL")
	u.wantOutput(u.start("mcp", "list").exits(0), `good +running +2 tools, 1 prompt, 2 resources`, "bad: it exited with status 2\n  no licence")
	u.wantOutput(u.start("run", "--json", "Go").exits(0), `\[hush\]`)
	u.start("mcp", "login", "good").exits(1, "has no login")
	u.start("mcp", "remove", "good").exits(0)
	u.start("mcp", "remove", "bad").exits(0)
	u.start("mcp", "remove", "good").exits(1, "there is no MCP server")
	u.wantOutput(u.start("mcp", "list").exits(0), "No MCP server")
}

func TestMCPLogin(t *testing.T) {
	u, guarded := newUser(t), mcptest.NewGuarded(t)
	u.start("mcp", "add", "s", guarded.URL+"/mcp").exits(0)
	u.wantOutput(u.start("mcp", "list").exits(0), "s +needs login")
	login := u.start("mcp", "login", "s", "--no-browser")
	login.prints(&login.stdout, "state=")
	mcptest.Visit(t, regexp.MustCompile(`http\S+`).FindString(login.stdout.String()))
	u.wantOutput(login.exits(0), "Logged in to s")
	u.wantOutput(u.start("mcp", "list").exits(0), "s +running")
	u.start("mcp", "logout", "s").exits(0)
	u.wantOutput(u.start("mcp", "list").exits(0), "s +needs login")
}

func TestMCPImportIsSafeToRepeat(t *testing.T) {
	u, home := newUser(t), t.TempDir()
	u.env = append(u.env, "HOME="+home)
	u.wantOutput(u.start("mcp", "import").exits(0), "Found no server in .*claude.json")
	text := `{"mcpServers":{"a":{"command":"a"},"b":{}},"projects":{"` + u.project + `":{"mcpServers":{"here":{"command":"h"}}},"/gone":{"mcpServers":{"far":{"command":"f"}}}}}`
	if err := os.WriteFile(filepath.Join(home, ".claude.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	u.wantOutput(u.start("mcp", "import", "--dry-run").exits(0), "Found a from claude")
	u.wantOutput(u.start("mcp", "import").exits(0), "Added a from claude", "Added here", "Skipped b from claude: it needs a command", "Skipped far")
	u.wantOutput(u.start("mcp", "import").exits(0), "Skipped a from claude: one of that name is stored")
	u.wantOutput(u.start("mcp", "list", "--no-start").exits(0), "a +idle", "here +idle")
}

func TestAServersTreeEndsWithAKilledBerth(t *testing.T) {
	u := newUser(t)
	u.addServer("s", "parent").exits(0)
	owner := u.rpc()
	var child int
	eventually(func() bool {
		var list contract.MCPStatusList
		_ = json.Unmarshal([]byte(u.start("mcp", "list", "--json").exits(0)), &list)
		child, _ = strconv.Atoi(strings.TrimSpace(list.Servers[0].Log))
		return child > 0
	})
	if child == 0 || syscall.Kill(child, 0) != nil {
		t.Fatalf("the server's child, %d, does not run", child)
	}
	owner.kill()
	if !eventually(func() bool { return syscall.Kill(child, 0) != nil }) {
		t.Error("the server's child outlived berth")
	}
}

func TestMCPImportFailsIfAServerCannotBeStored(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "HOME="+u.project)
	u.write(".claude.json", `{"mcpServers":{"a":{"command":"a","env":{"TOKEN":"hush"}}}}`)
	u.must(os.WriteFile(filepath.Join(u.data, "secrets.json"), []byte("{"), 0o600))
	u.start("mcp", "import").exits(1, "a from claude", "damaged")
}
