package supervisor

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/pkg/contract"
)

// A link is a renderer's stream as the host sees it: a [contract.Conn] with the lifecycle
// messages taken out.
type link struct {
	stream contract.Conn
	host   Host

	writing sync.Mutex
	calls   chan []byte
	close   func()
	closed  <-chan struct{}
	broken  atomic.Bool // the stream has ended or failed

	// ended is closed after renderer.exit or the stream's end. Until then read owns the rest.
	ended  chan struct{}
	launch contract.Launch // with the last saved state
	exit   *contract.Exit
	err    error
}

func newLink(stream contract.Conn, host Host, launch contract.Launch) *link {
	open, cancel := context.WithCancel(context.Background())
	return &link{
		stream: stream, host: host, launch: launch,
		calls: make(chan []byte), close: cancel, closed: open.Done(), ended: make(chan struct{}),
	}
}

// serve launches the renderer, and has the host answer it.
func (l *link) serve(ctx context.Context) error {
	defer l.Close()
	l.notify(string(contract.RendererLaunch), l.launch)
	go l.read()
	return l.host.Serve(ctx, l)
}

// wait returns the renderer's last word, or nil if it crashed. The stream must have ended.
func (l *link) wait() *contract.Exit {
	l.Close()
	<-l.ended
	return l.exit
}

func (l *link) read() {
	defer close(l.ended)
	defer l.broken.Store(true)
	for l.exit == nil {
		var frame []byte
		if frame, l.err = l.stream.ReadFrame(); l.err != nil {
			return
		}
		if l.lifecycle(frame) {
			continue
		}
		select {
		case l.calls <- frame:
		case <-l.closed:
		}
	}
}

// lifecycle acts on frame, if it is meant for the launcher and not for the host.
func (l *link) lifecycle(frame []byte) bool {
	var message struct {
		contract.RawEvent
		ID json.RawMessage `json:"id"`
	}
	if !bytes.Contains(frame, []byte(`"renderer.`)) || json.Unmarshal(frame, &message) != nil {
		return false
	}
	if line, ok := contract.RendererNotice.Decode(message.RawEvent); ok {
		l.host.Notice(line.Text)
	} else if saved, ok := contract.RendererSaveState.Decode(message.RawEvent); ok {
		l.launch.State = saved.State
	} else if exit, ok := contract.RendererExit.Decode(message.RawEvent); ok {
		l.exit = &exit
	} else if message.Method == string(contract.RendererMaySuspend) && message.ID != nil {
		answer := envelope{ID: message.ID, Result: contract.OK{OK: true}}
		if err := l.host.MaySuspend(); err != nil {
			answer = envelope{ID: message.ID, Error: contract.CodeConflict.Errorf("%v", err)}
		}
		l.send(answer)
	} else {
		return false
	}
	return true
}

type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *contract.Error `json:"error,omitempty"`
}

func (l *link) notify(method string, params any) { l.send(envelope{Method: method, Params: params}) }

// send drops its errors: a stream that fails is noticed by read.
func (l *link) send(message envelope) {
	message.Version = "2.0"
	if frame, err := json.Marshal(message); err == nil {
		_ = l.WriteFrame(frame)
	}
}

func (l *link) ReadFrame() ([]byte, error) {
	select {
	case frame := <-l.calls:
		return frame, nil
	case <-l.ended:
	case <-l.closed:
	}
	return nil, io.EOF
}

func (l *link) WriteFrame(frame []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.stream.WriteFrame(frame)
	if err != nil {
		l.broken.Store(true)
	}
	return err
}

// Close ends the host's part. The stream stays open for the renderer's last messages.
func (l *link) Close() error {
	l.close()
	return nil
}
