package host

import (
	"context"
	"encoding/json"
	"net"
	"reflect"
	"testing"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// patience is how long a test waits for something that should come at once.
const patience = 30 * time.Second

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, dir string) *Host {
	h := must(Open(Config{DataDir: dir}))
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Error(err)
		}
	})
	return h
}

// dial returns a connection with no buffer, so that a client that stops reading is felt at once.
func dial(h *Host, peer *rpc.Peer) contract.Conn {
	near, far := net.Pipe()
	go func() { _ = h.Serve(context.Background(), rpc.Lines(far, far), peer) }()
	return rpc.Lines(near, near)
}

// A wire is a subscribed client that speaks JSON, as one in another language would.
type wire struct {
	testing.TB
	*contract.Client
	notices chan contract.RawEvent
}

func connect(t testing.TB, h *Host, peer *rpc.Peer) *wire {
	w := &wire{TB: t, notices: make(chan contract.RawEvent, 1000)}
	w.Client = contract.NewClient(dial(h, peer), func(n contract.RawEvent) {
		select {
		case w.notices <- n:
		default:
		}
	})
	w.call("app.handshake", `{"protocolVersion":9}`)
	w.call("events.subscribe", `{}`)
	return w
}

// call makes a call that must succeed.
func (w *wire) call(method, params string) (result json.RawMessage) {
	w.Helper()
	if err := w.Call(w.Context(), method, json.RawMessage(params), &result); err != nil {
		w.Fatalf("%s %.200s: %v", method, params, err)
	}
	return result
}

// gives makes a call whose result must contain the JSON want.
func (w *wire) gives(method, params, want string) {
	w.Helper()
	w.holds(w.call(method, params), want)
}

func (w *wire) holds(got json.RawMessage, want string) {
	w.Helper()
	var g, part any
	must(0, json.Unmarshal(got, &g))
	must(0, json.Unmarshal([]byte(want), &part))
	if !contains(g, part) {
		w.Errorf("\n got %.1000s\nwant %s", got, want)
	}
}

// contains compares JSON values, of which got may have more members. "absent" matches no member.
func contains(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, member := range want {
			value, present := object[name]
			ok = ok && present == (member != "absent") && (!present || contains(value, member))
		}
		return ok
	case []any:
		list, ok := got.([]any)
		ok = ok && len(list) == len(want)
		for i := range want {
			ok = ok && contains(list[i], want[i])
		}
		return ok
	}
	return reflect.DeepEqual(got, want)
}

func (w *wire) refuses(method, params string, number int, code contract.ErrorCode) {
	w.Helper()
	err := w.Call(w.Context(), method, json.RawMessage(params), nil)
	if contract.CodeOf(err) != code || err.(*contract.Error).Code != number { //nolint:errorlint // Call returns it bare
		w.Errorf("%s %.200s: got %#v, want %d %s", method, params, err, number, code)
	}
}

// await skips events until one has the given name, and returns its params.
func (w *wire) await(event string) json.RawMessage {
	w.Helper()
	for deadline := time.After(patience); ; {
		select {
		case n := <-w.notices:
			if n.Method == event {
				return n.Params
			}
		case <-deadline:
			w.Fatalf("no %s came", event)
		}
	}
}

func quote(s string) string { return string(must(json.Marshal(s))) }
