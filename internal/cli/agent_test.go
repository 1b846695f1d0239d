//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestRunWithAnAgentAndNoProvider(t *testing.T) {
	u, bin := newUser(t), t.TempDir()
	u.env = append(u.env, "PATH="+bin)
	u.start("run", "--agent", "claude", "Hello").exits(1, "npm install")
	if out := u.start("doctor").exits(1); !strings.Contains(out, "codex-acp") { // for want of a renderer
		t.Errorf("doctor says %s", out)
	}

	script := fmt.Sprintf("#!/bin/sh\nOPENAI_BASE_URL=%s exec %q %s\n", modeltest.New(t, "").URL, u.self(), acptest.Flag)
	if err := os.WriteFile(filepath.Join(bin, "claude-agent-acp"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	u.start("run", "Hello").exits(1, "no model provider", "--agent claude")
	if out := u.start("doctor").exits(1); !strings.Contains(out, "--agent claude") || strings.Contains(out, "codex-acp") {
		t.Errorf("doctor says %s", out)
	}
	for _, step := range [][]string{
		{"Reply 1.\n", "--agent", "Claude", "Hello"},
		{"Reply 2.\n", "-c", "Again"},
		{"Mode free, model large.\n", "--agent", "claude", "-m", "large", "--agent-mode", "free", "/status"},
	} {
		if out := u.start(append([]string{"run"}, step[1:]...)...).exits(0); out != step[0] {
			t.Errorf("%q printed %q, want %q", step[1:], out, step[0])
		}
	}
	u.start("run", "-c", "--agent", "berth", "x").exits(1, "no model provider")
	u.start("run", "--agent", "nobody", "x").exits(1, "choose one of berth, claude")
	u.start("run", "--agent", "claude", "--thinking", "high", "x").exits(2, "--thinking")
	u.start("run", "--agent", "claude", "--mode", "plan", "x").exits(2, "--agent-mode")
	u.start("run", "--agent-mode", "free", "x").exits(2, "needs an outside agent")
}
