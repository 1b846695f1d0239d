package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/pkg/contract"
)

// pieces reads an export or a backup from the host.
type pieces struct {
	next   func() (contract.TransferStep, error)
	unread []byte
	result *contract.TransferResult // set by the last piece
	err    error
}

func (d *pieces) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if d.result != nil {
			return 0, io.EOF
		}
		var step contract.TransferStep
		if step, d.err = d.next(); d.err != nil {
			return 0, d.err
		}
		d.unread, d.result = step.Data, step.Result
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

// download saves what the host sends, and says what that was. Records that had to be left
// out make it an error, so that no script takes the result for complete.
func (a *app) download(ctx context.Context, params contract.TransferParams, to destination) error {
	if err := a.needStore(); err != nil {
		return err
	}
	var d pieces
	err := a.withClient(ctx, func(client *contract.Client) error {
		var err error
		if params.SessionIDs, err = taskIDs(ctx, client, params.SessionIDs); err != nil {
			return err
		}
		transfer, err := contract.ArchiveBegin.Call(ctx, client, params)
		if err != nil {
			return err
		}
		progress := a.newMeter("writing")
		defer progress.erase()
		d.next = func() (contract.TransferStep, error) {
			step, err := contract.ArchiveRead.Call(ctx, client, transfer)
			progress.step(step.Percent, 100)
			return step, err
		}
		err = a.save(to, &d)
		// An import at the other end of a pipe must see the end, since an owner waits for it.
		if out, ok := a.stdout.(io.Closer); ok && to.path == "" && err == nil {
			err = out.Close()
		}
		return cmp.Or(d.err, err)
	})
	if err != nil {
		return err
	}
	if to.path != "" {
		a.warn("wrote %s to %s", tally(d.result.Sessions, d.result.Messages), to.path)
	}
	if d.result.Damaged > 0 {
		return fmt.Errorf("all was written but for %s: berth doctor says which", english.Plural(d.result.Damaged, "damaged record", ""))
	}
	return nil
}

// upload imports the JSON Lines in r.
func (a *app) upload(ctx context.Context, r io.Reader) (result contract.TransferResult, err error) {
	err = a.withClient(ctx, func(client *contract.Client) error {
		transfer, err := contract.ArchiveBegin.Call(ctx, client, contract.TransferParams{Kind: contract.TransferImport})
		if err != nil {
			return err
		}
		for piece := make([]byte, archive.Piece); ; {
			n, err := io.ReadFull(r, piece)
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return err
			}
			step, err := contract.ArchiveWrite.Call(ctx, client, contract.TransferPiece{ID: transfer.ID, Data: piece[:n]})
			if err != nil {
				return fmt.Errorf("%w\nThe tasks imported so far are kept, and a repeat skips them", err)
			}
			if step.Result != nil {
				result = *step.Result
				return nil
			}
		}
	})
	return result, err
}
