package tuitest

import "context"

func (d *driver) EnterField(ctx context.Context, label, text string) error {
	const ctrlS = "\x13"
	if err := d.term.MoveTo(ctx, "│ ❯", label, "\t"); err != nil {
		return err
	}
	return d.term.Type(text + ctrlS)
}
