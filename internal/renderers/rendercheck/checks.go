package rendercheck

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

// A check is one duty of a renderer. It runs once the renderer has started and gone quiet.
type check struct {
	name string
	run  func(*trial, context.Context) error
	// future has the host add fields to all that it sends, as a later version may.
	future bool
	// advice follows a failure whose cause the error cannot know.
	advice string
}

func checks() []check {
	return []check{
		{name: "handshake and version", run: func(*trial, context.Context) error { return nil }},
		{name: "reloads after a resync", run: (*trial).checkResync},
		{name: "shuts down on request", run: (*trial).checkShutdown},
		{name: "exits when the host dies", run: (*trial).checkOrphan},
		{name: "creates no session at start", run: (*trial).checkNoSession},
		{
			name: "tolerates unknown events and fields", run: (*trial).checkUnknown, future: true,
			advice: "Later hosts add events and fields: skip what you do not know.",
		},
		{
			name: "takes a large frame", run: (*trial).checkLargeFrame,
			advice: fmt.Sprintf("A frame may have %d MiB, and gRPC receives 4 MiB unless it is told otherwise.", contract.MaxFrame>>20),
		},
	}
}

func (t *trial) checkResync(ctx context.Context) error {
	err := t.resync(ctx)
	t.ignoresResync = err != nil
	return err
}

func (t *trial) resync(ctx context.Context) error {
	before := t.wire.state().calls[string(contract.SessionList)]
	t.wire.notify(string(contract.HostResync), contract.None{})
	return t.await(ctx, "call session.list after host.resync, which says that events were lost", func(s state) bool {
		return s.calls[string(contract.SessionList)] > before
	})
}

func (t *trial) checkShutdown(ctx context.Context) error {
	err := t.shutDown(ctx)
	t.ignoresShutdown = err != nil
	return err
}

func (t *trial) shutDown(ctx context.Context) error {
	t.wire.notify(string(contract.RendererShutdown), contract.None{})
	err := t.await(ctx, "answer renderer.shutdown with renderer.exit, without which an end is a crash", func(s state) bool {
		return s.exit != nil
	})
	if exit := t.wire.state().exit; err == nil && exit.Code != 0 {
		return fmt.Errorf("it exited with code %d, not 0: %s", exit.Code, exit.Message)
	}
	return err
}

func (t *trial) checkOrphan(ctx context.Context) error {
	t.process.Conn.Close()
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	select {
	case <-t.process.Exited():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("it still ran %v after its stream ended: exit then, or it outlives a berth that is killed", t.Timeout)
	}
}

// checkNoSession looks at the calls, so it does not matter what earlier checks have stored.
func (t *trial) checkNoSession(ctx context.Context) error {
	err := t.stillWorks(ctx)
	calls := t.wire.state().calls
	for _, method := range []fmt.Stringer{contract.SessionCreate, contract.SessionImport, contract.SessionFork} {
		if calls[method.String()] > 0 {
			return fmt.Errorf("it called %s with no user: open on the home, and create on New Task or the first prompt", method)
		}
	}
	return err
}

func (t *trial) checkUnknown(ctx context.Context) error {
	id := uuid.NewString()
	if err := t.makeEvents(ctx, id); err != nil {
		return err
	}
	t.wire.notify("future.event", struct {
		Items []any `json:"items"`
	}{[]any{1, "two", nil}})
	t.wire.notify(string(contract.AgentEvent), contract.AgentUpdate{SessionID: id, Event: contract.Change{Type: "future.change"}})
	return t.stillWorks(ctx)
}

// makeEvents has another client make a session with a message, for the renderer to hear of.
func (t *trial) makeEvents(ctx context.Context, id string) error {
	client, err := t.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	message := contract.Message{ID: uuid.NewString(), Role: "future-role", Content: "Hello", CreatedAt: contract.Time(0).String()}
	_, createErr := contract.SessionCreate.Call(ctx, client, contract.CreateParams{ID: id})
	_, appendErr := contract.SessionAppendMessage.Call(ctx, client, contract.AppendParams{SessionID: id, Message: message})
	if err := errors.Join(createErr, appendErr); err != nil {
		return fmt.Errorf("the scratch host failed: %w", err)
	}
	t.awaitQuiet(ctx)
	return nil
}

// checkLargeFrame pads a known event with spaces, so that its size is all that is new in it.
func (t *trial) checkLargeFrame(ctx context.Context) error {
	frame := bytes.Repeat([]byte{' '}, contract.MaxFrame)
	copy(frame, fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{}`, string(contract.ProjectsChanged)))
	frame[len(frame)-1] = '}'
	t.wire.send(frame)
	return t.stillWorks(ctx)
}

// stillWorks shows that the renderer has read all that was sent, and survived it.
func (t *trial) stillWorks(ctx context.Context) error {
	t.awaitQuiet(ctx)
	if !t.ignoresResync {
		if err := t.resync(ctx); err != nil {
			return err
		}
	}
	if !t.ignoresShutdown {
		return t.shutDown(ctx)
	}
	return t.ended(t.wire.state(), "keep running")
}
