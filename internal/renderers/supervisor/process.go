package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/internal/transport/socket"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/plugin"
)

const (
	defaultTimeout = 5 * time.Second
	// exitTimeout is how long a process has to exit once its stream is closed.
	exitTimeout = time.Second
)

// A Config says how to start a renderer.
type Config struct {
	// Path is the executable, as [Find] returns it.
	Path string
	// Env is the renderer's environment. Provider keys are taken out.
	Env []string
	// Stdin is the renderer's standard input, if it is to have one.
	Stdin *os.File
	// Log, if set, gets all that the renderer prints.
	Log hclog.Logger
	// Timeout is how long the renderer has to start, and to shut down. It defaults to 5 s.
	Timeout time.Duration
	// Prepare, if set, may change the command before it starts.
	Prepare func(*exec.Cmd)
	// Reopen, if set, is asked by [Run] once the user has quit the renderer and the terminal is
	// restored. If it says so, the renderer starts again where it was.
	Reopen func() bool
}

func (c Config) timeout() time.Duration { return cmp.Or(c.Timeout, defaultTimeout) }

// A Process is a running renderer. It must be ended with [Process.Stop] or [Process.Kill].
type Process struct {
	// Conn is the renderer's stream, on which nothing has been sent yet.
	Conn contract.Conn

	child  *child
	client *goplugin.Client
}

// Start launches a renderer and opens its stream. A program that turns out not to be one
// is killed, and reported as a [*StartError].
func Start(ctx context.Context, cfg Config) (*Process, error) {
	log := cfg.Log
	if log == nil {
		log = hclog.NewNullLogger()
	}
	dir, err := socket.TempDir()
	if err != nil {
		return nil, err
	}
	// The one connection outlives its socket file, so not even kill -9 leaves the folder.
	defer os.RemoveAll(dir)

	c := newChild(cfg, log.Named(filepath.Base(cfg.Path)))
	p := &Process{child: c, client: goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  contract.ProtocolVersion,
			MagicCookieKey:   plugin.CookieKey,
			MagicCookieValue: plugin.CookieValue,
		},
		Plugins:          goplugin.PluginSet{},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		// On Windows the plugin listens on loopback, where any user could connect.
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: dir},
		SkipHostEnv:      true,
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, _ string) (runner.Runner, error) {
			c.cmd.Env = append(shell.WithoutKeys(cfg.Env), spec.Env...)
			return c, nil
		},
		SyncStdout: c.output,
		SyncStderr: c.output,
		Logger:     log.Named("plugin"),
	})}

	starting, cancel := context.WithTimeout(ctx, cfg.timeout())
	defer cancel()
	c.giveUp = starting
	p.Conn, err = p.connect()
	if c.established() && err == nil {
		return p, nil
	}
	p.Kill()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, c.diagnose(cfg, starting.Err() != nil, err)
}

func (p *Process) connect() (contract.Conn, error) {
	protocol, err := p.client.Client()
	if err != nil {
		return nil, err
	}
	grpc, ok := protocol.(*goplugin.GRPCClient)
	if !ok {
		return nil, fmt.Errorf("it speaks %T, not gRPC", protocol)
	}
	return plugin.Connect(context.Background(), grpc.Conn)
}

// Pid returns the renderer's process id.
func (p *Process) Pid() int { return p.child.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.child.exited }

// Status says how the process ended, such as "exit status 2". It waits until it has.
func (p *Process) Status() string {
	<-p.child.exited
	return p.child.cmd.ProcessState.String()
}

// Output returns some lines of what the renderer printed: the last ones, or the start of a panic.
func (p *Process) Output() string { return p.child.output.excerpt() }

// Stop hangs up, and kills the process if it does not then exit by itself.
func (p *Process) Stop() {
	p.Conn.Close()
	// go-plugin's own request to exit has no deadline, and hangs on a frozen process.
	force := time.AfterFunc(exitTimeout, p.child.kill)
	defer force.Stop()
	p.client.Kill()
}

// Kill ends the process at once, and waits until it is gone.
func (p *Process) Kill() {
	p.child.kill()
	p.client.Kill()
}
