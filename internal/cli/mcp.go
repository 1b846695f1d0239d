package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/kit/proctree"
	"github.com/berth/berth/internal/tools/mcp"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Add, list, remove, import and log in to MCP servers",
		Long:  "These commands act on the MCP servers of the project in the current folder, which include your own.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.mcpAddCommand(), a.mcpListCommand(), a.mcpLoginCommand(), a.mcpImportCommand(),
		a.mcpNameCommand("remove", "Remove a server that add or import stored", contract.MCPRemove, "Removed %s.\n"),
		a.mcpNameCommand("logout", "Forget a server's tokens", contract.MCPLogout, "Logged out of %s.\n"))
	return cmd
}

// inProject calls use with a client and the current folder.
func (a *app) inProject(cmd *cobra.Command, use func(ctx context.Context, host contract.Caller, dir string) error) error {
	dir, err := projectDir(cmd, nil)
	if err != nil {
		return err
	}
	return a.withClient(cmd.Context(), func(client *contract.Client) error { return use(cmd.Context(), client, dir) })
}

func (a *app) mcpNameCommand(verb, short string, method contract.Method[contract.MCPRef, contract.OK], done string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.inProject(cmd, func(ctx context.Context, host contract.Caller, dir string) error {
				_, err := method.Call(ctx, host, contract.MCPRef{Path: dir, Name: args[0]})
				if err == nil {
					_, err = fmt.Fprintf(a.stdout, done, contract.PrintableLine(args[0]))
				}
				return err
			})
		},
	}
}

func (a *app) mcpAddCommand() *cobra.Command {
	var server contract.MCPServer
	var env, headers []string
	var here bool
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND [ARG...])",
		Short: "Store a server",
		Long: `Add stores a server for all your projects. Its variables, headers and client secret are kept like keys.
A value may hold ${NAME}, which is filled in from the environment when the server starts.`,
		Example: `  berth mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  berth mcp add docs https://docs.example/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := setTarget(&server, args[1:], env, headers); err != nil {
				return err
			}
			return a.inProject(cmd, func(ctx context.Context, host contract.Caller, dir string) error {
				params := contract.MCPAddParams{MCPRef: contract.MCPRef{Name: args[0]}, Server: server}
				if here {
					params.Path = dir
				}
				if _, err := contract.MCPAdd.Call(ctx, host, params); err != nil {
					return err
				}
				fmt.Fprintf(a.stdout, "Added %s. berth mcp list tries it.\n", args[0])
				list, err := contract.MCPList.Call(ctx, host, contract.MCPListParams{Path: dir})
				for _, status := range list.Servers {
					if status.Name == args[0] && status.Source != mcp.FromStore {
						a.warn("here, the %s in %s is used instead", status.Name, status.Source)
					}
				}
				return err
			})
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return usagef("%v; put -- before a command that has flags of its own", err)
	})
	flags := cmd.Flags()
	flags.StringArrayVarP(&env, "env", "e", nil, "a variable for the command, as `NAME=VALUE`")
	flags.StringArrayVarP(&headers, "header", "H", nil, "a header for the URL, as '`Name: value`'")
	flags.BoolVar(&here, "project", false, "store it for the project in the current folder only")
	flags.BoolVar(&server.TrustReadOnly, "trust-read-only", false, "run the tools that the server calls read-only without asking")
	flags.BoolVar(&server.SSE, "sse", false, "use the older SSE transport")
	flags.StringVar(&server.ClientID, "client-id", "", "the `id` of an OAuth client that you have registered")
	flags.StringVar(&server.ClientSecret, "client-secret", "", "that client's `secret`")
	flags.IntVar(&server.CallbackPort, "callback-port", 0, "the `port` that the browser comes back to after a login")
	return cmd
}

// setTarget sets what a server runs or reaches from the words and flags of berth mcp add.
func setTarget(server *contract.MCPServer, words, env, headers []string) (err error) {
	if server.Env, err = pairs(env, "=", "--env takes NAME=VALUE"); err != nil {
		return err
	}
	if server.Headers, err = pairs(headers, ":", "--header takes 'Name: value'"); err != nil {
		return err
	}
	if strings.Contains(words[0], "://") {
		if server.URL = words[0]; len(words) > 1 || len(env) > 0 {
			return usagef("a URL takes no arguments and no --env: use --header")
		}
		return nil
	}
	if server.Command, server.Args = words[0], words[1:]; len(headers) > 0 || server.SSE || server.ClientID+server.ClientSecret != "" || server.CallbackPort != 0 {
		return usagef("those flags are for a URL, which starts with https:// or http://")
	}
	// It will run in each project's folder, from which a path as typed here leads elsewhere.
	if _, missing := os.Stat(words[0]); missing == nil && strings.ContainsAny(words[0], `/\`) {
		server.Command, err = absolute(words[0])
	}
	return err
}

func pairs(texts []string, separator, usage string) (map[string]string, error) {
	table := map[string]string{}
	for _, text := range texts {
		name, value, ok := strings.Cut(text, separator)
		if !ok {
			return nil, usagef("%s", usage)
		}
		table[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return table, nil
}

func (a *app) mcpListCommand() *cobra.Command {
	var asJSON, noStart bool
	cmd := &cobra.Command{
		Use: "list", Short: "Start each server, and show how it is doing", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.inProject(cmd, func(ctx context.Context, host contract.Caller, dir string) error {
				if _, err := a.readConfig(ctx, host, dir); err != nil {
					return err
				}
				list, err := contract.MCPList.Call(ctx, host, contract.MCPListParams{Path: dir, Start: !noStart})
				if err != nil {
					return err
				} else if asJSON {
					return printJSON(a.stdout, list)
				}
				return a.printServers(list.Servers)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "start nothing, and show what is known")
	return cmd
}

func (a *app) printServers(servers []contract.MCPStatus) error {
	if len(servers) == 0 {
		_, err := fmt.Fprintln(a.stdout, "No MCP server is set up. See berth mcp add, and berth mcp import.")
		return err
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tOFFERS\tFROM\tRUNS")
	var notes []string
	for _, s := range servers {
		name := contract.PrintableLine(s.Name)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", name, s.State.Describe(), cmp.Or(mcp.Counts(s), "-"), contract.PrintableLine(s.Source), contract.PrintableLine(s.Target))
		if s.Problem != "" {
			notes = append(notes, "\n"+name+": "+s.Problem)
		}
		if log := strings.TrimSpace(strings.TrimSuffix(s.Log, "berth: "+s.Problem)); s.State == contract.MCPFailed && log != "" {
			notes = append(notes, "  "+strings.ReplaceAll(proctree.LastLines(log, 10), "\n", "\n  "))
		}
	}
	err := table.Flush()
	for _, note := range notes {
		fmt.Fprintln(a.stdout, contract.Printable(note))
	}
	return err
}

func (a *app) mcpLoginCommand() *cobra.Command {
	var noBrowser bool
	cmd := &cobra.Command{
		Use: "login NAME", Short: "Log in to a server in the browser", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.inProject(cmd, func(ctx context.Context, host contract.Caller, dir string) error {
				ref := contract.MCPRef{Path: dir, Name: args[0]}
				page, err := contract.MCPLogin.Call(ctx, host, contract.MCPLoginParams{MCPRef: ref, Browser: !noBrowser})
				if err != nil {
					return err
				}
				fmt.Fprintf(a.stdout, "Log in at this address. Berth waits for the browser to come back.\n%s\n", contract.PrintableLine(page.URL))
				if _, err = contract.MCPAwaitLogin.Call(ctx, host, ref); err == nil {
					_, err = fmt.Fprintf(a.stdout, "Logged in to %s.\n", contract.PrintableLine(args[0]))
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}
