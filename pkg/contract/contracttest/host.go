// Package contracttest helps to test renderers with no berth process.
//
// A [Host] is an in-memory host whose replies a test can hold, fail and count. It has the
// methods for sessions, drafts, attachments, prompts, search, projects, settings, providers
// and notifications. It has no model and no tools: a prompt starts a turn, and the test
// writes the reply with [Host.Stream] and [Host.Finish].
//
// [TestHost] is the suite that both this host and the real one pass.
package contracttest

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// A Host is an in-memory host. It is safe for concurrent use. It starts with no session,
// and with one provider, "test", whose model is "model".
type Host struct {
	t       testing.TB
	methods map[string]handler

	mu     sync.Mutex
	conns  []*conn
	counts map[string]int
	faults map[string][]*contract.Error
	holds  map[*hold]bool

	commands []command
	files    []string
	state
}

// A hold stops the calls of one method, or of all, before or after they are carried out.
type hold struct {
	method   string
	replies  bool
	released chan struct{}
}

// NewHost returns a host that lasts until the end of the test.
func NewHost(t testing.TB) *Host {
	h := &Host{
		t:      t,
		counts: map[string]int{},
		faults: map[string][]*contract.Error{},
		holds:  map[*hold]bool{},
		state:  newState(),
	}
	h.methods = h.table()
	return h
}

// Dial returns a new connection, as a renderer gets one at launch.
func (h *Host) Dial() contract.Conn {
	c := &conn{host: h, arrived: make(chan struct{}, 1), closed: make(chan struct{})}
	h.t.Cleanup(func() { c.Close() })
	h.mu.Lock()
	defer h.mu.Unlock()
	h.conns = append(h.conns, c)
	return c
}

// Open returns a workbench on a new connection, as one renderer process would have.
func (h *Host) Open() *contract.Workbench {
	return contract.Open(h.t.Context(), contract.NewClient(h.Dial()))
}

// Call implements [contract.Caller], to set a test up and to make changes "elsewhere".
// Such calls are never held, failed or counted.
func (h *Host) Call(_ context.Context, method string, params, result any) error {
	request, err := json.Marshal(params)
	if err != nil {
		return err
	}
	reply, refusal := h.run(method, request)
	if refusal != nil {
		return refusal
	}
	return json.Unmarshal(reply, result)
}

// Hold keeps calls of a method from being carried out, until release is called.
func (h *Host) Hold(method fmt.Stringer) (release func()) { return h.hold(method.String(), false) }

// HoldReplies lets calls of a method take effect, but keeps their replies until release is called.
func (h *Host) HoldReplies(method fmt.Stringer) (release func()) {
	return h.hold(method.String(), true)
}

// Freeze holds every call, until thaw is called.
func (h *Host) Freeze() (thaw func()) { return h.hold("", false) }

func (h *Host) hold(method string, replies bool) (release func()) {
	held := &hold{method, replies, make(chan struct{})}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.holds[held] = true
	return sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.holds, held)
		close(held.released)
	})
}

// Fail refuses the next call of a method, even one that is held now, and stores nothing of it.
func (h *Host) Fail(method fmt.Stringer, refusal *contract.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults[method.String()] = append(h.faults[method.String()], refusal)
}

// Count returns how many calls of a method have arrived, answered or not.
func (h *Host) Count(method fmt.Stringer) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.counts[method.String()]
}

// Lose drops the events of the changes that change makes, then sends host.resync, as the
// real host does to a reader that has fallen behind.
func (h *Host) Lose(change func()) {
	h.mu.Lock()
	h.muted = true
	h.mu.Unlock()
	change()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.muted = false
	publish(h, contract.HostResync, contract.None{})
}

// Await returns the window's first frame that satisfies ok. It fails the test if none
// comes in 30 seconds. It reads Changed, so nothing else should.
func Await(t testing.TB, win *contract.Window, ok func(contract.Frame) bool) contract.Frame {
	t.Helper()
	deadline := time.After(30 * time.Second)
	for {
		frame := win.Frame()
		if ok(frame) {
			return frame
		}
		select {
		case <-win.Changed():
		case <-deadline:
			shown, _ := json.MarshalIndent(frame, "", "  ") // a frame is plain data
			t.Fatalf("the frame never came; the last was\n%s", shown)
		}
	}
}
