package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/editor"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// chainVariable lists the data folders of the berth acp processes that have led to this one. A
// turn passes it on to its outside agent, so Berth can tell when it would be its own agent for ever.
const chainVariable = "BERTH_ACP_CHAIN"

func (a *app) acpCommand() *cobra.Command {
	var (
		chosen agentFlags
		setup  bool
	)
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, over the Agent Client Protocol",
		Long: `Acp speaks the Agent Client Protocol on stdin and stdout. An editor such as Zed starts it, and
becomes one more window: its threads are tasks, live in the terminal and the browser too.`,
		Example: `  In Zed's settings.json:
  "agent_servers": {"Berth": {"type": "custom", "command": "berth", "args": ["acp"]}}`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if setup {
				return a.withAlternatives((&window{app: a}).open(cmd.Context(), ""))
			}
			if err := chosen.parseAgent(cmd); err != nil {
				return err
			}
			if terminal.Is(a.stdin) {
				a.warn("waiting for an editor to speak the Agent Client Protocol; berth acp --help says how to set one up")
			}
			return a.serveEditor(cmd.Context(), chosen)
		},
	}
	chosen.defineAgent(cmd, "for new tasks")
	cmd.Flags().BoolVar(&setup, "setup", false, "open a window in which to add a provider, as an editor does on a first start")
	return cmd
}

func (a *app) serveEditor(ctx context.Context, chosen agentFlags) error {
	chain, folder := filepath.SplitList(os.Getenv(chainVariable)), filepath.FromSlash(string(contract.GroupOf(a.dataDir)))
	if err := os.Setenv(chainVariable, strings.Join(append(chain, folder), string(filepath.ListSeparator))); err != nil {
		return err
	}
	// The editor is answered while the store opens.
	server := editor.New(rpc.Lines(struct{ io.Reader }{a.stdin}, struct{ io.Writer }{a.stdout}), editor.Options{
		Version: a.version, Log: a.log.Named("acp"), SetupArgs: []string{"--setup"}, Nested: slices.Contains(chain, folder),
	})
	err := a.withClient(ctx, func(client *contract.Client) error {
		starting, err := chosen.model.resolve(ctx, client)
		if err != nil {
			return err
		}
		starting.Agent, starting.AgentModel = chosen.agent, chosen.agentModel
		return server.Serve(ctx, client, starting)
	})
	server.Close(err)
	return err
}
