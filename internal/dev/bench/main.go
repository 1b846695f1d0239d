//go:build linux

// Bench seeds stores of several sizes, measures the real binaries on them, and prints the
// medians beside their targets, in Markdown. It is run by make bench, and reads Linux's
// /proc. docs/performance.md describes the method.
//
//	go run ./internal/dev/bench -sizes 10000 -rows read,search -keep bin/stores
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/testscripts/modeltest"
)

type config struct {
	berth, tui, web string // the executables
	dir             string // holds the seeded stores
	sizes           []int
	groups          []string
	long            int // messages in the long session
	samples         int // of a cheap call; a tenth of it for the rest
	idle, streaming time.Duration
}

// A group is some rows that are measured together.
type group struct {
	name    string
	measure func(*trial, context.Context) error
}

// groups run in this order, so that those that add sessions come after those that count them.
func groups() []group {
	return []group{
		{"disk", (*trial).disk}, {"start", (*trial).starts}, {"read", calling((*trial).reads)}, {"search", calling((*trial).searches)},
		{"launch", (*trial).launches}, {"idle", (*trial).rest}, {"keys", (*trial).keys}, {"page", (*trial).pages},
		{"write", calling((*trial).writes)}, {"setup", (*trial).setups}, {"fresh", (*trial).fresh}, {"streams", (*trial).streams},
	}
}

func main() {
	mcptest.Main()
	log.SetFlags(log.Ltime)
	if err := command(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func command() (err error) {
	c := config{long: 10_000, idle: 5 * time.Second}
	bin := flag.String("bin", "bin", "the `folder` that has berth and its renderers")
	sizes := flag.String("sizes", "1000,10000,100000", "how many sessions each store has")
	rows := flag.String("rows", "disk,start,read,search,launch,idle,page,keys,write,setup,fresh", "what to measure; there is also streams")
	flag.StringVar(&c.dir, "keep", "", "keep the seeded stores in this `folder`, and reuse those that are there")
	flag.IntVar(&c.samples, "samples", 200, "samples of a cheap call; the other rows take a tenth")
	flag.DurationVar(&c.streaming, "duration", 10*time.Minute, "how long the turns of streams last")
	flag.Parse()
	if c.samples < 10 || c.streaming < time.Second {
		return errors.New("-samples must be at least 10, and -duration at least 1s")
	}
	for field := range strings.SplitSeq(*sizes, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || size < projectCount {
			return fmt.Errorf("-sizes has %q: give numbers of at least %d, as in 1000,10000", field, projectCount)
		}
		c.sizes = append(c.sizes, size)
	}
	c.groups = strings.Fields(strings.ReplaceAll(*rows, ",", " "))
	for _, name := range c.groups {
		if !slices.ContainsFunc(groups(), func(g group) bool { return g.name == name }) {
			return fmt.Errorf("-rows has %q: -help lists the names", name)
		}
	}
	if *bin, err = filepath.Abs(*bin); err != nil {
		return err
	}
	c.berth, c.tui, c.web = filepath.Join(*bin, "berth"), filepath.Join(*bin, "renderer-tui"), filepath.Join(*bin, "renderer-web")
	if c.dir == "" {
		// The system's temporary folder may be in memory, where a sync costs nothing.
		if c.dir, err = os.MkdirTemp(*bin, "bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(c.dir)
	}
	if c.dir, err = filepath.Abs(c.dir); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return run(ctx, c, os.Stdout)
}

// run measures each size in turn. If one fails, it still reports what it has.
func run(ctx context.Context, c config, out io.Writer) error {
	model, err := modeltest.Start(script(c.streaming))
	if err != nil {
		return err
	}
	defer model.Close()
	var trials []*trial
	before := loadAverage()
	for _, size := range c.sizes {
		t := &trial{config: c, size: size, model: model, values: map[string][]float64{}}
		trials = append(trials, t)
		if err = t.run(ctx); err != nil {
			break
		}
	}
	report(out, trials)
	fmt.Fprintf(out, "%s; load %s before and %s after.\n", hardware(), before, loadAverage())
	return err
}

// A trial measures one size, on a copy of its seeded store.
type trial struct {
	config
	size    int
	model   *modeltest.Server
	store   store
	scratch string               // the home folder, which holds the copy
	values  map[string][]float64 // samples, by the name of their row
	memory  []reading            // during streams
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.store, err = seeded(ctx, t.dir, t.size, t.long); err != nil {
		return fmt.Errorf("seed %d sessions: %w", t.size, err)
	}
	if len(t.groups) == 0 {
		return nil
	}
	if t.scratch, err = os.MkdirTemp(t.dir, "run-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.scratch)
	if out, err := exec.CommandContext(ctx, "cp", "-a", t.store.data(), t.scratch).CombinedOutput(); err != nil {
		return fmt.Errorf("copy the store: %w: %s", err, out)
	}
	syscall.Sync() // or the host's syncs would wait for the copy
	for _, g := range groups() {
		if slices.Contains(t.groups, g.name) {
			log.Printf("%d sessions: %s", t.size, g.name)
			if err := g.measure(t, ctx); err != nil {
				return fmt.Errorf("%s at %d sessions: %w", g.name, t.size, err)
			}
		}
	}
	return nil
}

// command returns berth on the trial's store, with none of the user's settings or keys.
func (t *trial) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.berth, append([]string{"--data-dir", filepath.Join(t.scratch, dataFolder)}, args...)...)
	cmd.Env = []string{"HOME=" + t.scratch, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "OPENAI_BASE_URL=" + t.model.URL}
	return cmd
}

func (t *trial) few() int { return t.samples / 10 }

func (t *trial) record(row string, value float64) { t.values[row] = append(t.values[row], value) }

// sample records how long count attempts take, after two that warm up.
func (t *trial) sample(row string, count int, attempt func() (time.Duration, error)) error {
	for n := -2; n < count; n++ {
		took, err := attempt()
		if err != nil {
			return fmt.Errorf("%s: %w", row, err)
		}
		if n >= 0 {
			t.record(row, milliseconds(took))
		}
	}
	return nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
