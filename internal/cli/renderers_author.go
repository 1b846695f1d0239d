package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/internal/renderers/rendercheck"
	"github.com/berth/berth/internal/renderers/scaffold"
	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) newRendererCommand() *cobra.Command {
	var source string
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Write a small working renderer, with tests, to start your own from",
		Long: `New writes a terminal renderer in Go into DIR, which must be new or empty. It is a module of its
own, which builds against your clone of Berth.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(_ *cobra.Command, args []string) error {
			if strings.TrimSpace(args[0]) == "" {
				return usagef("DIR is empty: name a folder, such as mine")
			}
			return a.newRenderer(args[0], source)
		},
	}
	cmd.Flags().StringVar(&source, "source", "", "the `folder` of your clone of Berth (default: the one that this berth was built in)")
	_ = cmd.MarkFlagDirname("source")
	return cmd
}

func (a *app) newRenderer(given, source string) error {
	if source == "" {
		var found bool
		if source, found = scaffold.FindSource(); !found {
			return errors.New("a renderer builds against a clone of Berth, and none was found: name it with --source")
		}
	}
	dir, dirErr := absolute(given)
	source, sourceErr := absolute(source)
	if err := errors.Join(dirErr, sourceErr); err != nil {
		return err
	}
	name, err := scaffold.Write(dir, source)
	if err != nil {
		return err
	}
	// The commands must work from DIR, where bin/berth means nothing.
	berth := os.Args[0]
	if filepath.Base(berth) != berth {
		berth, _ = filepath.Abs(berth)
	}
	_, err = fmt.Fprintf(a.stdout, `Wrote the renderer %[1]q. Build it, launch it and test it:

  cd %[2]s
  go build
  %[3]s -r ./renderer-%[1]s
  %[3]s renderers check ./renderer-%[1]s
  go test

The tests end by listing the scenarios that its driver cannot run yet.
The guide is %[4]s
`, name, shellWord(dir), shellWord(berth), contract.Printable(filepath.Join(source, "docs", "renderers.md")))
	return err
}

// shellWord quotes a path for pasting into a shell.
func shellWord(path string) string {
	quoted, _ := syntax.Quote(filepath.ToSlash(path), syntax.LangBash) // no path holds a NUL
	return quoted
}

func (a *app) checkRendererCommand() *cobra.Command {
	var options []string
	cfg := rendercheck.Config{Env: os.Environ()}
	cmd := &cobra.Command{
		Use:   "check NAME|PATH",
		Short: "Try a renderer against a scratch host, and report on each of its duties",
		Long: `Check starts a renderer several times, against a host with an empty store. It gets a terminal that
nobody sees, and a browser that does nothing. The exit status is 0 only if every check passes.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRenderer,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cfg.Timeout <= 0 {
				return usagef("--timeout must be above zero, such as 30s")
			}
			if cfg.Options, err = parseOptions(options); err != nil {
				return err
			}
			if cfg.Path, err = supervisor.Find(supervisor.Places(a.dataDir), strings.TrimSpace(args[0])); err != nil {
				return a.withAlternatives(err)
			}
			return a.checkRenderer(cmd.Context(), cfg)
		},
	}
	cmd.Flags().StringArrayVarP(&options, "option", "o", nil, "a `key=value` for the renderer; may be repeated")
	cmd.Flags().DurationVar(&cfg.Timeout, "timeout", 5*time.Second, "how long the renderer has for each step")
	return cmd
}

func (a *app) checkRenderer(ctx context.Context, cfg rendercheck.Config) error {
	checker, err := rendercheck.New(cfg)
	if err != nil {
		return fmt.Errorf("open a scratch host: %w", err)
	}
	defer checker.Close()
	passed, all := 0, 0
	for result := range checker.Run(ctx) {
		switch all++; {
		case result.Err == nil:
			passed++
			fmt.Fprintf(a.stdout, "ok    %s\n", result.Check)
		case errors.Is(result.Err, rendercheck.ErrNotTried):
			fmt.Fprintf(a.stdout, "skip  %s\n", result.Check)
		default:
			why := strings.ReplaceAll("\n"+contract.Printable(result.Err.Error()), "\n", "\n      ")
			fmt.Fprintf(a.stdout, "FAIL  %s%s\n", result.Check, why)
		}
	}
	if ctx.Err() == nil && passed < all {
		return fmt.Errorf("%s passed %d of %d checks", filepath.Base(cfg.Path), passed, all)
	}
	return context.Cause(ctx)
}
