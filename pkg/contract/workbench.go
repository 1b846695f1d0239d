package contract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Workbench mirrors the host for the windows of one renderer process, and puts their
// requests in order. It is safe for concurrent use, and so are its windows.
type Workbench struct {
	client    *Client
	host      Caller // client, once the handshake is done
	ctx       context.Context
	cancel    context.CancelFunc
	connected chan struct{}
	listed    chan struct{} // closed when ready is set

	// mu guards what follows, and every window, group and task. Unexported methods expect
	// it to be held, and only [Workbench.unlocked] lets go of it, to wait.
	mu      sync.Mutex
	ready   bool
	offline string
	windows []*Window
	edition int // counts the changes that a sidebar could show
	working int // counts the goroutines that Flush waits for
	settled *sync.Cond
	orphan  composer // text whose window closed before it could be put back
	offer   *Note    // of an import, until a window shows it

	unconfirmed []*string // typed text that has left its composer, and that the host has not answered for
	refreshing  int       // counts the loads that are in flight

	mirror
	catalogue
	inbox
}

// Open starts mirroring the host, and returns without waiting for it. The workbench works
// until ctx ends or [Workbench.Close] is called.
func Open(ctx context.Context, client *Client) *Workbench {
	b := &Workbench{client: client, connected: make(chan struct{}), listed: make(chan struct{})}
	b.ctx, b.cancel = context.WithCancel(ctx)
	b.host = gate{client, b.connected}
	b.settled = sync.NewCond(&b.mu)
	b.mirror, b.described = newMirror(), map[ModelRef]*description{}
	context.AfterFunc(b.ctx, client.Listen(b.hear))
	go b.watchConnection()

	defer b.lock()()
	b.spawn(b.connect)
	return b
}

// Flush saves the drafts, and waits until the host has answered all that was asked of it.
func (b *Workbench) Flush(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		defer b.lock()()
		b.settled.Broadcast()
	})()
	defer b.lock()()
	// Twice, because a prompt that fails in the first round puts its text back in a draft.
	for range 2 {
		for _, t := range b.tasks {
			b.saveDraft(t)
		}
		for b.working > 0 && ctx.Err() == nil {
			b.settled.Wait()
		}
	}
	if b.working > 0 {
		return fmt.Errorf("the host did not answer in time: %w", ctx.Err())
	}
	for _, t := range b.tasks {
		if t.draft.dirty {
			return fmt.Errorf("the draft of %q was not saved", t.Title)
		}
	}
	return nil
}

// Close flushes the workbench for as long as ctx allows, then stops it. The client stays open.
func (b *Workbench) Close(ctx context.Context) error {
	defer b.cancel()
	return b.Flush(ctx)
}

func (b *Workbench) connect() {
	var host Handshake
	var err error
	b.unlocked(func() {
		defer close(b.connected)
		if host, err = AppHandshake.Call(b.ctx, b.client, HandshakeParams{ProtocolVersion}); err == nil {
			_, err = EventsSubscribe.Call(b.ctx, b.client, None{})
		}
	})
	if err != nil {
		b.setOffline(err)
		return
	}
	b.resync()
	if slices.Contains(host.Capabilities, "history") {
		b.askForOffer()
	}
}

func (b *Workbench) watchConnection() {
	select {
	case <-b.ctx.Done():
	case <-b.client.Done():
		defer b.lock()()
		b.setOffline(ErrClosed)
		b.cancel()
	}
}

func (b *Workbench) setOffline(err error) {
	if !errors.Is(err, context.Canceled) {
		b.offline = err.Error()
		b.changed()
	}
}

// hear applies one event. Those that it does not know are for other versions.
func (b *Workbench) hear(n RawEvent) {
	if update, ok := AgentEvent.Decode(n); ok {
		defer b.lock()()
		b.hearAgent(update)
		return
	}
	defer b.lock()()
	if p, ok := SessionChanged.Decode(n); ok {
		b.hearSession(p.Session)
	} else if p, ok := SessionDeleted.Decode(n); ok {
		b.forget(p)
	} else if p, ok := DraftChanged.Decode(n); ok {
		b.learnDraft(p.Draft)
	} else if p, ok := DialogChanged.Decode(n); ok {
		b.refreshDialogs(p)
	}
	switch n.Method {
	case string(HostResync):
		b.resync()
		b.refreshDialogs(DialogChange{})
		b.outdateAgents()
	case string(CommandsChanged):
		b.refreshCommands()
	case string(AgentsChanged):
		b.outdateAgents()
		b.refreshCommands()
	case string(ProjectsChanged):
		b.refresh(&b.projectsJob, b.loadProjects)
	case string(ProvidersChanged):
		b.refresh(&b.providersJob, b.loadProviders)
	case string(SettingsChanged):
		b.refresh(&b.settingsJob, b.loadSettings)
	case string(NotificationsChanged):
		b.refresh(&b.inboxJob, b.loadInbox)
	}
}

// changed tells every window that its sidebar, and maybe more, is out of date.
func (b *Workbench) changed() {
	b.edition++
	for _, w := range b.windows {
		w.wake()
	}
}

// A gate holds calls back until the handshake is done.
type gate struct {
	client *Client
	open   <-chan struct{}
}

func (g gate) Call(ctx context.Context, method string, params, result any) error {
	select {
	case <-g.open:
		return g.client.Call(ctx, method, params, result)
	case <-ctx.Done():
		return ctx.Err()
	}
}
