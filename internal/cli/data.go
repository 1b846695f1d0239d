package cli

import (
	"io"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/kit/plainjson"
)

// dataCommands returns the commands that read, move and repair what is stored.
func (a *app) dataCommands() []*cobra.Command {
	return []*cobra.Command{
		a.tasksCommand(), a.searchCommand(), a.usageCommand(), a.diffCommand(), a.exportCommand(), a.importCommand(),
		a.backupCommand(), a.restoreCommand(), a.vacuumCommand(), a.doctorCommand(),
	}
}

// printJSON writes one item a line.
func printJSON[T any](w io.Writer, items ...T) error {
	lines := plainjson.NewEncoder(w)
	for _, item := range items {
		if err := lines.Encode(item); err != nil {
			return err
		}
	}
	return nil
}

func tally(tasks, messages int) string {
	return english.Plural(tasks, "task", "") + " with " + english.Plural(messages, "message", "")
}
