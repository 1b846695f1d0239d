package testscripts

import (
	"context"
	"time"
)

// poll calls try until it succeeds. Once ctx has ended, it returns try's last error, and
// prefers one that ctx did not cause.
func poll(ctx context.Context, try func() error) error {
	const longest = 100 * time.Millisecond
	var last error
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, longest) {
		err := try()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(pause):
		}
	}
}
