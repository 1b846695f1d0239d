package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/transport/rpc"
)

func (a *app) rpcCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rpc",
		Short: "Speak protocol v9 on stdin and stdout",
		Long: `Rpc reads JSON-RPC requests from stdin, one a line, and writes replies and events to stdout.
The first request must be app.handshake. It exits at the end of its input.`,
		Example: `  echo '{"id":1,"method":"app.handshake","params":{"protocolVersion":9}}' | berth rpc`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := a.enter(cmd.Context())
			if err != nil {
				return err
			}
			// Stdout stays open, so that its end tells a client that the store is free.
			conn := rpc.Lines(struct{ io.Reader }{a.stdin}, struct{ io.Writer }{a.stdout})
			return errors.Join(m.serve(cmd.Context(), conn, false), m.leave(false))
		},
	}
}
