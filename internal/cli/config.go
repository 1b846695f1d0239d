package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

// userConfigFile returns the path of the user's config.toml, or "" if there is to be none.
func userConfigFile() string {
	if named := strings.TrimSpace(os.Getenv("BERTH_CONFIG")); named == os.DevNull {
		return ""
	} else if path, err := absolute(named); named != "" && err == nil {
		return path
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "berth", "config.toml")
}

func (a *app) configCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config [DIR]",
		Short: "Show the settings in force, and where each comes from",
		Long: `Config shows the settings in force in the project in DIR, or in the current folder.
It names each mistake in a config.toml on stderr, and the exit status is then 1.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := projectDir(cmd, args)
			if err != nil {
				return err
			}
			var config contract.Config
			err = a.withClient(cmd.Context(), func(client *contract.Client) (err error) {
				config, err = a.readConfig(cmd.Context(), client, dir)
				return err
			})
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(a.stdout, config)
			} else {
				err = a.printConfig(config)
			}
			if err == nil && len(config.Problems) > 0 {
				err = fmt.Errorf("found %s", english.Plural(len(config.Problems), "mistake", ""))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// readConfig returns the settings of the project in dir, and warns of all that has no effect.
func (a *app) readConfig(ctx context.Context, host contract.Caller, dir string) (contract.Config, error) {
	config, err := contract.ConfigGet.Call(ctx, host, contract.ByPath{Path: dir})
	if err != nil {
		return config, err
	}
	if own := userConfigFile(); own != "" {
		if len(config.Files) == 0 || config.Files[0].Path != own {
			if _, err := os.Stat(own); err == nil {
				a.warn("%s is not read: the berth that has the data folder started with another config file", own)
			}
		} else if !config.Files[0].Exists && os.Getenv("BERTH_CONFIG") != "" {
			a.warn("BERTH_CONFIG names %s, which does not exist", own)
		}
	}
	for _, problem := range config.Problems {
		a.warn("%s", problem)
	}
	if config.Trust.Pending {
		a.warn("some of this project's settings have no effect until you trust them: berth trust shows them")
	}
	return config, nil
}

func (a *app) printConfig(config contract.Config) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, file := range config.Files {
		if !file.Exists {
			file.Path += " (not there)"
		}
		fmt.Fprintln(table, "#", contract.PrintableLine(file.Path))
	}
	for _, v := range config.Values {
		fmt.Fprintln(table, contract.Printable(fmt.Sprintf("%s = %s\t# %s", v.Key, v.Value, v.Source)))
	}
	return table.Flush()
}
