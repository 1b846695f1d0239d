package join

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/internal/transport/socket"
	"github.com/berth/berth/pkg/contract"
)

// A scriptedOwner holds the data folder, and says only what its test tells it to.
type scriptedOwner struct {
	t        *testing.T
	dir      string
	listener net.Listener
}

func newScriptedOwner(t *testing.T) scriptedOwner {
	dir := t.TempDir()
	c, err := tryLock(dir, "berth (pid 7)")
	if err != nil {
		t.Fatal(err)
	}
	listener, err := socket.Listen(filepath.Join(dir, socketDir))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		listener.Close()
		socket.Remove(listener.Addr().String())
		_ = c.release()
	})
	if err := c.publish(listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	return scriptedOwner{t, dir, listener}
}

// greet accepts a connection, and returns it with its hello read, if one came.
func (o scriptedOwner) greet(protocol int) (contract.Conn, net.Conn) {
	conn, err := o.listener.Accept()
	if err != nil {
		o.t.Error(err)
		return nil, nil
	}
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	o.t.Cleanup(func() { conn.Close() })
	lines := rpc.Lines(conn, conn)
	_ = send(lines, greeting{protocol, joinVersion, "v2", 7})
	_ = receive(lines, new(hello))
	return lines, conn
}

func (o scriptedOwner) join() (client contract.Conn) {
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		o.greet(contract.ProtocolVersion)
	}()
	n := open(o.t, testConfig(o.dir, "joiner"))
	<-watched
	client, _ = attach(o.t, n, &rpc.Peer{})
	return client
}

func say(t *testing.T, conn contract.Conn, frames ...string) {
	t.Helper()
	for _, frame := range frames {
		if err := conn.WriteFrame([]byte(frame)); err != nil {
			t.Fatal(err)
		}
	}
}

func expect(t *testing.T, conn contract.Conn, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if frame, err := conn.ReadFrame(); !strings.Contains(string(frame), part) {
			t.Fatalf("got %s, %v; want a frame with %s", frame, err, part)
		}
	}
}

func TestKilledOwner(t *testing.T) {
	o := newScriptedOwner(t)
	client := o.join()
	owner, raw := o.greet(contract.ProtocolVersion)
	say(t, client, `{"id":1,"method":"app.handshake"}`, `{"id":"\u0032","method":"events.subscribe"}`)
	expect(t, owner, "app.handshake", "events.subscribe")
	say(t, owner, `{"jsonrpc":"2.0","id":1,"result":{}}`, `{"jsonrpc":"2.0","id":"2","result":{}}`)
	expect(t, client, `"id":1`, `"id":"2"`)

	var repeated, failed []string
	for i, c := range []struct {
		method, params string
		safe           bool
	}{
		{"session.get", `{"id":"s"}`, true},
		{"config.get", `{}`, true},
		{"session.create", `{"id":"s"}`, true},
		{"session.create", `{}`, false},
		{"agent.prompt", `{"messageId":"m"}`, true},
		{"agent.prompt", `{"content":"hi"}`, false},
		{"agent.shell", `{"messageId":"m"}`, false},
		{"drafts.set", `{}`, true},
		{"session.fork", `{}`, false},
		{"tools.execute", `{}`, false},
		{"from.the.future", `{}`, false},
	} {
		frame := fmt.Sprintf(`{"id":%d,"method":%q,"params":%s}`, 10+i, c.method, c.params)
		say(t, client, frame)
		expect(t, owner, frame)
		if c.safe {
			repeated = append(repeated, frame)
		} else {
			failed = append(failed, fmt.Sprintf(`"id":%d,"error":{"code":1000,"message":"the berth that had the data folder ended during %s`, 10+i, c.method))
		}
	}
	fmt.Fprint(raw, `{"jsonrpc":"2.0","id":10,"result":{"half a li`)
	raw.Close()

	expect(t, client, failed...)
	owner, _ = o.greet(contract.ProtocolVersion)
	expect(t, client, "host.resync")
	expect(t, owner, append([]string{"app.handshake", "events.subscribe"}, repeated...)...)
	say(t, owner, `{"jsonrpc":"2.0","id":"`+ownID+`","result":{}}`, `{"jsonrpc":"2.0","id":10,"result":"whole"}`)
	expect(t, client, "whole")
}

func TestHandOverGrantsNothingNew(t *testing.T) {
	o := newScriptedOwner(t)
	client := o.join()
	owner, _ := o.greet(contract.ProtocolVersion)
	say(t, client, `{"id":1,"method":"app.handshake","params":{"protocolVersion":8}}`, `{"id":2,"method":"session.fork"}`)
	expect(t, owner, "app.handshake", "session.fork")
	say(t, owner, `{"jsonrpc":"2.0","id":1,"error":{"code":1011}}`, goodbye)
	expect(t, client, "1011")
	owner, _ = o.greet(contract.ProtocolVersion)
	expect(t, owner, "session.fork")
}

func TestFrozenOwnerIsNamed(t *testing.T) {
	cfg := testConfig(newScriptedOwner(t).dir, "joiner")
	cfg.Patience = 50 * time.Millisecond
	waited := make(chan string, 1)
	cfg.Waiting = func(owner string) { waited <- owner }
	_, err := Open(t.Context(), cfg)
	wantError(t, err, "berth (pid 7)", "does not answer", fmt.Sprint("kill -CONT ", os.Getpid()))
	if owner := <-waited; owner != "berth (pid 7)" {
		t.Errorf("waited for %q", owner)
	}
}

func TestIncompatibleOwner(t *testing.T) {
	o := newScriptedOwner(t)
	greeted := make(chan struct{})
	go func() {
		defer close(greeted)
		o.greet(contract.ProtocolVersion + 1)
	}()
	_, err := Open(t.Context(), testConfig(o.dir, "joiner"))
	wantError(t, err, "berth v2 (pid 7)", "this berth v1 cannot join", "--data-dir")
	<-greeted
}

func TestOwnerThatFreezesLaterIsNamed(t *testing.T) {
	o := newScriptedOwner(t)
	cfg := testConfig(o.dir, "joiner")
	waited := make(chan string, 1)
	cfg.Waiting = func(owner string) { waited <- owner }
	cfg.Patience = 50 * time.Millisecond
	n := &Node{cfg: cfg, member: t.Context()}
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		if l, err := dial(t.Context(), cfg, hello{Watch: true}); err == nil {
			n.watch(l)
		}
	}()
	owner, _ := o.greet(contract.ProtocolVersion)
	expect(t, owner, ping)
	<-waited
	wantError(t, n.Unanswered(), "berth (pid 7)", "does not answer")
	say(t, owner, goodbye)
	<-watched
}
