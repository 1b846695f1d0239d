package supervisor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
	"github.com/berth/berth/pkg/contract/plugin"
)

// TestMain makes the test binary a renderer too: the one that $RENDERER names.
func TestMain(m *testing.M) {
	name := os.Getenv("RENDERER")
	switch name {
	case "":
		os.Exit(m.Run())
	case "foreign":
		goplugin.Serve(&goplugin.ServeConfig{
			HandshakeConfig: goplugin.HandshakeConfig{ProtocolVersion: 9, MagicCookieKey: plugin.CookieKey, MagicCookieValue: plugin.CookieValue},
			Plugins:         goplugin.PluginSet{"other": foreign{}},
			GRPCServer:      func(options []grpc.ServerOption) *grpc.Server { return grpc.NewServer(options...) },
		})
	default:
		plugin.Serve(renderers()[name])
	}
}

// foreign is a gRPC plugin with Berth's handshake, and without its service.
type foreign struct {
	goplugin.NetRPCUnsupportedPlugin
	goplugin.GRPCPlugin
}

func (foreign) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func renderers() map[string]func(context.Context, *plugin.Host) error {
	return map[string]func(context.Context, *plugin.Host) error{
		"report": func(ctx context.Context, host *plugin.Host) error {
			host.Notice(fmt.Sprint(host.Launch.Group, " ", host.Launch.Options["port"], " key=", os.Getenv("OPENAI_API_KEY")))
			host.Notice(fmt.Sprint(host.MaySuspend(ctx)))
			return nil
		},
		"fail": func(context.Context, *plugin.Host) error { return errors.New("the port is taken") },
		"crash": func(ctx context.Context, host *plugin.Host) error {
			var runs int
			_ = json.Unmarshal(host.Launch.State, &runs)
			host.Notice(fmt.Sprint("run ", runs))
			_ = host.SaveState(runs + 1)
			_ = host.MaySuspend(ctx) // its answer shows that the state has arrived
			panic("no more colours")
		},
		"type": func(ctx context.Context, host *plugin.Host) error {
			win := host.Bench.NewWindow(contract.Temporary)
			win.NewTask(contract.Temporary)
			if err := host.Bench.Flush(ctx); err != nil {
				return err
			}
			host.Notice(fmt.Sprint(os.Getpid()))
			<-ctx.Done()
			win.SetDraft("last words")
			return ctx.Err()
		},
		"large": func(ctx context.Context, host *plugin.Host) error {
			if err := host.Bench.Flush(ctx); err != nil {
				return err
			}
			created, err := contract.SessionCreate.Call(ctx, host.Client, contract.CreateParams{})
			if err != nil {
				return err
			}
			saved, err := contract.DraftsSet.Call(ctx, host.Client, contract.Draft{SessionID: created.Session.ID, Text: strings.Repeat("x", 4<<20+1)})
			host.Notice(fmt.Sprint(len(saved.Draft.Text)))
			return err
		},
	}
}

func config(t *testing.T, renderer string) supervisor.Config {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return supervisor.Config{Path: self, Timeout: patience, Env: append(os.Environ(),
		"RENDERER="+renderer, "OPENAI_API_KEY=sk-secret", "GORACE=atexit_sleep_ms=0")}
}

// A launcher is a [supervisor.Host] over an in-memory host.
type launcher struct {
	host    *contracttest.Host
	lines   chan string
	unready error
}

func newLauncher(t *testing.T) *launcher {
	return &launcher{host: contracttest.NewHost(t), lines: make(chan string, 100)}
}

func (l *launcher) Launch(context.Context) (contract.Launch, error) {
	return contract.Launch{Group: "/project", Options: map[string]string{"port": "80"}}, l.unready
}

func (l *launcher) Serve(_ context.Context, renderer contract.Conn) error {
	host := l.host.Dial()
	go pass(renderer, host)
	pass(host, renderer)
	return host.Close()
}

func pass(to, from contract.Conn) {
	for {
		if frame, err := from.ReadFrame(); err != nil || to.WriteFrame(frame) != nil {
			return
		}
	}
}

func (l *launcher) Notice(text string) { l.lines <- text }
func (l *launcher) Warn(text string)   { l.lines <- "warning" }
func (l *launcher) MaySuspend() error  { return errors.New("a turn runs") }

func (l *launcher) said() (lines []string) {
	for len(l.lines) > 0 {
		lines = append(lines, <-l.lines)
	}
	return lines
}
