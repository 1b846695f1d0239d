package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

func (a *app) mergeCommand() *cobra.Command {
	var p contract.MergeParams
	cmd := &cobra.Command{
		Use:   "merge ID",
		Short: "Merge the work in a task's worktree into its project's branch",
		Long: `Merge commits what is uncommitted in a task's worktree, and merges it into the branch that the
project has checked out, with your hooks and identity. On a conflict or a dirty checkout it
changes nothing, and the exit status is 1. It never pushes.`,
		Example: `  berth merge 3f2a
  berth merge 3f2a -m "Fix the parser" --remove`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, flag := range []string{"message", "into"} {
				if f := cmd.Flags().Lookup(flag); f.Changed && strings.TrimSpace(f.Value.String()) == "" {
					return usagef("--%s is empty: give it a value, or leave the flag out", flag)
				}
			}
			return a.withClient(cmd.Context(), func(client *contract.Client) (err error) {
				if p.SessionID, err = taskID(cmd.Context(), client, args[0]); err != nil {
					return err
				}
				result, err := contract.WorktreesMerge.Call(cmd.Context(), client, p)
				// An owner that quits cuts a merge short, and the next one carries it on.
				for contract.CodeOf(err) == contract.CodeShuttingDown && cmd.Context().Err() == nil {
					result, err = contract.WorktreesMerge.Call(cmd.Context(), client, p)
				}
				switch {
				case contract.CodeOf(err) == contract.CodeMergeBlocked:
					return fmt.Errorf("%w To have the agent resolve it, use /land in the task, or ask it with berth run --task %s", err, args[0])
				case err == nil:
					_, err = fmt.Fprintln(a.stdout, contract.PrintableLine(result.Note))
				}
				return err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&p.Message, "message", "m", "", "the `message` for what is uncommitted (default the task's title)")
	flags.StringVar(&p.Into, "into", "", "the `branch` that the project has checked out, if the task began from another")
	flags.BoolVar(&p.Remove, "remove", false, "then remove the worktree, with the files that git ignores, and its branch")
	completeWith(cmd, "message")
	completeWith(cmd, "into")
	return cmd
}

// workplace returns what --worktree chooses, or "" if it was not given.
func (r runRequest) workplace(ctx context.Context, host contract.Caller) (contract.Workplace, error) {
	if r.worktree == nil {
		return "", nil
	} else if !*r.worktree {
		return contract.WorkplaceProject, nil
	}
	return contract.WorkplaceWorktree, needCapability(ctx, host, "worktrees", "worktrees")
}

// sayHowToLand names the command that lands a task's work, if there is some in a worktree.
func (a *app) sayHowToLand(ctx context.Context, host contract.Caller, id string) {
	got, _ := contract.SessionGet.Call(ctx, host, contract.GetParams{ID: id, MessageLimit: 1})
	if got.Session == nil || got.Session.Worktree.Base == "" {
		return
	}
	if status, err := contract.WorktreesStatus.Call(ctx, host, contract.BySession{SessionID: id}); err != nil || status.Unlanded() != "" {
		a.warn("the work is on %s: berth merge %s lands it", got.Session.Worktree.Branch, id)
	}
}

// checkWorktrees lists the worktrees that no task has.
func (d *doctor) checkWorktrees(ctx context.Context, host contract.Caller) error {
	found, err := contract.WorktreesOrphans.Call(ctx, host, contract.None{})
	for _, orphan := range found.Orphans {
		d.note("worktree "+orphan.Folder, "no task has it; %s", orphan.Detail)
	}
	return err
}
