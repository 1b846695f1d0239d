//go:build unix

package cli

import (
	"context"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/join"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// An olderHost knows only the handshake.
type olderHost struct{ rpc.Server }

func (*olderHost) Close() error { return nil }

func TestACommandNamesAnOwnerThatIsTooOld(t *testing.T) {
	u := newUser(t)
	older := &olderHost{rpc.Server{Table: new(rpc.Table), Bus: new(events.Bus), Log: hclog.NewNullLogger()}}
	rpc.Handle(older.Table, contract.AppHandshake, func(context.Context, contract.HandshakeParams) (hello contract.Handshake, _ error) {
		return hello, nil
	})
	node, err := join.Open(t.Context(), join.Config{DataDir: u.data, Log: older.Log, Open: func() (join.Host, error) { return older, nil }})
	u.must(err)
	for _, args := range [][]string{{"config"}, {"trust"}, {"import", "--from", "pi"}, {"usage"}, {"diff", "a"}, {"merge", "a"}, {"mcp", "list"}} {
		u.start(args...).exits(1, "older berth", "quit it first")
	}
	_, err = node.Release(func() bool { return false })
	u.must(err)
}
