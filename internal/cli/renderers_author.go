package cli

import "github.com/spf13/cobra"

// authorCommands returns the subcommands of berth renderers.
func (a *app) authorCommands() []*cobra.Command { return nil }
