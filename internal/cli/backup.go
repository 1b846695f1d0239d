package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/join"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a snapshot of the whole store",
		Long: `Backup writes the tasks, attachments, projects, settings and providers, as they are at one
instant, to FILE; - is standard output. Keys are never in a backup.`,
		Args: oneFile("to write the backup to"),
		RunE: func(cmd *cobra.Command, args []string) error {
			to, err := destinationAt(args[0], force)
			if err != nil {
				return err
			}
			if to.path == "" && terminal.Is(a.stdout) {
				return usagef("a backup is not text: name a file, or redirect the output")
			}
			return a.download(cmd.Context(), contract.TransferParams{Kind: contract.TransferBackup}, to)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back what is in a backup",
		Long: `Restore reads a file that berth backup wrote; - is standard input. A data folder with no store
gets all of it. One that has a store gets the tasks that it lacks, and nothing in it is changed.

With --replace the backup takes the place of the store, which is kept in a folder of its own.
That needs every other berth closed.`,
		Args: oneFile("to restore"),
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := a.openSource(cmd.Context(), args[0], "reading the backup")
			if err != nil {
				return err
			}
			restore := a.restore
			if replace {
				restore = a.restoreOver
			}
			outcome, err := restore(cmd.Context(), in)
			in.close()
			fmt.Fprint(a.stdout, contract.Printable(outcome))
			return err
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "put the backup in the place of the store")
	return cmd
}

func (a *app) restoreOver(ctx context.Context, in *source) (outcome string, err error) {
	var kept string
	err = a.exclusively(func() (err error) {
		kept, err = storage.RestoreOver(ctx, a.dataDir, in, storage.Options{Log: a.log})
		return err
	})
	switch {
	case err != nil:
		return "", err
	case kept != "":
		return fmt.Sprintf("Restored the backup. The store that it replaced is kept as the data folder %s.\n", kept), nil
	}
	return "Restored the backup.\n", nil
}

func (a *app) restore(ctx context.Context, in *source) (outcome string, err error) {
	err = a.exclusively(func() error { return storage.Restore(ctx, a.dataDir, in, storage.Options{Log: a.log}) })
	if errors.Is(err, join.ErrInUse) || errors.Is(err, storage.ErrNotEmpty) {
		return a.restoreMissing(ctx, in)
	} else if err != nil {
		return "", err
	}
	return "Restored the backup.\n", nil
}

// restoreMissing imports the backup's tasks, which the host can do while it is in use.
func (a *app) restoreMissing(ctx context.Context, in *source) (outcome string, err error) {
	progress := a.newMeter("restoring")
	defer progress.erase()
	r, w := io.Pipe()
	converted := make(chan error, 1)
	go func() {
		err := host.ExportBackup(ctx, a.hostConfig(), in, w, progress.step)
		w.CloseWithError(err)
		converted <- err
	}()
	result, err := a.upload(ctx, r)
	r.Close()
	if cause := <-converted; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return "", cause
	} else if err != nil {
		return "", err
	}
	return "Restored " + added(result) + "\nNothing that was here has changed. To go back to the backup in everything, settings too, use --replace.\n",
		problemsIn("the backup", result)
}
