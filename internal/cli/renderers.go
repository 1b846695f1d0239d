package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) renderersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "renderers",
		Short: "List the installed renderers, or write and check your own",
		Long: `Renderers lists what berth -r NAME can launch: renderer-NAME beside the berth executable or in
the data folder's renderers/, and berth-renderer-NAME on PATH. The first of a name wins.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			found := supervisor.List(supervisor.Places(a.dataDir))
			if len(found) == 0 {
				a.warn("%s", a.noRenderers())
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			for _, r := range found {
				if r.Shadowed {
					r.Path += " (shadowed)"
				}
				fmt.Fprintf(table, "%s\t%s\n", contract.PrintableLine(r.Name), contract.PrintableLine(r.Path))
			}
			return table.Flush()
		},
	}
	cmd.AddCommand(a.newRendererCommand(), a.checkRendererCommand())
	return cmd
}

func rendererNames(dataDir string) []string {
	var names []string
	for _, r := range supervisor.List(supervisor.Places(dataDir)) {
		if !r.Shadowed {
			names = append(names, r.Name)
		}
	}
	return names
}

// withAlternatives adds the renderers that exist to an error about one that does not work.
func (a *app) withAlternatives(err error) error {
	if _, ok := errors.AsType[*supervisor.StartError](err); !ok {
		return err
	}
	if names := rendererNames(a.dataDir); len(names) > 0 {
		return fmt.Errorf("%w\nInstalled renderers: %s", err, strings.Join(names, ", "))
	}
	return fmt.Errorf("%w\n%s", err, a.noRenderers())
}

func (a *app) noRenderers() string {
	return fmt.Sprintf("No renderer is installed. Put renderer-tui and renderer-web beside this executable, or in %s.",
		filepath.Join(a.dataDir, "renderers"))
}

func (a *app) completeRenderer(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	dataDir, err := resolveDataDir(cmd.Flag("data-dir").Value.String())
	if err != nil || strings.ContainsAny(typed, "./~") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return rendererNames(dataDir), cobra.ShellCompDirectiveNoFileComp
}
