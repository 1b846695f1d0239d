package cli

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/storage"
)

func (a *app) vacuumCommand() *cobra.Command {
	var discard bool
	cmd := &cobra.Command{
		Use:   "vacuum",
		Short: "Make deleted text leave the disk",
		Long: `Vacuum rewrites the store and the search index with only what is in use. It needs room for a
copy of the store, and every other berth closed. Stopping it at any point loses nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.needStore(); err != nil {
				return err
			}
			var done host.Vacuumed
			progress := a.newMeter("rewriting the store")
			err := a.exclusively(func() (err error) {
				opts := storage.VacuumOptions{Options: storage.Options{Log: a.log}, Progress: progress.step, DiscardDamaged: discard}
				done, err = host.Vacuum(cmd.Context(), a.hostConfig(), opts)
				return err
			})
			progress.erase()
			if errors.Is(err, storage.ErrDamaged) {
				return fmt.Errorf("%w\nberth doctor lists them; --discard-damaged goes on without them", err)
			} else if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Kept %s. The data folder had %s, and has %s.\n",
				tally(done.Sessions, done.Messages), megabytes(done.Before), megabytes(done.After))
			if done.Damaged > 0 {
				a.warn("discarded %s", english.Plural(done.Damaged, "damaged record", ""))
			}
			for _, folder := range storage.Replaced(a.dataDir) {
				a.warn("%s is a store from before a restore, and was left alone: remove it to be rid of its text", folder)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&discard, "discard-damaged", false, "go on if records cannot be read, and lose them for good")
	return cmd
}
