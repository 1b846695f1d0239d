package rendercheck

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// quiet is how long a renderer must be silent to count as having done all that it will.
const quiet = 200 * time.Millisecond

// A trial is one run of the renderer's program.
type trial struct {
	*Checker
	screen  *screen
	process *supervisor.Process
	wire    *wire
}

func (c *Checker) start(ctx context.Context, future bool) (*trial, error) {
	screen, err := openScreen()
	if err != nil {
		return nil, fmt.Errorf("make a terminal for the renderer: %w", err)
	}
	process, err := supervisor.Start(ctx, supervisor.Config{Path: c.Path, Env: c.Env, Timeout: c.Timeout, Prepare: screen.attach})
	if err != nil {
		screen.close()
		return nil, err
	}
	t := &trial{c, screen, process, newWire(process.Conn, future)}
	t.wire.notify(string(contract.RendererLaunch), contract.Launch{Options: c.Options})
	go c.host.Serve(ctx, t.wire, &rpc.Peer{Label: "the renderer", Renderer: true}) //nolint:errcheck // the wire has what went wrong
	return t, nil
}

func (t *trial) close() {
	t.process.Stop()
	t.screen.close()
}

// dial returns a second client of the scratch host.
func (t *trial) dial(ctx context.Context) (*contract.Client, error) {
	near, far := net.Pipe()
	go t.host.Serve(ctx, rpc.Lines(far, far), &rpc.Peer{Label: "the check"}) //nolint:errcheck // the calls fail with it
	client := contract.NewClient(rpc.Lines(near, near))
	_, err := contract.AppHandshake.Call(ctx, client, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	return client, err
}

// awaitStart waits for the calls that every renderer starts with.
func (t *trial) awaitStart(ctx context.Context) error {
	if err := t.await(ctx, "call app.handshake", func(s state) bool { return s.first != "" }); err != nil {
		return err
	}
	switch s := t.wire.state(); {
	case s.first != string(contract.AppHandshake):
		return fmt.Errorf("its first call was %s: the host refuses all calls until app.handshake", s.first)
	case s.version != contract.ProtocolVersion:
		return fmt.Errorf("its app.handshake has the protocolVersion %d, and this berth speaks %d", s.version, contract.ProtocolVersion)
	}
	for _, method := range []fmt.Stringer{contract.EventsSubscribe, contract.SessionList} {
		if err := t.await(ctx, "call "+method.String()+" at start", func(s state) bool { return s.calls[method.String()] > 0 }); err != nil {
			return err
		}
	}
	t.awaitQuiet(ctx)
	return t.ended(t.wire.state(), "keep running")
}

// await waits until ok accepts the state of the wire. The error says that the renderer did not do what.
func (t *trial) await(ctx context.Context, what string, ok func(state) bool) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	for {
		s := t.wire.state()
		if ok(s) {
			return nil
		}
		if err := t.ended(s, what); err != nil {
			return err
		}
		select {
		case <-t.wire.changed:
		case <-ctx.Done():
			return fmt.Errorf("within %v it did not %s", t.Timeout, what)
		}
	}
}

// awaitQuiet waits for a pause in the renderer's calls. One that never pauses is not at fault.
func (t *trial) awaitQuiet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 10*quiet)
	defer cancel()
	for {
		select {
		case <-t.wire.changed:
		case <-time.After(quiet):
			return
		case <-ctx.Done():
			return
		}
	}
}

// ended returns how the renderer has come to an end, if it has, with what it printed.
func (t *trial) ended(s state, what string) error {
	if s.exit != nil {
		return fmt.Errorf("it quit with code %d, and did not %s%s", s.exit.Code, what, indented(s.exit.Message))
	}
	if s.err == nil {
		return nil
	}
	how := fmt.Sprintf("its stream broke (%v)", s.err)
	select {
	case <-t.process.Exited():
		how = fmt.Sprintf("it ended (%s)", t.process.Status())
	case <-time.After(quiet):
	}
	return fmt.Errorf("%s, and did not %s%s", how, what, indented(t.process.Output()))
}

func indented(output string) string {
	if output == "" {
		return ""
	}
	return strings.ReplaceAll("\n"+output, "\n", "\n  | ")
}
