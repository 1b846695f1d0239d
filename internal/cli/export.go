package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/tasks/history"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		format, output string
		force          bool
	)
	cmd := &cobra.Command{
		Use:   "export [ID...]",
		Short: "Write tasks as Markdown to read, or as JSON Lines to import",
		Long: `Export writes the tasks with these ids, or all of them. The start of an id will do.
JSON Lines lose nothing, and hold the attachments too.
Without --format, the ending of the --output file decides; failing that, one
task is written as Markdown, and any other number as JSON Lines.`,
		Example: `  berth export ID > task.md
  berth export ID -o task.jsonl
  berth export -o tasks.jsonl`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var ids []string
			for _, id := range args {
				if id = strings.TrimSpace(id); id == "" {
					return errEmptyID
				} else if !slices.Contains(ids, id) {
					ids = append(ids, id)
				}
			}
			kind, err := exportKind(format, output, len(ids))
			if err != nil {
				return err
			}
			to, err := destinationAt(output, force)
			if err != nil {
				return err
			}
			return a.download(cmd.Context(), contract.TransferParams{Kind: kind, SessionIDs: ids}, to)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&format, "format", "", "the `format`: markdown or jsonl")
	flags.StringVarP(&output, "output", "o", "", "write to this `file`, not to standard output")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")
	completeWith(cmd, "format", "markdown", "jsonl")
	return cmd
}

func exportKind(format, output string, tasks int) (contract.TransferKind, error) {
	kinds := map[string]contract.TransferKind{
		"markdown": contract.TransferMarkdown, "md": contract.TransferMarkdown,
		"jsonl": contract.TransferExport, "ndjson": contract.TransferExport, "json": contract.TransferExport,
	}
	if kind, ok := kinds[strings.ToLower(strings.TrimSpace(format))]; ok {
		return kind, nil
	} else if format != "" {
		return "", usagef("--format is %q, and must be markdown or jsonl", format)
	}
	if kind, ok := kinds[strings.ToLower(strings.TrimPrefix(filepath.Ext(output), "."))]; ok {
		return kind, nil
	}
	if tasks == 1 {
		return contract.TransferMarkdown, nil
	}
	return contract.TransferExport, nil
}

func (a *app) importCommand() *cobra.Command {
	var asJSON bool
	var from string
	cmd := &cobra.Command{
		Use:   "import FILE | --from AGENT [PATH]",
		Short: "Add the tasks in an export, or your sessions from another agent",
		Long: `Import adds the tasks in a file of JSON Lines that berth export wrote; - is standard input.
A task that is here already is left as it is, so an import is safe to repeat. A bad line is named
by its number, and costs only its own task.

With --from, it makes a task of each session of Claude Code, Codex or pi: those in the agent's
usual folder, or at PATH, which is a folder or one file. For opencode, PATH is what opencode export
printed, or a folder of such files. Their files are only read, and a repeat adds only what is new.`,
		Example: `  berth import tasks.jsonl
  berth import --from claude
  berth import --from codex ~/backup/.codex
  opencode export ID > session.json && berth import --from opencode session.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case !cmd.Flags().Changed("from"):
				return oneFile("to import, or an agent with --from")(cmd, args)
			case len(args) > 1 || slices.Contains(args, ""):
				return usagef("name one file or folder, or none for the agent's usual folder")
			}
			return history.CheckName(from)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if from != "" {
				return a.importHistory(cmd.Context(), from, strings.Join(args, ""), asJSON)
			}
			in, err := a.openSource(cmd.Context(), args[0], "importing")
			if err != nil {
				return err
			}
			result, err := a.upload(cmd.Context(), in)
			in.close()
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(a.stdout, result)
			} else if result.Sessions+result.Skipped > 0 || len(result.Problems) == 0 {
				fmt.Fprintln(a.stdout, "Imported "+added(result))
			}
			return errors.Join(err, problemsIn(args[0], result))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as a JSON object")
	cmd.Flags().StringVar(&from, "from", "", "the `agent` whose sessions to read: "+strings.Join(history.Names(), ", "))
	completeWith(cmd, "from", history.Names()...)
	return cmd
}

func oneFile(purpose string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return usagef("name one file %s", purpose)
		}
		return nil
	}
}

func added(result contract.TransferResult) string {
	text := tally(result.Sessions, result.Messages)
	if result.Skipped > 0 {
		text += ", and skipped " + english.Plural(result.Skipped, "task", "") + " that the store has already"
	}
	return text + "."
}

func problemsIn(file string, result contract.TransferResult) error {
	if len(result.Problems) == 0 {
		return nil
	}
	return errors.New(file + ": " + strings.Join(result.Problems, "\n"+file+": "))
}
