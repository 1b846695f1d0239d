package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Model is the model that a server lists unless its script names others.
const Model = "scripted"

// The protocols that a server speaks.
const (
	OpenAI    = "openai"
	Responses = "responses"
	Anthropic = "anthropic"
	Gemini    = "gemini"
)

// A Server plays a script. It is safe for concurrent use.
type Server struct {
	// URL is the server's root, with no /v1 and no trailing slash.
	URL string

	http *http.Server

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced by each update
	script    script
	requests  []Request
	refusals  []error
	holding   map[string]int
	released  map[string]int
	calls     int
	streams   int
	loaded    string                // the model that was loaded as Ollama does it
	reasoning map[string]string     // by the id of the OpenAI tool call that it led to
	items     map[string]issuedItem // of the Responses API, by id
}

// Start serves a script on a free loopback port.
func Start(script string) (*Server, error) { return Listen("127.0.0.1:0", script) }

// Listen serves a script on the given address.
func Listen(address, script string) (*Server, error) {
	s := &Server{
		changed:   make(chan struct{}),
		holding:   map[string]int{},
		released:  map[string]int{},
		reasoning: map[string]string{},
		items:     map[string]issuedItem{},
	}
	s.script.models = []string{Model}
	if err := s.Add(script); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s.URL = "http://" + listener.Addr().String()
	s.http = &http.Server{Handler: s.routes()}
	go s.http.Serve(listener) //nolint:errcheck // it returns only once Close is called
	return s, nil
}

// New starts a server that ends with the test, and fails the test if it refused a history.
func New(t testing.TB, script string) *Server {
	t.Helper()
	s, err := Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		if err := s.Err(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Close stops the server and breaks its open streams.
func (s *Server) Close() error { return s.http.Close() }

// Add appends to the script.
func (s *Server) Add(text string) error {
	more, err := parse(text)
	if err != nil {
		return err
	}
	s.update(func() {
		s.script.replies = append(s.script.replies, more.replies...)
		s.script.key = cmp.Or(more.key, s.script.key)
		s.script.window = cmp.Or(more.window, s.script.window)
		s.script.ollama = cmp.Or(more.ollama, s.script.ollama)
		s.script.lenient = s.script.lenient || more.lenient
		if more.levels != nil {
			s.script.levels = more.levels
		}
		if more.models != nil {
			s.script.models = more.models
		}
	})
	return nil
}

// Release lets one stream past the hold of that name, now or when it gets there.
// A hold with no name is "".
func (s *Server) Release(name string) { s.update(func() { s.released[name]++ }) }

// AwaitHold waits until a stream stands at the hold of that name.
func (s *Server) AwaitHold(ctx context.Context, name string) error {
	return s.await(ctx, func() bool { return s.holding[name] > s.released[name] })
}

// AwaitRequest waits for the nth request for a reply, counting from 1, and returns it.
func (s *Server) AwaitRequest(ctx context.Context, n int) (Request, error) {
	if err := s.await(ctx, func() bool { return len(s.requests) >= n }); err != nil {
		return Request{}, fmt.Errorf("wait for request %d: %w", n, err)
	}
	return s.Requests()[n-1], nil
}

// Requests returns the requests for a reply so far, oldest first, refused ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Unused returns the lines of each reply that no request has taken, unless it has the line
// "optional" or "always".
func (s *Server) Unused() (replies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.script.replies {
		if !r.optional && !r.always {
			replies = append(replies, r.source)
		}
	}
	return replies
}

// Err describes the requests that were refused as malformed, or is nil if none was.
func (s *Server) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.refusals...)
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await calls done under the lock, after each update, until it returns true.
func (s *Server) await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Server) hold(ctx context.Context, name string) error {
	s.update(func() { s.holding[name]++ })
	defer s.update(func() { s.holding[name]-- })
	return s.await(ctx, func() bool {
		if s.released[name] == 0 {
			return false
		}
		s.released[name]--
		return true
	})
}

// A protocol is one API's way to say the same things.
type protocol interface {
	key(r *http.Request) string
	// read fills in a request from its body, and says why the real API would refuse it.
	read(r *Request) error
	modelList(ids []string, window int) any
	errorBody(status int, message string) any
	overflowMessage(tokens, window int) string
	open(out *stream) encoder
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.answer(OpenAI, openAI{s}))
	mux.HandleFunc("POST /v1/responses", s.answer(Responses, responses{openAI{s}}))
	mux.HandleFunc("POST /v1/messages", s.answer(Anthropic, anthropic{}))
	mux.HandleFunc("POST /v1beta/models/{model}", s.answer(Gemini, gemini{}))
	mux.HandleFunc("POST /api/generate", s.loadOllamaModel)
	mux.HandleFunc("GET /api/ps", s.listOllamaModels)
	mux.HandleFunc("GET /v1beta/models", func(w http.ResponseWriter, r *http.Request) { s.list(w, r, gemini{}) })
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Anthropic-Version") != "" {
			s.list(w, r, anthropic{})
		} else {
			s.list(w, r, openAI{s})
		}
	})
	return mux
}

// admit checks a request's key, and returns the script's settings.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, p protocol) (script, bool) {
	s.mu.Lock()
	settings := s.script
	s.mu.Unlock()
	if key := p.key(r); settings.key != "" && key != settings.key {
		// Some real servers repeat the key too, and a client must not pass it on.
		writeJSON(w, http.StatusUnauthorized, p.errorBody(http.StatusUnauthorized, "Incorrect API key provided: "+key))
		return settings, false
	}
	return settings, true
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, p protocol) {
	if settings, ok := s.admit(w, r, p); ok {
		writeJSON(w, http.StatusOK, p.modelList(settings.models, settings.window))
	}
}

func (s *Server) answer(name string, p protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := receive(name, r)
		if err != nil {
			return
		}
		malformed := p.read(&request)
		settings, admitted := s.admit(w, r, p)
		if settings.lenient && request.Model != "" { // without a model, the body could not be read
			malformed, request.buffered = nil, nil
		}
		malformed = cmp.Or(malformed, request.checkLevel(settings.levels))
		tooLong := settings.window > 0 && request.Tokens() > settings.window
		reply := s.record(request, malformed, admitted && malformed == nil && !tooLong)
		refuse := func(status int, message string) {
			body := p.errorBody(status, message)
			if reply != nil && reply.has("wrapped-error") {
				raw, _ := json.Marshal(body)
				body = object{"error": object{"message": "Provider returned error", "code": status, "metadata": object{"raw": string(raw)}}}
			}
			writeJSON(w, status, body)
		}
		switch {
		case !admitted:
		case malformed != nil:
			refuse(http.StatusBadRequest, malformed.Error())
		case tooLong:
			refuse(http.StatusBadRequest, p.overflowMessage(request.Tokens(), settings.window))
		case reply.overflow:
			refuse(http.StatusBadRequest, p.overflowMessage(200_001, 200_000))
		case reply.status != 0:
			if reply.retryAfter != "" {
				w.Header().Set("Retry-After", reply.retryAfter)
			}
			refuse(reply.status, cmp.Or(reply.message, http.StatusText(reply.status)))
		default:
			out := &stream{server: s, w: w, request: request, reply: reply}
			s.update(func() { s.streams++; out.number = s.streams })
			out.play(r.Context(), p)
		}
	}
}

func receive(protocol string, r *http.Request) (Request, error) {
	request := newRequest(protocol, r)
	body, err := io.ReadAll(r.Body)
	request.Body = body
	return request, err
}

// record keeps a request and, if it is to be answered, takes its reply from the script.
func (s *Server) record(request Request, malformed error, answer bool) (taken *reply) {
	s.update(func() {
		s.requests = append(s.requests, request)
		if _, expected := errors.AsType[correction](malformed); malformed != nil && !expected {
			s.refusals = append(s.refusals, fmt.Errorf("%s request %d: %w", request.Protocol, len(s.requests), malformed))
		}
		if !answer {
			return
		}
		if s.script.lenient && len(request.Tools) == 0 {
			taken = &reply{steps: []step{{verb: "text", text: "Side reply."}}}
			return
		}
		i := slices.IndexFunc(s.script.replies, func(r *reply) bool { return strings.Contains(request.Prompt(), r.when) })
		if i < 0 {
			taken = &reply{steps: []step{{verb: "text", text: fmt.Sprintf("Reply %d.", len(s.requests))}}}
			return
		}
		if taken = s.script.replies[i]; !taken.always {
			s.script.replies = slices.Delete(s.script.replies, i, i+1)
		}
	})
	return taken
}
