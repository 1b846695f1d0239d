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

type tableHost struct{ rpc.Server }

func (*tableHost) Close() error { return nil }

// ownWith gives the data folder an owner that knows only the handshake, and the methods of table.
func (u *user) ownWith(table *rpc.Table) {
	host := &tableHost{rpc.Server{Table: table, Bus: new(events.Bus), Log: hclog.NewNullLogger()}}
	rpc.Handle(table, contract.AppHandshake, func(context.Context, contract.HandshakeParams) (contract.Handshake, error) {
		return contract.Handshake{}, nil
	})
	node, err := join.Open(u.t.Context(), join.Config{DataDir: u.data, Log: host.Log, Open: func() (join.Host, error) { return host, nil }})
	u.must(err)
	u.t.Cleanup(func() {
		_, err := node.Release(func() bool { return false })
		u.must(err)
	})
}

func TestATimeoutBeforeTheTurnIsNamed(t *testing.T) {
	u, table := newUser(t), new(rpc.Table)
	rpc.Handle(table, contract.ConfigGet, func(ctx context.Context, _ contract.ByPath) (contract.Config, error) {
		<-ctx.Done()
		return contract.Config{}, ctx.Err()
	}, rpc.Waits)
	u.ownWith(table)
	u.start("run", "--timeout", "0.3", "hi").exits(1, "--timeout of 300ms")
}

func TestACommandNamesAnOwnerThatIsTooOld(t *testing.T) {
	u := newUser(t)
	u.ownWith(new(rpc.Table))
	for _, args := range [][]string{{"config"}, {"trust"}, {"import", "--from", "pi"}, {"usage"}, {"diff", "a"}, {"merge", "a"}, {"mcp", "list"}} {
		u.start(args...).exits(1, "older berth", "quit it first")
	}
}
