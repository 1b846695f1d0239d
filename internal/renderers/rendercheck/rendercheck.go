// Package rendercheck tries a renderer's program against a scratch host, for the duties that
// every renderer has, whatever it draws and whatever language it is written in.
//
// Each check starts the program afresh, in a terminal of its own that nobody sees.
package rendercheck

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/internal/host"
)

// A Config says which renderer to check.
type Config struct {
	// Path is the absolute path of the executable.
	Path string
	// Env is its environment.
	Env []string
	// Options are its options, as from berth -o.
	Options map[string]string
	// Timeout is how long it has for each thing that is asked of it.
	Timeout time.Duration
}

// A Result is the outcome of one check.
type Result struct {
	Check string
	// Err says what the renderer did wrong and what it should do, or is nil if it passed.
	Err error
}

// ErrNotTried is the error of the checks that follow a failed handshake.
var ErrNotTried = errors.New("not tried, since the renderer does not start")

// A Checker has the scratch host that one renderer is checked against.
type Checker struct {
	Config
	dir  string
	host *host.Host
	// ignoresResync and ignoresShutdown keep one fault from failing the later checks too.
	ignoresResync, ignoresShutdown bool
}

// New opens a scratch host, in a folder that [Checker.Close] removes.
func New(cfg Config) (*Checker, error) {
	dir, err := os.MkdirTemp("", "berth-check-")
	if err != nil {
		return nil, err
	}
	c := &Checker{Config: cfg, dir: dir}
	if c.Env, err = withoutBrowser(cfg.Env, filepath.Join(dir, "bin")); err == nil {
		c.host, err = host.Open(host.Config{DataDir: filepath.Join(dir, "data")})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return c, nil
}

// Close removes the scratch host.
func (c *Checker) Close() error { return errors.Join(c.host.Close(), os.RemoveAll(c.dir)) }

// Run yields the result of each check as it ends. It stops early if ctx does.
func (c *Checker) Run(ctx context.Context) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		starts := true
		for i, check := range checks() {
			err := ErrNotTried
			if starts {
				err = c.try(ctx, check)
				starts = i > 0 || err == nil
			}
			if ctx.Err() != nil || !yield(Result{check.name, err}) {
				return
			}
		}
	}
}

func (c *Checker) try(ctx context.Context, check check) error {
	t, err := c.start(ctx, check.future)
	if err != nil {
		return err
	}
	defer t.close()
	if err = t.awaitStart(ctx); err == nil {
		err = check.run(t, ctx)
	}
	if err != nil && check.advice != "" {
		return fmt.Errorf("%w\n%s", err, check.advice)
	}
	return err
}
