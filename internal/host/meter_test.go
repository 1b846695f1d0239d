package host

import (
	"net"
	"testing"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestTheMeterShowsTheWindowThatTheHostWorksWith(t *testing.T) {
	h, server := open(t, t.TempDir()), modeltest.New(t, "window 8192\nusage 7000 45")
	near, far := net.Pipe()
	go h.Serve(t.Context(), rpc.Lines(far, far), &rpc.Peer{Env: []string{"OPENAI_BASE_URL=" + server.URL}}) //nolint:errcheck // The client sees any fault.
	bench := contract.Open(t.Context(), contract.NewClient(rpc.Lines(near, near)))
	defer bench.Close(t.Context())
	w := bench.NewWindow(contract.Temporary)
	await := func(percent int) {
		contracttest.Await(t, w, func(f contract.Frame) bool { return f.Toolbar.ContextPercent() == percent && !f.Transcript.Running })
	}
	w.SetDraft("hi")
	w.Send()
	await(86)
	w.ChooseModel("openai/claude-sonnet-5") // It is not listed, and has a million tokens.
	await(1)
}
