package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

func (a *app) mcpImportCommand() *cobra.Command {
	var from string
	var dryRun bool
	var agents []string
	for _, file := range spec.AgentFiles("", os.Getenv) {
		agents = slices.Compact(append(agents, file.Agent))
	}
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Store the servers that other agents have",
		Long: `Import stores the servers in your own files of Claude Code, Codex, opencode and Cursor. It starts none,
changes none of those files, and leaves a server alone that is stored already.`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if from != "" && !slices.Contains(agents, from) {
				return usagef("--from takes %s", english.OxfordWordSeries(agents, "or"))
			}
			home, err := os.UserHomeDir()
			if err != nil {
				return err
			}
			files := slices.DeleteFunc(spec.AgentFiles(home, os.Getenv), func(f spec.AgentFile) bool { return from != "" && f.Agent != from })
			return a.inProject(cmd, func(ctx context.Context, host contract.Caller, _ string) error {
				return a.importServers(ctx, host, files, dryRun)
			})
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "only this `agent`'s: "+strings.Join(agents, ", "))
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what was found, and store nothing")
	completeWith(cmd, "from", agents...)
	return cmd
}

func (a *app) importServers(ctx context.Context, host contract.Caller, files []spec.AgentFile, dryRun bool) error {
	say := func(format string, args ...any) {
		fmt.Fprintln(a.stdout, contract.PrintableLine(fmt.Sprintf(format, args...)))
	}
	var looked []string
	found, unread := 0, 0
	for _, file := range files {
		looked = append(looked, file.Path)
		entries, err := file.Read()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			a.warn("%s: %v", file.Path, err)
			unread++
		}
		for _, e := range entries {
			found++
			label := fmt.Sprintf("%s from %s", e.Name, file.Agent)
			if e.Project != "" {
				label += ", for " + e.Project
			}
			if e.Disabled {
				e.Err = errors.New("it is turned off there")
			} else if _, missing := os.Stat(e.Project); e.Project != "" && missing != nil {
				e.Err = errors.New("that folder is missing")
			}
			if e.Err == nil && !dryRun {
				_, err := contract.MCPAdd.Call(ctx, host, contract.MCPAddParams{MCPRef: contract.MCPRef{Path: e.Project, Name: e.Name}, Server: e.MCPServer})
				switch code := contract.CodeOf(err); {
				case code == contract.CodeConflict:
					e.Err = errors.New("one of that name is stored already")
				case code == contract.CodeInvalidParams, code == contract.CodeTooLarge:
					e.Err = err
				case err != nil: // the fault is not this server's, so the others would meet it too
					return fmt.Errorf("store %s: %w", label, err)
				}
			}
			switch {
			case e.Err != nil:
				say("Skipped %s: %v", label, e.Err)
			case dryRun:
				say("Found %s: %s", label, spec.Target(e.MCPServer))
			default:
				say("Added %s: %s", label, spec.Target(e.MCPServer))
			}
		}
	}
	if unread > 0 {
		return fmt.Errorf("%s could not be read", english.Plural(unread, "file", ""))
	} else if found == 0 {
		say("Found no server in %s.", english.OxfordWordSeries(looked, "or"))
	}
	return nil
}
