//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// fresh measures in a data folder of its own, which berth itself makes and fills. So -bin can
// name any release.
func (t *trial) fresh(ctx context.Context) error {
	own := *t
	own.scratch = filepath.Join(t.scratch, "fresh")
	if err := os.Mkdir(own.scratch, 0o700); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{own.firstStarts, own.runs, own.importAll, own.exercise} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) removeData() error { return os.RemoveAll(filepath.Join(t.scratch, dataFolder)) }

func (t *trial) firstStarts(ctx context.Context) error {
	return t.sample(rowFirstStart, t.few(), func() (time.Duration, error) {
		took, err := t.start(ctx)
		return took, errors.Join(err, t.removeData())
	})
}

func (t *trial) runs(ctx context.Context) error {
	err := t.sample(rowRun, t.few(), func() (time.Duration, error) {
		cmd := t.command(ctx, "run", "-m", "openai/scripted", "hello")
		cmd.Dir = t.store.project(0)
		began := time.Now()
		out, err := cmd.CombinedOutput()
		if err != nil || !bytes.Contains(out, []byte(replyMark)) {
			return 0, errors.Join(err, fmt.Errorf("no whole reply in: %.300s", out))
		}
		return time.Since(began), nil
	})
	return errors.Join(err, t.removeData())
}

func (t *trial) importAll(ctx context.Context) error {
	return t.withHost(ctx, func(c *client) error {
		text := newCorpus(0)
		for n := range t.size + 1 {
			if _, err := contract.SessionImport.Call(ctx, c, t.store.session(text, n, t.size, t.long)); err != nil {
				return err
			}
		}
		t.record(rowPeakSeeding, c.memory("VmHWM"))
		return nil
	})
}

// exercise makes all the calls that other groups time, in one process.
func (t *trial) exercise(ctx context.Context) error {
	untimed := *t
	untimed.values = map[string][]float64{}
	return t.withHost(ctx, func(c *client) error {
		t.record(rowStartRSS, c.memory("VmRSS"))
		err := errors.Join(untimed.reads(ctx, c), untimed.searches(ctx, c), untimed.writes(ctx, c))
		t.record(rowPeakCalls, c.memory("VmHWM"))
		return err
	})
}
