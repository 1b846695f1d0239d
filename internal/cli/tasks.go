package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

func (a *app) tasksCommand() *cobra.Command {
	var (
		project          string
		limit            int
		archived, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "tasks [TITLE]",
		Short: "List tasks, newest first",
		Long:  "Tasks lists the tasks of every project, or those whose title contains TITLE.",
		Example: `  berth tasks --project . -n 10
  berth tasks --json | jq -r .id`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 0 {
				return usagef("--limit is %d: give a positive number, or 0 for all", limit)
			}
			query := contract.ListParams{Query: strings.TrimSpace(strings.Join(args, " ")), Archived: &archived}
			if cmd.Flags().Changed("project") {
				if strings.TrimSpace(project) == "" {
					return usagef("--project is empty: name a folder, or leave the flag out")
				}
				dir, err := absolute(project) // which need not exist: its tasks outlive it
				if err != nil {
					return err
				}
				query.Group = new(string(contract.GroupOf(dir)))
			}
			var tasks []contract.Session
			err := a.withClient(cmd.Context(), func(client *contract.Client) (err error) {
				tasks, err = listTasks(cmd.Context(), client, query, limit)
				return err
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, tasks...)
			case len(tasks) == 0 && query.Query != "" && !archived:
				a.warn("no tasks with that in their title: try --archived, or berth search for messages")
				return nil
			}
			return a.printTasks(tasks)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&project, "project", "p", "", "list only the tasks of this `folder`")
	flags.BoolVar(&archived, "archived", false, "list the archived tasks instead")
	flags.IntVarP(&limit, "limit", "n", 0, "list at most this many (default all)")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object a line")
	_ = cmd.MarkFlagDirname("project")
	return cmd
}

// listTasks follows the pages of a list, up to limit tasks if that is not 0.
func listTasks(ctx context.Context, host contract.Caller, query contract.ListParams, limit int) (tasks []contract.Session, err error) {
	const pageSize = 1000
	for {
		query.Limit = pageSize
		if limit > 0 {
			query.Limit = min(pageSize, limit-len(tasks))
		}
		page, err := contract.SessionList.Call(ctx, host, query)
		if tasks = append(tasks, page.Sessions...); err != nil || len(page.More) == 0 || len(tasks) == limit {
			return tasks, err
		}
		query.Cursor = page.More[0].Cursor
	}
}

func (a *app) printTasks(tasks []contract.Session) error {
	if len(tasks) == 0 {
		a.warn("no tasks")
		return nil
	}
	var groups []contract.Group
	for _, t := range tasks {
		groups = append(groups, t.Group)
	}
	names := contract.GroupNames(groups)
	// Outside text comes last, because tabwriter does not know how wide CJK and emoji are.
	table, now := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0), time.Now()
	fmt.Fprintln(table, "ID\tAGE\tMESSAGES\tSTATUS\tPROJECT: TITLE")
	for _, t := range tasks {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", contract.PrintableLine(t.ID), t.UpdatedAt.Age(now), t.MessageCount, t.Status,
			contract.PrintableLine(names[t.Group]+": "+cmp.Or(t.Title, contract.DefaultTitle)))
	}
	return table.Flush()
}
