package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) diffCommand() *cobra.Command {
	var turn int
	cmd := &cobra.Command{
		Use:   "diff ID",
		Short: "Print what a task has changed, as a patch",
		Long: `Diff prints a task's changes as a patch that git apply takes, with new, deleted, renamed and
binary files. Its paths are from the top of the repository.`,
		Example: `  berth diff 3f2a | git apply --stat
  berth diff 3f2a --turn 2 > second.patch`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if turn < 1 && cmd.Flags().Changed("turn") {
				return usagef("--turn is %d: turns count from 1", turn)
			}
			var patch contract.Patch
			err := a.withClient(cmd.Context(), func(client *contract.Client) error {
				id, err := taskID(cmd.Context(), client, args[0])
				if err == nil {
					patch, err = contract.ChangesPatch.Call(cmd.Context(), client, contract.PatchParams{SessionID: id, Turn: turn})
				}
				return err
			})
			if err != nil {
				return err
			}
			return a.printPatch(patch)
		},
	}
	cmd.Flags().IntVar(&turn, "turn", 0, "print only the changes of the `n`th turn that changed files")
	return cmd
}

func (a *app) printPatch(patch contract.Patch) error {
	if terminal.Is(a.stdout) { // a file's bytes must not drive it
		patch.Patch = []byte(contract.Printable(string(patch.Patch)))
	}
	if _, err := a.stdout.Write(patch.Patch); err != nil {
		return err
	}
	if patch.NotRecorded != "" {
		a.warn("%s", patch.NotRecorded)
	}
	if len(patch.Omitted) > 0 {
		return fmt.Errorf("the patch lacks these files, of which no copy was kept: %s", strings.Join(patch.Omitted, ", "))
	} else if len(patch.Patch) == 0 {
		a.warn("no changes are recorded")
	}
	return nil
}
