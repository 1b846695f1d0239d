package contracttest

import (
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// A probe is the suite's subscribed connection to the host under test.
type probe struct {
	t      *testing.T
	client *contract.Client
	events chan contract.RawEvent
}

func newProbe(t *testing.T, conn contract.Conn) *probe {
	p := &probe{t: t, events: make(chan contract.RawEvent, 1024)}
	p.client = contract.NewClient(conn, func(n contract.RawEvent) { p.events <- n })
	t.Cleanup(func() { p.client.Close() })
	call(p, contract.AppHandshake, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	call(p, contract.EventsSubscribe, contract.None{})
	return p
}

func call[P, R any](p *probe, method contract.Method[P, R], params P) R {
	p.t.Helper()
	result, err := method.Call(p.t.Context(), p.client, params)
	if err != nil {
		p.t.Fatalf("%s: %v", method, err)
	}
	return result
}

// next skips to the next event of one kind.
func next[P any](p *probe, event contract.Event[P]) P {
	p.t.Helper()
	deadline := time.After(30 * time.Second)
	for {
		select {
		case n := <-p.events:
			if params, ok := event.Decode(n); ok {
				return params
			}
		case <-deadline:
			p.t.Fatalf("no %s event came", event)
		}
	}
}

func (p *probe) create(dir string) contract.Session {
	p.t.Helper()
	return call(p, contract.SessionCreate, contract.CreateParams{ProjectPath: dir}).Session
}

func (p *probe) say(sessionID, messageID, text string) {
	p.t.Helper()
	m := contract.Message{ID: messageID, Role: contract.RoleUser, Content: text, CreatedAt: contract.TimeOf(time.Now()).String()}
	call(p, contract.SessionAppendMessage, contract.AppendParams{SessionID: sessionID, Message: m})
}
