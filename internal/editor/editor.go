// Package editor is berth acp: it makes an editor that speaks the Agent Client Protocol one more
// window on the host. Like a renderer, it knows the host only through pkg/contract.
//
// Each session that the editor has open is a [thread]. A thread shows all that happens in its
// task, whichever window caused it, so a prompt only has to be sent and waited for.
package editor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/pkg/contract"
)

// Options are what a [Server] is told by its command.
type Options struct {
	Version string
	Log     hclog.Logger
	// SetupArgs, added to the command, open a window in which a provider can be added.
	SetupArgs []string
	// Nested says that a turn on this data folder has led to this process, through another berth acp.
	Nested bool
}

// A Server answers one editor. It implements [acp.Agent].
type Server struct {
	Options
	link  *link
	hello atomic.Pointer[acp.InitializeRequest]

	// joined is closed once there is a host, or a reason why there is none.
	joined   chan struct{}
	noHost   error
	refused  chan struct{} // is signalled when a request is told of noHost
	host     *contract.Client
	bench    *contract.Workbench
	starting contract.Choices
	life     context.Context

	discoverModels func() <-chan struct{}

	// opening is held while a thread is opened or closed, so that no two get one task.
	opening   sync.Mutex
	threadsMu sync.Mutex
	threads   map[acp.SessionId]*thread
}

// New starts to answer an editor. Requests other than initialize wait for [Server.Serve].
func New(editor contract.Conn, options Options) *Server {
	s := &Server{Options: options, joined: make(chan struct{}), refused: make(chan struct{}, 1), threads: map[acp.SessionId]*thread{}}
	s.discoverModels = sync.OnceValue(s.beginDiscovery)
	s.hello.Store(&acp.InitializeRequest{})
	s.link = newLink(editor, s, options.Log)
	go s.link.read()
	return s
}

// Serve works until the editor, the host or ctx ends. New tasks are given the starting choices.
func (s *Server) Serve(ctx context.Context, host *contract.Client, starting contract.Choices) error {
	life, end := context.WithCancel(ctx)
	defer end()
	s.host, s.starting, s.life, s.bench = host, starting, life, contract.Open(life, host)
	defer host.Listen(s.hear)()
	close(s.joined)
	select {
	case <-s.link.conn.Done():
		return s.link.failure()
	case <-host.Done():
		return contract.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refusalPatience is how long a server that has no host waits for a request to refuse.
const refusalPatience = 2 * time.Second

// Close lets the last answers go out. If Serve was never called, it first refuses the request that
// follows initialize with cause: an editor shows that, and may show no stderr.
func (s *Server) Close(cause error) {
	select {
	case <-s.joined:
	default:
		s.noHost = cause
		close(s.joined)
		select {
		case <-s.refused:
		case <-s.link.conn.Done():
		case <-time.After(refusalPatience):
		}
	}
	s.link.settle()
}

// ready waits until the workbench knows the host's providers and settings.
func (s *Server) ready(ctx context.Context) error {
	select {
	case <-s.joined:
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.host == nil {
		signal(s.refused)
		return errors.Join(errors.New("berth could not start"), s.noHost)
	}
	return s.bench.Flush(ctx)
}

// hear hands an event to the threads. It never waits.
func (s *Server) hear(event contract.RawEvent) {
	s.threadsMu.Lock()
	defer s.threadsMu.Unlock()
	if update, ok := contract.AgentEvent.Decode(event); ok {
		if t := s.threads[acp.SessionId(update.SessionID)]; t != nil {
			t.inbox.add(update)
		}
		return
	}
	deleted, _ := contract.SessionDeleted.Decode(event)
	resync := event.Method == string(contract.HostResync)
	for _, t := range s.threads {
		if resync || deleted.ID == t.id {
			t.inbox.miss()
		}
		if resync || event.Method == string(contract.CommandsChanged) || event.Method == string(contract.AgentsChanged) {
			signal(t.offersStale)
		}
	}
}

// Initialize implements [acp.Agent]. It needs no host.
func (s *Server) Initialize(_ context.Context, p acp.InitializeRequest) (acp.InitializeResponse, error) {
	s.hello.Store(&p)
	return acp.InitializeResponse{
		ProtocolVersion: acp.ProtocolVersionNumber,
		AgentInfo:       &acp.Implementation{Name: contract.BuiltinAgent, Title: new("Berth"), Version: s.Version},
		AuthMethods:     []acp.AuthMethod{s.setupMethod(p.ClientCapabilities.Auth.Terminal)},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: acp.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    acp.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: acp.SessionCapabilities{
				List: &acp.SessionListCapabilities{}, Resume: &acp.SessionResumeCapabilities{},
				Close: &acp.SessionCloseCapabilities{}, Delete: &acp.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

// The codes of the protocol's errors.
const (
	codeParse         = -32700
	codeNoMethod      = -32601
	codeInvalidParams = -32602
	codeFailed        = -32603
	codeCancelled     = -32800
	codeNeedsSetup    = -32000
	codeNotFound      = -32002
)

// explain makes an error's text the message of the reply, which is the part that editors show.
func explain(err *error) {
	if *err == nil {
		return
	}
	code := codeFailed
	switch contract.CodeOf(*err) {
	case contract.CodeNoProvider:
		code = codeNeedsSetup
	case contract.CodeNotFound:
		code = codeNotFound
	case contract.CodeInvalidParams, contract.CodeTooLarge:
		code = codeInvalidParams
	}
	if errors.Is(*err, context.Canceled) {
		code = codeCancelled
	}
	*err = acp.NewRequestError(code, (*err).Error(), nil)
}

// signal wakes the one reader of a channel that has room for one value.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
