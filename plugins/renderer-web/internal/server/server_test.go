package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

const token = "the-token"

// A site is a renderer on an in-memory host, at an address that outlasts a crash.
type site struct {
	*testing.T
	*httptest.Server
	host    *contracttest.Host
	wire    *wire
	scripts gate // for main.js, without which no module runs
	process atomic.Pointer[process]
}

// A process is one life of a renderer.
type process struct {
	*Server
	client  *contract.Client
	saved   atomic.Value // the records, as JSON
	quit    atomic.Bool
	crashed atomic.Bool
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return startSite(t, contracttest.NewHost(t))
}

func startSite(t *testing.T, host *contracttest.Host) *site {
	s := &site{T: t, host: host}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/scripts.js" {
			s.scripts.pass()
		}
		s.process.Load().ServeHTTP(w, r)
	}))
	s.wire = &wire{Listener: s.Listener}
	s.Listener = s.wire
	s.launch(nil)
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) launch(records Records) {
	p := &process{client: contract.NewClient(s.host.Dial())}
	save := func(records Records) {
		if p.crashed.Load() { // it gets no further
			<-s.Context().Done()
			return
		}
		data, _ := json.Marshal(records)
		p.saved.Store(data)
	}
	save(records)
	p.Server = New(Config{Bench: contract.Open(s.Context(), p.client), Host: p.client, Token: token, Records: records, Save: save, Quit: func() { p.quit.Store(true) }})
	s.process.Store(p)
	s.Cleanup(func() {
		p.Close()
		p.client.Close()
	})
}

// crash cuts the renderer off from its host and its tabs, and starts one from what it saved.
func (s *site) crash() {
	old := s.process.Load()
	old.crashed.Store(true)
	defer s.wire.cut()()
	var records Records
	if err := json.Unmarshal(old.saved.Load().([]byte), &records); err != nil {
		s.Fatal(err)
	}
	old.client.Close()
	s.launch(records)
}

// relaunch kills Berth and starts it again on the same store: the new renderer knows no tab.
func (s *site) relaunch() {
	defer s.wire.cut()()
	s.process.Load().client.Close()
	s.launch(nil)
}

// headers are those that the site's own page sends.
func (s *site) headers() http.Header {
	return http.Header{"Origin": {s.URL}, "Cookie": {"berth-" + s.URL[strings.LastIndex(s.URL, ":")+1:] + "=" + token}}
}

// transcripts returns each stored task's messages, and its queue, as a line.
func (s *site) transcripts() (lines []string) {
	list, _ := contract.SessionList.Call(s.Context(), s.host, contract.ListParams{})
	for _, session := range list.Sessions {
		got, _ := contract.SessionGet.Call(s.Context(), s.host, contract.GetParams{ID: session.ID})
		var texts []string
		for _, m := range append(got.Session.Messages, got.Session.Live.Queue...) {
			texts = append(texts, m.Content)
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	return lines
}

// create stores a task whose title is its id, with prompts and replies by turns.
func (s *site) create(id string, texts ...string) {
	_, err := contract.SessionCreate.Call(s.Context(), s.host, contract.CreateParams{ID: id, Title: id})
	s.must(err)
	for i, text := range texts {
		m := contract.Message{ID: fmt.Sprint(id, i), Role: []contract.Role{contract.RoleUser, contract.RoleAssistant}[i%2], Content: text}
		_, err = contract.SessionAppendMessage.Call(s.Context(), s.host, contract.AppendParams{SessionID: id, Message: m})
		s.must(err)
	}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// A page is the browser's end of a socket, with the sum of what it has been sent.
type page struct {
	*testing.T
	conn       *websocket.Conn
	ack, saved int
	state      state
	text, html string
	updates    int
}

func (s *site) open(h hello) *page {
	conn, _, err := websocket.Dial(s.Context(), s.URL+"/socket", &websocket.DialOptions{HTTPHeader: s.headers()}) //nolint:bodyclose // Dial does
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	p := &page{T: s.T, conn: conn}
	p.write(h)
	return p
}

func (p *page) write(messages ...any) {
	for _, m := range messages {
		if err := wsjson.Write(p.Context(), p.conn, m); err != nil {
			p.Fatal(err)
		}
	}
}

// until draws updates until ok.
func (p *page) until(ok func() bool) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), 30*time.Second)
	defer cancel()
	for !ok() {
		var u update
		if err := wsjson.Read(ctx, p.conn, &u); err != nil {
			p.Fatalf("%v, with ack %d, saved %d, text %q and %+v", err, p.ack, p.saved, p.text, p.state)
		}
		p.ack, p.saved = u.Ack, u.Saved
		p.updates++
		if u.State != nil {
			p.state = *u.State
		}
		if u.Text != nil {
			p.text = *u.Text
		}
		for _, patch := range append(u.Shell, u.Task...) {
			p.html += patch.HTML + patch.Tail + patch.Text
		}
		p.write(struct{}{})
	}
}

func (p *page) see(text string) {
	p.Helper()
	p.until(func() bool { return strings.Contains(p.html, text) })
}

func (s *site) eventually(ok func() bool) {
	s.Helper()
	tick, deadline := time.Tick(5*time.Millisecond), time.After(30*time.Second)
	for !ok() {
		select {
		case <-tick:
		case <-deadline:
			s.Fatal("it did not happen in time")
		}
	}
}
