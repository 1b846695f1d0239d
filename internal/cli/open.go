package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

// openCommand is berth itself, which opens a project in a renderer.
func (a *app) openCommand() *cobra.Command {
	var (
		renderer  string
		options   []string
		temporary bool
		w         = &window{app: a}
	)
	cmd := &cobra.Command{
		Use:   "berth [DIR]",
		Short: "A local-first host for AI coding tasks",
		Long: `Berth opens the project DIR, or the current folder, in a renderer.

Any number of berth commands can run at once: they share one store and the same live turns.`,
		Example: `  berth
  berth ~/src/app -r web
  berth -m ollama/qwen3 --temporary
  git diff | berth run "review this"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if temporary && len(args) > 0 {
				return usagef("--temporary opens no project: leave out either it or %q", args[0])
			}
			if !temporary {
				if w.dir, err = projectDir(cmd, args); err != nil {
					return err
				}
			}
			if w.options, err = parseOptions(options); err != nil {
				return err
			}
			return a.withAlternatives(w.open(cmd.Context(), renderer))
		},
	}
	cmd.SuggestionsMinimumDistance = 2
	flags := cmd.Flags()
	flags.StringVarP(&renderer, "renderer", "r", "", "the renderer's `name` or path (default tui on a terminal, else web)")
	flags.StringArrayVarP(&options, "option", "o", nil, "a `key=value` for the renderer; may be repeated")
	flags.VarP(&w.model, "model", "m", "the model for new tasks")
	flags.BoolVar(&temporary, "temporary", false, "open no project")
	_ = cmd.RegisterFlagCompletionFunc("renderer", a.completeRenderer)
	return cmd
}

// projectDir returns the absolute path of the folder in args, or of the current one.
func projectDir(cmd *cobra.Command, args []string) (string, error) {
	given := "."
	if len(args) > 0 {
		given = args[0]
	}
	dir, err := absolute(given)
	if err != nil {
		return "", fmt.Errorf("find the current folder: %w", err)
	}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		hint := ""
		if similar := cmd.SuggestionsFor(given); len(similar) > 0 {
			hint = "; did you mean berth " + similar[0] + "?"
		} else if strings.Contains(given, " ") {
			hint = "; to send a prompt, use berth run"
		}
		return "", usagef("there is no folder or command %q%s", given, hint)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", usagef("%s is a file, and a project is a folder, such as %s", given, filepath.Dir(dir))
	}
	return dir, nil
}

func parseOptions(pairs []string) (map[string]string, error) {
	options := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, usagef("-o takes key=value, and got %q", pair)
		}
		options[key] = strings.TrimSpace(value)
	}
	return options, nil
}

// A window is the host as one supervised renderer sees it.
type window struct {
	app     *app
	dir     string // or "" for Temporary
	model   modelFlag
	options map[string]string
	member  *member // set by Launch
}

func (w *window) open(ctx context.Context, renderer string) error {
	a := w.app
	if renderer = strings.TrimSpace(renderer); renderer == "" {
		renderer = "web"
		if terminal.Is(a.stdin) && terminal.Is(a.stdout) {
			renderer = "tui"
		}
	}
	var err error
	if strings.HasPrefix(renderer, "~") {
		if renderer, err = absolute(renderer); err != nil {
			return err
		}
	}
	path, err := supervisor.Find(supervisor.Places(a.dataDir), renderer)
	if err != nil {
		return err
	}
	a.screen = terminal.Save()
	defer a.screen.Close()
	config := supervisor.Config{Path: path, Env: os.Environ(), Stdin: a.stdin, Log: a.log, Reopen: func() bool { return w.member.staysAfterAll() }}
	err = supervisor.Run(ctx, config, a.screen, w)
	if w.member == nil {
		return err
	}
	return errors.Join(err, w.member.node.Unanswered(), w.member.leave(true))
}

func (w *window) Launch(ctx context.Context) (launch contract.Launch, err error) {
	if w.member, err = w.app.enter(ctx); err != nil {
		return launch, err
	}
	launch.Options = w.options
	err = w.member.withClient(ctx, func(client *contract.Client) error {
		choices, err := w.model.resolve(ctx, client)
		if err != nil {
			return err
		}
		if choices.ProviderID != "" {
			launch.Model = choices.ProviderID + "/" + choices.ModelID
		}
		if w.dir == "" {
			return nil
		}
		opened, err := contract.WorkspaceSet.Call(ctx, client, contract.ByPath{Path: w.dir})
		switch {
		case contract.CodeOf(err) == contract.CodeDiskFull:
			// The window must open, for history to be read and for space to be freed.
			launch.Group = contract.GroupOf(w.dir)
			return nil
		case err == nil:
			launch.Group = contract.Group(opened.Workspace.Path)
		}
		return err
	})
	return launch, err
}

func (w *window) Serve(ctx context.Context, conn contract.Conn) error {
	return w.member.serve(ctx, conn, true)
}

func (w *window) Notice(text string) { fmt.Fprintln(w.app.stdout, contract.Printable(text)) }
func (w *window) Warn(text string)   { w.app.warn("%s", text) }
func (w *window) MaySuspend() error  { return w.member.maySuspend() }
