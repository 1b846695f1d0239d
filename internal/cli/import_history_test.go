//go:build unix

package cli

import (
	"strings"
	"testing"
)

func TestImportFromAnotherAgent(t *testing.T) {
	const export = `{"info":{"id":"s","title":"Sums"},"messages":[{"info":{"id":"m","role":"user"},"parts":[{"type":"text","text":"Add up"}]}]}`
	u := newUser(t)
	u.rpc() // another process has the data folder
	p := u.command("import", "--from", "opencode", "-")
	p.Stdin = strings.NewReader(export)
	p.start().exits(0)
	u.shows("tasks", "Sums")
	u.write("s.json", export)
	u.shows("import --from opencode --json s.json", `"added":0`, `"unchanged":1`)

	u.write("cut.json", export[:len(export)-9])
	if out := u.start("import", "--from", "opencode", ".").exits(1, "some sessions were not imported"); !strings.Contains(out, "cut.json: it is cut short") {
		t.Errorf("the report is %q", out)
	}
	u.start("import", "--from", "claude").exits(1, "there are no sessions of Claude Code in")
	u.start("import", "--from", "").exits(2, "claude, codex, pi, opencode")
	u.start("import", "--from", "pi", "a", "b").exits(2, "name one file or folder")
}
