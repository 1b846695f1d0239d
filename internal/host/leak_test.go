package host

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/testscripts/modeltest"
)

// TestMain fails the package if any test's host leaves a goroutine behind.
func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

// The host is closed with a client connected, a reply streaming and a prompt queued.
func TestABusyHostLeavesNoGoroutine(t *testing.T) {
	before := goleak.IgnoreCurrent()
	h := open(t, t.TempDir())
	if goleak.Find(before) == nil {
		t.Fatal("the check does not see the goroutines of an open host")
	}
	model := must(modeltest.Start("text Begun\nhold"))
	w := connect(t, h, &rpc.Peer{})
	w.call("providers.create", `{"name":"Local","baseUrl":"`+model.URL+`/v1","defaultModelId":"`+modeltest.Model+`"}`)
	w.call("session.create", `{"id":"busy"}`)
	w.call("agent.prompt", `{"sessionId":"busy","content":"Hello"}`)
	w.call("agent.prompt", `{"sessionId":"busy","content":"Queued"}`)
	must(0, model.AwaitHold(t.Context(), ""))

	must(0, h.Close())
	must(0, model.Close())
	goleak.VerifyNone(t, before)
}
