package testscripts

import (
	"context"
	"time"
)

// patience is how long one step may take. Only a failing scenario waits that long.
const patience = 60 * time.Second

// poll calls try until it succeeds. Once ctx has ended, it returns try's last error.
func poll(ctx context.Context, try func() error) error {
	const longest = 100 * time.Millisecond
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, longest) {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}
