//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (u *user) writeProjectConfig(text string) {
	dir := filepath.Join(u.project, ".berth")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(text), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func TestTrustAsksOnlyOnATerminal(t *testing.T) {
	const request = `models."a/b".price.input = 1.5`
	u := newUser(t)
	u.writeProjectConfig(request)
	p := u.command("trust")
	keyboard, _ := p.startOnTerminal()
	p.prints(&p.stdout, "Trust this?")
	_, _ = keyboard.WriteString("\n")
	p.exits(1)
	if got := u.start("config").exits(0, "until you trust them"); strings.Contains(got, request) {
		t.Errorf("in force before it is trusted:\n%s", got)
	}
	for _, command := range []string{"trust", "config"} {
		if got := u.start(command, u.project).exits(0); !strings.Contains(got, request) {
			t.Errorf("%s printed:\n%s", command, got)
		}
	}
	u.start("trust", "--revoke").exits(0)
	u.start("config").exits(0, "until you trust them")
}

func TestConfigSaysWhatHasNoEffect(t *testing.T) {
	u := newUser(t)
	u.writeProjectConfig("\nmodel = 'nobody/x'")
	u.start("config").exits(1, `config.toml:2: model: there is no provider "nobody"`)

	owners := u.env
	u.env = append(owners, "BERTH_CONFIG="+filepath.Join(u.data, "mistyped.toml"))
	u.start("config").exits(1, "mistyped.toml, which does not exist")
	u.rpc()
	u.env = append(owners, "BERTH_CONFIG="+filepath.Join(u.project, ".berth", "config.toml"))
	u.start("config").exits(1, "config.toml is not read")
}
