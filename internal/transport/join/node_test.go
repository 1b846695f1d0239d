package join

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An echoHost answers each request with its own name, and what it knows of the peer.
type echoHost struct{ name string }

func (h echoHost) Serve(_ context.Context, conn contract.Conn, peer *rpc.Peer) error {
	defer conn.Close()
	for {
		frame, err := conn.ReadFrame()
		if err != nil {
			return nil
		}
		id, _ := rpc.Identify(frame)
		result := fmt.Sprintf("%s %s renderer=%t %q", h.name, peer.Label, peer.Renderer, peer.Env)
		if err := conn.WriteFrame(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%q}`, id, result)); err != nil {
			return nil
		}
	}
}

func (echoHost) Close() error { return nil }

func testConfig(dir, name string) Config {
	return Config{
		DataDir: dir, Label: name, Version: "v1", Log: hclog.NewNullLogger(), Patience: time.Minute,
		Open: func() (Host, error) { return echoHost{name}, nil },
	}
}

func idle() bool { return false }

func open(t *testing.T, cfg Config) *Node {
	t.Helper()
	n, err := Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { release(t, n) })
	return n
}

func release(t *testing.T, n *Node) {
	t.Helper()
	if released, err := n.Release(idle); !released || err != nil {
		t.Errorf("Release = %v, %v", released, err)
	}
}

// attach returns a client's end of a connection through n, and the result of serving it.
func attach(t *testing.T, n *Node, peer *rpc.Peer) (contract.Conn, <-chan error) {
	near, far := net.Pipe()
	_ = near.SetDeadline(time.Now().Add(time.Minute))
	served := make(chan error, 1)
	go func() { served <- n.Serve(t.Context(), rpc.Lines(far, far), peer) }()
	t.Cleanup(func() { near.Close() })
	return rpc.Lines(near, near), served
}

func ask(t *testing.T, client *contract.Client, method string) (answer string) {
	t.Helper()
	if err := client.Call(t.Context(), method, contract.None{}, &answer); err != nil {
		t.Errorf("%s: %v", method, err)
	}
	return answer
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestManyAtOnceElectOneOwner(t *testing.T) {
	dir := t.TempDir()
	var opened atomic.Int32
	var started sync.WaitGroup
	for i := range 8 {
		cfg := testConfig(dir, fmt.Sprint(i))
		cfg.Open = func() (Host, error) { return echoHost{fmt.Sprint("host", opened.Add(1))}, nil }
		started.Go(func() {
			conn, _ := attach(t, open(t, cfg), &rpc.Peer{})
			if got := ask(t, contract.NewClient(conn), "x"); !strings.HasPrefix(got, "host1 ") {
				t.Errorf("answered by %s", got)
			}
		})
	}
	started.Wait()
}

func TestPeerSurvivesEachHandOver(t *testing.T) {
	dir := t.TempDir()
	owner, joiner := open(t, testConfig(dir, "first")), open(t, testConfig(dir, "second"))
	conn, _ := attach(t, joiner, &rpc.Peer{Label: "window", Renderer: true, Env: []string{"KEY=sk-\xff"}})
	client := contract.NewClient(conn)
	const peer = ` window renderer=true ["KEY=sk-\xff"]`
	if got := ask(t, client, "x"); got != "first"+peer {
		t.Errorf("before: %s", got)
	}
	if record, _ := os.ReadFile(filepath.Join(dir, recordFile)); strings.Contains(string(record), "sk-") {
		t.Errorf("the environment was stored: %s", record)
	}
	for !slices.Equal(owner.Joiners(), []string{"second"}) {
		runtime.Gosched()
	}
	release(t, owner)
	if got := ask(t, client, "x"); got != "second"+peer {
		t.Errorf("after: %s", got)
	}
}

func TestOrderlyHandOverFailsNoCall(t *testing.T) {
	dir := t.TempDir()
	owner := open(t, testConfig(dir, "first"))
	conn, _ := attach(t, open(t, testConfig(dir, "second")), &rpc.Peer{})
	client := contract.NewClient(conn)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for strings.HasPrefix(ask(t, client, string(contract.SessionFork)), "first") {
			}
		})
	}
	for range 5 {
		if released, err := owner.Release(func() bool { return true }); released || err != nil {
			t.Errorf("a busy owner's Release = %v, %v", released, err)
		}
		if got := ask(t, client, "x"); !strings.HasPrefix(got, "first") {
			t.Errorf("a busy owner gave way to %s", got)
		}
	}
	release(t, owner)
	callers.Wait()
}

func TestFailedTakeOverEndsTheRelay(t *testing.T) {
	dir := t.TempDir()
	owner, cfg := open(t, testConfig(dir, "first")), testConfig(dir, "second")
	cfg.Open = func() (Host, error) { return nil, errors.New("the disk is full") }
	_, served := attach(t, open(t, cfg), &rpc.Peer{})
	release(t, owner)
	wantError(t, <-served, "owner left", "the disk is full")
}

func TestSocketIsPrivateAtAnyDepth(t *testing.T) {
	for _, depth := range []int{1, 120} {
		dir := filepath.Join(t.TempDir(), strings.Repeat("x", depth))
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		owner, joiner := open(t, testConfig(dir, "first")), open(t, testConfig(dir, "second"))
		folder := filepath.Dir(readRecord(dir).Socket)
		if info, err := os.Stat(folder); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
			t.Errorf("the socket's folder: %v, %v", info, err)
		}
		release(t, joiner)
		release(t, owner)
		if _, err := os.Stat(folder); err == nil {
			t.Errorf("%s was left behind", folder)
		}
	}
}

func TestExclusive(t *testing.T) {
	dir := t.TempDir()
	owner := open(t, testConfig(dir, "berth (pid 7)"))
	_, err := Exclusive(dir, "berth vacuum")
	if wantError(t, err, "in use by berth (pid 7)"); !errors.Is(err, ErrInUse) {
		t.Errorf("%v is not ErrInUse", err)
	}
	release(t, owner)

	done, err := Exclusive(dir, "berth vacuum")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = done() }()
	cfg := testConfig(dir, "late")
	cfg.Patience = 20 * time.Millisecond
	_, err = Open(t.Context(), cfg)
	wantError(t, err, "berth vacuum has the data folder")
}
