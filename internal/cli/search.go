package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

func (a *app) searchCommand() *cobra.Command {
	var (
		limit  int
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find text in prompts, replies and !commands, newest first",
		Long: `Search finds TEXT as it is written, ignoring case, in the prompts, replies and !commands of every task.
To search titles, use berth tasks TITLE.`,
		Example: `  berth search "connection reset"
  berth search -- --force`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args, " ")
			if strings.TrimSpace(text) == "" {
				return usagef("name the text to search for")
			}
			if limit < 0 {
				return usagef("--limit is %d: give a positive number, or 0 for all", limit)
			}
			var found contract.SearchResult
			err := a.withClient(cmd.Context(), func(client *contract.Client) (err error) {
				found, err = contract.Search(cmd.Context(), client, text, cmp.Or(limit, math.MaxInt))
				return err
			})
			if found.NextCursor != "" {
				defer a.warn("these are the newest %d: --limit 0 prints them all", limit)
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, found.Hits...)
			case len(found.Hits) == 0:
				a.warn("no prompt, reply or command contains %q", text)
			}
			for _, hit := range found.Hits {
				fmt.Fprintf(a.stdout, "%s  %s  %s\n    %s\n", contract.PrintableLine(hit.SessionID),
					hit.CreatedAt.Time().Local().Format("2006-01-02 15:04"), contract.PrintableLine(hit.SessionTitle),
					contract.PrintableLine(string(hit.Role)+": "+hit.Snippet))
			}
			return nil
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "print at most this many hits, or all if it is 0")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}
