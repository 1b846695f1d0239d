package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/models/secrets"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	goleak.VerifyTestMain(m)
}

// patience bounds a wait that only a failing test sits out.
const patience = time.Minute

// A rig is the service as the only source of a task's tools.
type rig struct {
	*toolstest.Rig
	s *Service
}

func newRig(t *testing.T, mode contract.PermissionMode) *rig {
	r := over(toolstest.New(t, mode))
	r.Use(r)
	return r
}

func over(base *toolstest.Rig) *rig {
	bus, log := &events.Bus{}, hclog.NewNullLogger()
	options := settings.Options{UserFile: filepath.Join(base.Home, "config.toml"), ProjectsChanged: func() {}}
	files, err := settings.Open(base.Context(), base.Permissions.Store, bus, options)
	base.OK(err)
	s := New(Options{
		Store: base.Permissions.Store, Secrets: secrets.New(base.Home, nil), Settings: files, Commands: commands.New(bus, log, base.Sessions.Summary),
		Sessions: base.Sessions, Asker: base.Permissions, Attachments: base.Runner.Attachments, Log: log,
	})
	s.firstStart, s.laterStart = patience, patience
	base.Cleanup(func() { s.Close() })
	return &rig{base, s}
}

// Tools drops the error, at which the rig would fail a test that has a bad server on purpose.
func (r *rig) Tools(ctx context.Context, task tools.Task) ([]tools.Tool, error) {
	set, _ := r.s.Tools(ctx, task)
	return set, nil
}

// restart is a new berth on the same data.
func (r *rig) restart() {
	r.s.Close()
	r.s = over(r.Rig).s
}

func (r *rig) group() contract.Group { return r.Task().Session.Group }

func (r *rig) place() place { return placeOf(r.Task()) }

func (r *rig) add(name string, server contract.MCPServer) {
	r.Helper()
	r.OK(r.s.Add(contract.Temporary, name, server))
}

func (r *rig) userConfig(text string) {
	r.OK(os.WriteFile(r.s.Settings.UserFile, []byte(text), 0o600))
}

func (r *rig) trust() {
	r.OK(r.s.Settings.Trust(r.group(), r.s.Settings.Report(r.group(), nil).Trust.Digest))
}

func (r *rig) offered() (names []string) {
	set, _ := tools.Gather(r.Context(), r.Task(), r)
	for _, tool := range set.Offer(contract.ModeAgent) {
		names = append(names, tool.Name)
	}
	return names
}

func (r *rig) wantOffered(name string, want bool) {
	r.Helper()
	if names := r.offered(); slices.Contains(names, name) != want {
		r.Fatalf("offering %s should be %v, in %v", name, want, names)
	}
}

func (r *rig) status(name string) contract.MCPStatus {
	r.Helper()
	e, err := r.s.find(r.place(), name)
	r.OK(err)
	return e.status()
}

// awaitState waits for a state, and checks that its problem or its log has each text.
func (r *rig) awaitState(name string, want contract.MCPState, texts ...string) {
	r.Helper()
	r.await(func() error {
		status := r.status(name)
		missing := func(text string) bool { return !strings.Contains(status.Problem+status.Log, text) }
		if status.State != want || slices.ContainsFunc(texts, missing) {
			return fmt.Errorf("want %s with %q, got %.900v", want, texts, fmt.Sprintf("%+v", status))
		}
		return nil
	})
}

func (r *rig) await(try func() error) {
	r.Helper()
	for tick, limit := time.Tick(5*time.Millisecond), time.Now().Add(patience); try() != nil; <-tick {
		if time.Now().After(limit) {
			r.Fatal(try())
		}
	}
}

func (r *rig) command(name, argument string, answer contract.DialogAnswer) (contract.Outcome, error) {
	ctx := rpc.WithPeer(r.Context(), &rpc.Peer{Env: r.Task().Env})
	return r.s.Commands.Run(ctx, contract.RunParams{CommandScope: contract.CommandScope{SessionID: r.ID}, Name: name, Argument: argument, Answer: answer})
}

// press presses the button with this label in a server's dialog, and returns the dialog as it is then.
func (r *rig) press(server, label string) *contract.Dialog {
	r.Helper()
	shown, err := r.command("mcp", "", contract.DialogAnswer{Dialog: listDialog, Item: server})
	r.OK(err)
	at := slices.IndexFunc(shown.Dialog.Buttons, func(b contract.Button) bool { return b.Label == label })
	if at < 0 {
		r.Fatalf("there is no %s in %+v", label, shown.Dialog)
	}
	shown, err = r.command("mcp", "", contract.DialogAnswer{Dialog: shown.Dialog.ID, Button: shown.Dialog.Buttons[at].ID})
	r.OK(err)
	return shown.Dialog
}
