package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

const ping contract.Event[int] = "ping"

// A rig is a server of test methods, and the client's end of one connection to it.
type rig struct {
	*testing.T
	server  *Server
	conn    contract.Conn
	input   io.Closer
	release chan struct{} // ends the calls named wait and work
	served  chan error
	stop    context.CancelFunc
	log     bytes.Buffer
}

func testTable(bus *events.Bus, release <-chan struct{}) *Table {
	table := &Table{}
	add := func(name string, fn func(context.Context) (any, error), options ...Option) {
		Handle(table, contract.Method[contract.None, any](name), func(ctx context.Context, _ contract.None) (any, error) {
			return fn(ctx)
		}, options...)
	}
	block := func(ctx context.Context) (any, error) {
		select {
		case <-release:
			return "released", nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	add(string(contract.AppHandshake), func(context.Context) (any, error) { return "hello", nil })
	add("wait", block, Waits)
	add("work", block)
	add("secret", func(context.Context) (any, error) { return "hunter2", nil }, Secret)
	add("panic", func(context.Context) (any, error) { panic("oops") })
	add("fail", func(context.Context) (any, error) { return nil, errors.New("bad sector") })
	add("refuse", func(context.Context) (any, error) {
		return nil, fmt.Errorf("wrapped: %w", contract.CodeAgentBusy.Errorf("busy"))
	})
	add("announce", func(ctx context.Context) (any, error) {
		events.Announce(bus, ping, 1)
		Notify(PeerOf(ctx), ping, 2)
		return "done", nil
	})
	HandleJSON(table, contract.Method[contract.None, any]("huge"), func(_ context.Context, _ contract.None, reply []byte) ([]byte, error) {
		return make([]byte, contract.MaxFrame, contract.MaxFrame+1), nil
	})
	Handle(table, contract.Method[contract.ReplaceParams, contract.ReplaceParams]("echo"),
		func(_ context.Context, p contract.ReplaceParams) (contract.ReplaceParams, error) { return p, nil })
	return table
}

func newRig(t *testing.T, peer *Peer) *rig {
	r := &rig{T: t, release: make(chan struct{}), served: make(chan error, 1)}
	bus := &events.Bus{}
	r.server = &Server{testTable(bus, r.release), bus, hclog.New(&hclog.LoggerOptions{Output: &r.log, Level: hclog.Trace})}
	requests, input := net.Pipe()
	replies, output := net.Pipe()
	r.conn, r.input = Lines(replies, input), input
	ctx, stop := context.WithCancel(t.Context())
	r.stop = stop
	go func() {
		r.served <- r.server.Serve(ctx, Lines(requests, output), peer)
		close(r.served)
	}()
	t.Cleanup(func() {
		r.conn.Close()
		<-r.served
	})
	return r
}

func greeted(t *testing.T) *rig {
	r := newRig(t, &Peer{})
	r.ask("app.handshake", "{}")
	return r
}

type reply struct {
	ID     json.RawMessage
	Method string
	Result json.RawMessage
	Error  contract.Error
}

func (r *rig) write(frame string) {
	r.Helper()
	if err := r.conn.WriteFrame([]byte(frame)); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) send(method, params string) {
	r.Helper()
	r.write(`{"id":1,"method":"` + method + `","params":` + params + `}`)
}

func (r *rig) next() (got reply) {
	r.Helper()
	frame, err := r.conn.ReadFrame()
	if err == nil {
		err = json.Unmarshal(frame, &got)
	}
	if err != nil {
		r.Fatal(err)
	}
	return got
}

func (r *rig) ask(method, params string) reply {
	r.Helper()
	r.send(method, params)
	return r.next()
}

func (r *rig) wantError(got reply, code int, text string) {
	r.Helper()
	if got.Error.Code != code || !strings.Contains(got.Error.Message, text) {
		r.Errorf("got error %+v, result %.80s; want %d with %q", got.Error, got.Result, code, text)
	}
}

func (r *rig) wantResult(got reply, result string) {
	r.Helper()
	if string(got.Result) != result {
		r.Errorf("got result %.200s, error %+v; want %s", got.Result, got.Error, result)
	}
}

func TestHandshakeComesFirst(t *testing.T) {
	r := newRig(t, &Peer{})
	r.wantError(r.ask("secret", "{}"), 1001, "app.handshake")
	r.wantError(r.ask("app.handshake", "[]"), 1002, "object")
	r.wantError(r.ask("secret", "{}"), 1001, "app.handshake")
	r.send("app.handshake", "null") // a script need not wait for the reply
	r.send("secret", "{}")
	r.wantResult(r.next(), `"hello"`)
	r.wantResult(r.next(), `"hunter2"`)
	if log := r.log.String(); !strings.Contains(log, "method=secret") || strings.Contains(log, "hunter2") {
		t.Errorf("the log should name methods and nothing of their content:\n%s", log)
	}
}

func TestRenderersGetNoSecret(t *testing.T) {
	r := newRig(t, &Peer{Renderer: true})
	r.ask("app.handshake", "{}")
	r.wantError(r.ask("secret", "{}"), 1001, "renderers")
}

func TestBadFramesAreRefusedAndTheConnectionLives(t *testing.T) {
	r := greeted(t)
	for _, test := range []struct {
		frame, id string
		code      int
		text      string
	}{
		{`hello`, "null", -32700, "byte 0"},
		{`{"id":1,"method":"echo","params":{"a":"hunter2`, "null", -32700, "cut short"},
		{`{"id":1,"method":"secret"} {}`, "null", -32700, "follows"},
		{`[{"id":1,"method":"secret"}]`, "null", -32700, "batches"},
		{`{"id":1}`, "null", -32700, "no method"},
		{`{"id":1,"method":4}`, "null", -32700, "method"},
		{`{"id":{},"method":"secret"}`, "null", -32700, "id"},
		{"{\"id\":1,\"method\":\"caf\xe9\"}", "null", -32700, "UTF-8"},
		{`{"id":"d","method":"echo","params":` + strings.Repeat("[", 1<<20), `"d"`, 1002, "nest"},
		{`{"id":1.50,"method":"nothing"}`, "1.50", -32601, `"nothing"`},
		{`{"id":1,"method":"panic"}`, "1", 1000, "bug"},
		{`{"id":1,"method":"fail"}`, "1", 1000, "bad sector"},
		{`{"id":1,"method":"refuse"}`, "1", 1008, "busy"},
		{`{"id":1,"method":"huge"}`, "1", 1002, "window"},
	} {
		r.write(test.frame)
		got := r.next()
		r.wantError(got, test.code, test.text)
		if string(got.ID) != test.id || strings.Contains(got.Error.Message, "hunter2") {
			t.Errorf("%.60q: got id %s and %q, want id %s", test.frame, got.ID, got.Error.Message, test.id)
		}
	}
	r.write(`{"method":"announce"}`)
	r.write(`{"id":null,"method":"announce"}`)
	r.write("\uFEFF { \"params\" : { } ,\n \"method\" : \"secret\" , \"id\" : 7 }\r")
	r.wantResult(r.next(), `"hunter2"`)
}

func TestOversizeFrameIsRefusedBeforeItEnds(t *testing.T) {
	r := greeted(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	input, filler := r.input.(io.Writer), bytes.Repeat([]byte("x"), 1<<20)
	_, _ = io.WriteString(input, `{"id":"big","method":"echo","params":{"sessionId":"`)
	for range 3 * contract.MaxFrame / len(filler) {
		_, _ = input.Write(filler)
	}
	got := r.next()
	r.wantError(got, 1002, "64 MiB")
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; string(got.ID) != `"big"` || spent > 5*contract.MaxFrame/2 {
		t.Errorf("got id %s after allocating %d MiB", got.ID, spent>>20)
	}
	r.write(`"}}`)
	r.wantResult(r.ask("secret", "{}"), `"hunter2"`)
}

func TestParams(t *testing.T) {
	r := greeted(t)
	message := func(more string) string {
		return `{"sessionId":"s","messages":[{"id":"a","role":"","content":"","createdAt":""` + more + `}]}`
	}
	for params, want := range map[string]string{
		`{"messages":[]}`:                     "params.sessionId is required",
		`{"sessionId":null,"messages":[]}`:    "params.sessionId is required",
		`{"SESSIONID":"s","messages":[]}`:     "params.sessionId is required",
		`{"sessionId":5,"messages":[]}`:       "params.sessionId must be a string",
		`{"sessionId":"s","messages":{}}`:     "params.messages must be a list",
		`{"sessionId":"s","messages":[null]}`: "params.messages.0 must be an object",
		`{"sessionId":"s","messages":[{}]}`:   "params.messages.0.id is required",
		message(`,"usage":{"inputTokens":1}`): "params.messages.0.usage.outputTokens is required",
		message(`,"revisionCount":1.5`):       "params.messages.0.revisionCount must be a whole number",
		message(`,"isError":"yes"`):           "params.messages.0.isError must be true or false",
	} {
		r.wantError(r.ask("echo", params), 1002, want)
	}
	r.wantResult(r.ask("echo", message(`,"usage":null,"unknown":[1],"thinking":"<\ud83d"`)), message(",\"thinking\":\"<\uFFFD\""))
}

func TestWaitingCallsLeaveRoom(t *testing.T) {
	for _, method := range []string{"wait", "work"} {
		r := greeted(t)
		for range contract.MaxInFlight + 1 {
			r.send(method, "{}")
		}
		r.wantError(r.next(), -32029, "32 calls")
		if method == "wait" {
			r.wantResult(r.ask("secret", "{}"), `"hunter2"`)
		}
		close(r.release)
		for range contract.MaxInFlight {
			r.wantResult(r.next(), `"released"`)
		}
		r.wantResult(r.ask(method, "{}"), `"released"`)
	}
}

func TestEventsPrecedeTheReply(t *testing.T) {
	r := greeted(t)
	if first, second := r.ask("announce", "{}"), r.next(); first.Method != "ping" || second.Method != "ping" {
		t.Errorf("got %+v and %+v before the reply", first, second)
	}
	r.wantResult(r.next(), `"done"`)
}

func TestEndOfInputEndsWaitsAndFinishesWork(t *testing.T) {
	r := greeted(t)
	r.send("work", "{}")
	r.send("wait", "{}")
	r.input.Close()
	r.wantError(r.next(), 1001, "ended")
	close(r.release)
	r.wantResult(r.next(), `"released"`)
	if err := <-r.served; err != nil {
		t.Error(err)
	}
}

func TestFrozenPeerIsBoundedAndCanBeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := greeted(t)
		sent := make(chan int)
		go func() {
			n := 0
			for r.conn.WriteFrame([]byte(`{"id":1,"method":"secret"}`)) == nil {
				n++
			}
			sent <- n
		}()
		synctest.Wait() // the server has stopped reading
		r.stop()
		<-r.served
		if n := <-sent; n > maxRefusals+2*contract.MaxInFlight {
			t.Errorf("the server took %d requests from a peer that reads nothing", n)
		}
	})
}

func TestGetenv(t *testing.T) {
	peer := Peer{Env: []string{"A=1", "AB=x=y", "A=2"}}
	if a, ab, c := peer.Getenv("A"), peer.Getenv("AB"), peer.Getenv("C"); a != "2" || ab != "x=y" || c != "" {
		t.Errorf("got %q, %q and %q", a, ab, c)
	}
}
