package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

// groupings are what berth usage can add up by, in the order that it shows them.
var groupings = []string{"day", "project", "model"}

func (a *app) usageCommand() *cobra.Command {
	var (
		by, since string
		asJSON    bool
	)
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens and money by day, project and model",
		Long: `Usage adds up every request to a model, those of deleted tasks too. Money is an estimate
from list prices, in US dollars. Where a price is not known, it says so.`,
		Example: `  berth usage --since 2026-01-01 --by model
  berth usage --json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tables := groupings
			if by = strings.ToLower(strings.TrimSpace(by)); slices.Contains(groupings, by) {
				tables = []string{by}
			} else if cmd.Flags().Changed("by") {
				return usagef("--by is %q: use one of %s", by, strings.Join(groupings, ", "))
			}
			if by != "" && asJSON {
				return usagef("--by chooses a table, and --json prints none: leave one of them out")
			}
			since = strings.TrimSpace(since)
			if _, err := time.Parse(time.DateOnly, since); err != nil && cmd.Flags().Changed("since") {
				return usagef("--since is %q: give a day as YYYY-MM-DD", since)
			}
			var report contract.UsageResult
			err := a.withClient(cmd.Context(), func(client *contract.Client) (err error) {
				report, err = contract.UsageReport.Call(cmd.Context(), client, contract.UsageParams{Since: since})
				return err
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, report.Rows...)
			case len(report.Rows) == 0:
				a.warn("no usage")
				return nil
			}
			return printUsage(a.stdout, report.Rows, tables)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&by, "by", "", "show only the `table` of: "+strings.Join(groupings, ", "))
	flags.StringVar(&since, "since", "", "count from this `day`, as YYYY-MM-DD")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object for each day, project and model")
	completeWith(cmd, "by", groupings...)
	return cmd
}

func printUsage(out io.Writer, rows []contract.UsageRow, tables []string) error {
	// Outside text comes last, because tabwriter does not know how wide CJK and emoji are.
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	line := func(s contract.Spending, name string) {
		fmt.Fprintf(table, "%s\t%s\t%d%%\t%s\t%s\t  %s\n", humanize.Comma(s.Requests), humanize.Comma(s.Tokens()-s.OutputTokens),
			s.CachedPercent(), humanize.Comma(s.OutputTokens), s.Cost(), contract.PrintableLine(name))
	}
	var total contract.Spending
	for _, row := range rows {
		total = total.Plus(row.Spending)
	}
	for _, by := range tables {
		sums := map[string]contract.Spending{}
		for _, row := range rows {
			name := map[string]string{"day": row.Day, "project": cmp.Or(string(row.Project), row.Project.Name()), "model": row.Model}[by]
			sums[name] = sums[name].Plus(row.Spending)
		}
		fmt.Fprintf(table, "REQUESTS\tINPUT\tCACHED\tOUTPUT\tCOST\t  %s\n", strings.ToUpper(by))
		for _, name := range slices.Sorted(maps.Keys(sums)) {
			line(sums[name], name)
		}
		fmt.Fprintln(table, "\t\t\t\t\t") // cells keep the tables' columns in line
	}
	line(total, "Total")
	return table.Flush()
}
