package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// dataCommands returns the commands that read, move and repair what is stored.
func (a *app) dataCommands() []*cobra.Command {
	return []*cobra.Command{
		a.tasksCommand(), a.searchCommand(), a.exportCommand(), a.importCommand(),
		a.backupCommand(), a.restoreCommand(), a.vacuumCommand(), a.doctorCommand(),
	}
}

// printJSON writes one item a line.
func printJSON[T any](w io.Writer, items ...T) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	for _, item := range items {
		if err := lines.Encode(item); err != nil {
			return err
		}
	}
	return nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func tally(tasks, messages int) string {
	return count(tasks, "task") + " with " + count(messages, "message")
}
