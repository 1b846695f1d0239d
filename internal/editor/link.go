package editor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/hashicorp/go-hclog"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/pkg/contract"
)

const (
	// maxLine is the size at which the SDK hangs up, in either direction.
	maxLine = 10 << 20
	// A burst is this many updates within burstTime. A client may queue only so many: the SDK's hangs up at 1,024.
	burst     = 128
	burstTime = time.Second
	// pingMethod is answered, if only with an error, once a client has dealt with the updates before it.
	pingMethod   = "_berth/ping"
	pingPatience = 5 * time.Second
)

// A link is the connection to the editor. It keeps from the SDK what would end the connection,
// and sends updates no faster than the editor reads them.
type link struct {
	conn    *acp.AgentSideConnection
	frames  contract.Conn
	toSDK   *io.PipeWriter
	writing sync.Mutex
	readErr atomic.Pointer[error]
	// owed counts the requests that have no answer yet, and answered is signalled after each answer.
	owed     atomic.Int64
	answered chan struct{}

	pacing     sync.Mutex
	sent       int
	since      time.Time
	pong, deaf bool // a ping has been answered; the first was not
}

func newLink(frames contract.Conn, agent acp.Agent, log hclog.Logger) *link {
	fromEditor, toSDK := io.Pipe()
	l := &link{frames: frames, toSDK: toSDK, answered: make(chan struct{}, 1)}
	l.conn = acp.NewAgentSideConnection(agent, l, fromEditor)
	l.conn.SetLogger(slog.New(slog.NewTextHandler(log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}), &slog.HandlerOptions{Level: slog.LevelWarn})))
	return l
}

// read passes the editor's messages to the SDK until they end.
func (l *link) read() {
	defer l.toSDK.Close()
	for {
		frame, err := l.frames.ReadFrame()
		if err != nil {
			l.readErr.Store(&err)
			return
		}
		// The SDK would log a message that it cannot read, with any secret in it, and answer nothing.
		var head struct {
			Version string            `json:"jsonrpc"`
			ID      *json.RawMessage  `json:"id"`
			Method  string            `json:"method"`
			Error   *acp.RequestError `json:"error"`
		}
		switch {
		case len(frame) >= maxLine:
			l.refuse(frame, codeInvalidParams, fmt.Sprintf("a message may have %d MiB: save the file in the project, and mention it", maxLine>>20))
		case json.Unmarshal(frame, &head) != nil || head.ID == nil && head.Method == "" && head.Error == nil:
			l.refuse(frame, codeParse, "berth acp reads the Agent Client Protocol, one JSON-RPC message a line: an editor should start it")
		case head.ID == nil && head.Method == "": // to answer an error with an error could go on for ever
		default:
			if head.ID != nil && head.Method != "" {
				l.owed.Add(1)
			}
			_, _ = l.toSDK.Write(append(frame, '\n')) // the SDK reads until the pipe is closed
		}
	}
}

func (l *link) refuse(frame []byte, code int, why string) {
	id := json.RawMessage(cmp.Or(gjson.GetBytes(frame, "id").Raw, "null"))
	if !json.Valid(id) {
		id = nil
	}
	reply, _ := json.Marshal(struct {
		Version string            `json:"jsonrpc"`
		ID      json.RawMessage   `json:"id"`
		Error   *acp.RequestError `json:"error"`
	}{"2.0", id, acp.NewRequestError(code, why, nil)})
	_ = l.write(reply) // an editor that reads no more ends its input too
}

// Write sends one message of the SDK's.
func (l *link) Write(line []byte) (int, error) {
	if !gjson.GetBytes(line, "method").Exists() {
		defer signal(l.answered)
		defer l.owed.Add(-1)
	}
	return len(line), l.write(bytes.TrimSpace(line))
}

func (l *link) write(frame []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.frames.WriteFrame(frame)
}

// gone reports whether the editor's input has ended.
func (l *link) gone() bool { return l.readErr.Load() != nil }

// failure returns why the editor's input ended, unless it simply did.
func (l *link) failure() error {
	if err := l.readErr.Load(); err != nil && !errors.Is(*err, io.EOF) {
		return fmt.Errorf("read from the editor: %w", *err)
	}
	return nil
}

// settle waits a moment for the answers that are owed.
func (l *link) settle() {
	for limit := time.After(time.Second); l.owed.Load() > 0; {
		select {
		case <-l.answered:
		case <-limit:
			return
		}
	}
}

// send sends an update. After a burst, it first waits until the editor has caught up.
func (l *link) send(ctx context.Context, session string, update acp.SessionUpdate) {
	l.pacing.Lock()
	defer l.pacing.Unlock()
	if l.sent++; l.sent > burst {
		if time.Since(l.since) < burstTime && !l.deaf {
			l.ping(ctx)
		}
		l.sent = 1
	}
	if l.sent == 1 {
		l.since = time.Now()
	}
	// This fails only once the editor has gone.
	_ = l.conn.SessionUpdate(ctx, acp.SessionNotification{SessionId: acp.SessionId(session), Update: update})
}

func (l *link) ping(ctx context.Context) {
	if !l.pong {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, pingPatience)
		defer cancel()
	}
	_, _ = l.conn.CallExtension(ctx, pingMethod, struct{}{})
	l.pong = l.pong || ctx.Err() == nil
	l.deaf = errors.Is(ctx.Err(), context.DeadlineExceeded)
}
