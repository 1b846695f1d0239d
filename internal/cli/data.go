package cli

import "github.com/spf13/cobra"

// dataCommands returns the commands that read, move and repair what is stored.
func (a *app) dataCommands() []*cobra.Command { return nil }
