package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Trust what a project's files ask for",
		Long: `Trust prints what the files of the project in DIR, or in the current folder, ask for that needs
your trust, and trusts it until it changes. On a terminal it asks first.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			dir, err := projectDir(cmd, args)
			if err != nil {
				return err
			}
			return a.withClient(ctx, func(client *contract.Client) error {
				if !revoke {
					return a.trust(ctx, client, dir)
				}
				if _, err := contract.ConfigTrust.Call(ctx, client, contract.TrustParams{Path: dir}); err != nil {
					return err
				}
				_, err := fmt.Fprintf(a.stdout, "Nothing in %s is trusted now.\n", contract.Printable(dir))
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take back all trust in the project")
	return cmd
}

func (a *app) trust(ctx context.Context, host contract.Caller, dir string) error {
	config, err := contract.ConfigGet.Call(ctx, host, contract.ByPath{Path: dir})
	if err != nil {
		return err
	}
	for _, problem := range config.Problems {
		a.warn("%s", problem)
	}
	shown := contract.Printable(dir)
	if len(config.Trust.Requests) == 0 {
		_, err := fmt.Fprintf(a.stdout, "Nothing in %s needs trust.\n", shown)
		return err
	}
	if _, err := fmt.Fprintln(a.stdout, settings.Listing(config.Trust)); err != nil {
		return err
	}
	if config.Trust.Pending && terminal.Is(a.stdin) {
		if err := a.confirmTrust(ctx); err != nil {
			return err
		}
	}
	if _, err := contract.ConfigTrust.Call(ctx, host, contract.TrustParams{Path: dir, Digest: config.Trust.Digest}); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "This is trusted in %s, until it changes.\n", shown)
	return err
}

func (a *app) confirmTrust(ctx context.Context) error {
	fmt.Fprint(a.stderr, "Trust this? [y/N] ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-typed:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was trusted")
		}
		return nil
	}
}
