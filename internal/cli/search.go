package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

// maxHits is the most that search.query returns.
const maxHits = 100

func (a *app) searchCommand() *cobra.Command {
	var (
		limit  int
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find text in prompts and replies, newest first",
		Long: `Search finds TEXT as it is written, ignoring case, in the prompts and replies of every task.
To search titles, use berth tasks TITLE.`,
		Example: `  berth search "connection reset"
  berth search -- --force`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args, " ")
			if strings.TrimSpace(text) == "" {
				return usagef("name the text to search for")
			}
			if limit < 1 || limit > maxHits {
				return usagef("--limit is %d, and must be from 1 to %d", limit, maxHits)
			}
			var found contract.SearchResult
			err := a.withClient(cmd.Context(), func(client *contract.Client) (err error) {
				found, err = contract.SearchQuery.Call(cmd.Context(), client, contract.SearchParams{Query: text, Limit: &limit})
				return err
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, found.Hits...)
			case len(found.Hits) == 0:
				a.warn("no prompt or reply contains %q", text)
			}
			for _, hit := range found.Hits {
				fmt.Fprintf(a.stdout, "%s  %s  %s\n    %s\n", contract.PrintableLine(hit.SessionID),
					hit.CreatedAt.Time().Local().Format("2006-01-02 15:04"), contract.PrintableLine(hit.SessionTitle),
					contract.PrintableLine(string(hit.Role)+": "+hit.Snippet))
			}
			return nil
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "print at most this many hits, up to 100")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}
