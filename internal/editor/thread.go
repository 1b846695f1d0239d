package editor

import (
	"context"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// A thread is a task that the editor has open. Its window has the toolbar and runs commands, and
// its feed follows the transcript event by event: frames would not say how each turn ended, nor
// have all of a long transcript.
type thread struct {
	*Server
	id      string
	servers map[string]contract.MCPServer
	win     *contract.Window
	ctx     context.Context
	end     context.CancelCauseFunc

	inbox       inbox
	offersStale chan struct{}
	// prompting is held by the one prompt that is in flight, which progress wakes.
	prompting sync.Mutex
	progress  chan struct{}

	// mu guards what follows, and keeps the updates in order.
	mu sync.Mutex
	feed
	toolbar
	// asking has the way to withdraw each question that was put to the editor, by id.
	asking map[string]context.CancelFunc
	// own is the turn that the editor waits for, if any.
	own *ownTurn
}

func (s *Server) newThread(id string, servers map[string]contract.MCPServer) *thread {
	t := &thread{
		Server: s, id: id, servers: servers, win: s.bench.NewWindow(contract.Temporary),
		inbox: inbox{ready: make(chan struct{}, 1)}, offersStale: make(chan struct{}, 1), progress: make(chan struct{}, 1),
		feed: feed{seen: map[string]int{}, rows: map[string]*row{}}, toolbar: toolbar{warned: map[string]bool{}},
		asking: map[string]context.CancelFunc{},
	}
	t.ctx, t.end = context.WithCancelCause(s.life)
	// An open thread may be out of sight, so its task can be unread, except while the editor waits for it.
	t.win.SetVisible(false)
	return t
}

// load reads the task, and shows its transcript if replay is set.
func (t *thread) load(ctx context.Context, replay bool) error {
	defer t.lock()()
	task, err := t.get(contract.GetParams{MessageLimit: 1})
	if err != nil {
		return err
	}
	if t.folder = task.WorkingFolder(); !replay && len(task.Messages) > 0 {
		t.floor = task.MessageCount
		t.noteShown(&task.Messages[0]) // so that going back past it is noticed
	}
	t.win.Select(t.id)
	if err := t.catchUp(); err != nil {
		return err
	}
	t.agents = t.listAgents(ctx, "")
	return t.settle(ctx)
}

// settle waits until the window's frame has the host's answers, those to what drawing it asks for too.
func (t *thread) settle(ctx context.Context) error {
	t.win.Frame()
	return t.bench.Flush(ctx)
}

// begin returns the toolbar for the answer to a request, and starts the thread's work when that
// answer has gone out and ended its context. An editor drops updates for an id that it does not know yet.
func (t *thread) begin(request context.Context) (*acp.SessionModeState, []acp.SessionConfigOption) {
	context.AfterFunc(request, func() {
		go t.followOffers()
		t.follow()
	})
	defer t.lock()()
	settings := t.settings(t.win.Frame().Toolbar)
	t.mode, t.options = settings[0].current, optionsOf(settings)
	return settings[0].modes(), t.options
}

func (t *thread) follow() {
	for {
		unlock := t.lock()
		t.update()
		unlock()
		signal(t.progress)
		select {
		case <-t.inbox.ready:
		case <-t.win.Changed():
		case <-t.ctx.Done():
			return
		}
	}
}

// update shows all that the host has said so far. The events that a call causes come before its
// reply, so after a call it shows that call's effects. It needs t.mu.
func (t *thread) update() {
	t.drain()
	t.showToolbar(t.win.Frame())
	t.putQuestions()
}

func (t *thread) lock() (unlock func()) {
	t.mu.Lock()
	return t.mu.Unlock
}

func (t *thread) send(update acp.SessionUpdate) { t.link.send(t.ctx, t.id, update) }

// note shows a line of Berth's own, apart from what the agent says.
func (t *thread) note(text string) {
	if session := t.hello.Load().ClientCapabilities.Session; session != nil && session.Notices != nil {
		t.send(acp.SessionUpdate{Notice: &acp.SessionUpdateNotice{SessionUpdate: "notice", Severity: acp.NoticeSeverityWarning, Title: text}})
		return
	}
	t.send(acp.UpdateAgentMessageText("\n\n> " + strings.ReplaceAll(plain(text), "\n", "\n> ") + "\n\n"))
}

// plain keeps outside text from becoming a link, an image or HTML in Markdown.
func plain(text string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "<", `\<`).Replace(contract.Printable(text))
}

// fenced returns text as a block of code that it cannot end early.
func fenced(text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(contract.Printable(text), "\n") + "\n" + fence
}
