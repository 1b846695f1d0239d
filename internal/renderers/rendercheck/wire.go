package rendercheck

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

// A wire stands between the renderer and the scratch host, as the host's [contract.Conn].
// It notes what the renderer says, and lets a check speak in the host's place.
type wire struct {
	stream  contract.Conn
	future  bool
	changed chan struct{} // receives when the state may have

	mu   sync.Mutex
	seen state
	// sent is closed once the last frame has gone out. A renderer that has stopped reading
	// must hold up no check, so each frame waits its turn in a goroutine.
	sent chan struct{}
}

// state is what the renderer has said so far.
type state struct {
	first   string // the method of the first call
	version int    // its protocolVersion
	calls   map[string]int
	exit    *contract.Exit
	err     error // why nothing more can be read
}

func newWire(stream contract.Conn, future bool) *wire {
	w := &wire{stream: stream, future: future, changed: make(chan struct{}, 1), sent: make(chan struct{})}
	w.seen.calls = map[string]int{}
	close(w.sent)
	return w
}

func (w *wire) state() state {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.seen
	s.calls = maps.Clone(s.calls)
	return s
}

func (w *wire) ReadFrame() ([]byte, error) {
	for {
		frame, err := w.stream.ReadFrame()
		if forHost := w.note(frame, err); forHost || err != nil {
			return frame, err
		}
	}
}

func (w *wire) note(frame []byte, err error) (forHost bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case w.changed <- struct{}{}:
	default:
	}
	var message contract.RawEvent
	if err == nil && json.Unmarshal(frame, &message) != nil {
		err = fmt.Errorf("%.60q is no JSON-RPC message", frame)
	}
	if err != nil {
		w.seen.err = err
		return false
	}
	if exit, ok := contract.RendererExit.Decode(message); ok {
		w.seen.exit = &exit
	}
	if strings.HasPrefix(message.Method, "renderer.") {
		return false
	}
	if w.seen.first == "" {
		params, _ := contract.Event[contract.HandshakeParams](message.Method).Decode(message)
		w.seen.first, w.seen.version = message.Method, params.ProtocolVersion
	}
	w.seen.calls[message.Method]++
	return true
}

func (w *wire) WriteFrame(frame []byte) error {
	if w.future {
		frame = withFutureFields(frame)
	}
	w.send(frame)
	return nil
}

// Close leaves the stream to the trial.
func (w *wire) Close() error { return nil }

func (w *wire) notify(method string, params any) {
	encoded, _ := json.Marshal(params) // the params are this package's own
	_ = w.WriteFrame(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":%s}`, method, encoded))
}

func (w *wire) send(frame []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, sent := w.sent, make(chan struct{})
	w.sent = sent
	go func() {
		defer close(sent)
		<-before
		_ = w.stream.WriteFrame(frame) // a stream that fails is noticed by ReadFrame
	}()
}

// withFutureFields adds a field to the params or the result of a message, and to the records in them.
func withFutureFields(frame []byte) []byte {
	var message map[string]any
	decoder := json.NewDecoder(bytes.NewReader(frame))
	decoder.UseNumber()
	if decoder.Decode(&message) != nil {
		return frame
	}
	extend(message["params"], true)
	extend(message["result"], true)
	extended, _ := json.Marshal(message) // it was JSON a moment ago
	return extended
}

// extend spares objects with no id or type, which may be maps, whose keys are data.
func extend(value any, top bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			extend(item, false)
		}
	case map[string]any:
		for _, field := range value {
			extend(field, false)
		}
		if top || value["id"] != nil || value["type"] != nil {
			value["futureField"] = json.RawMessage(`{"items":[1,"two",null]}`)
		}
	}
}
