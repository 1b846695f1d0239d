package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Keep the host up with no renderer, so that turns outlive every window",
		Long: `Serve keeps the host up until SIGTERM or Ctrl+C. It then lets running turns finish;
a second signal stops them. If another berth has the data folder, serve stands by to take over.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := a.enter(cmd.Context())
			if err != nil {
				return err
			}
			if m.host.Load() == nil {
				a.warn("%s has %s; standing by to take over", m.node.Owner(), a.dataDir)
			}
			for owned := m.node.Owned(); ; owned = nil {
				select {
				case <-owned:
					a.warn("serving %s", a.dataDir)
				case <-cmd.Context().Done():
					return m.leave(false)
				case <-m.node.Done():
					return errors.Join(m.node.Err(), m.leave(false))
				}
			}
		},
	}
}
