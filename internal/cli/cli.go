// Package cli is the berth command line: one file a command, over a few shared helpers.
//
// A command that talks to the host calls [app.withClient], which works the same whether
// this process owns the data folder or has joined the one that does.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

// An app is one run of the command.
type app struct {
	version        string
	stdin          *os.File
	stdout, stderr io.Writer
	signals        *signals

	// These are set before a command runs. The data folder is absolute, and may not exist yet.
	dataDir string
	label   string // such as "berth run (pid 7)"
	log     hclog.Logger

	// screen is the terminal that a renderer may be drawing on.
	screen *terminal.Terminal
}

// Main runs berth with args, and returns its exit status.
func Main(version string, args []string) int {
	a := &app{version: versionOr(version), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, signals: watchSignals()}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(a.signals.quit)
	if err == nil {
		return 0
	}
	if sig, ok := errors.AsType[signalError](err); ok {
		return sig.status()
	}
	if errors.Is(err, syscall.EPIPE) && !errors.Is(err, contract.ErrClosed) {
		return signalError{syscall.SIGPIPE}.status() // the reader has seen enough
	}
	a.warn("%v", err)
	if exit, ok := errors.AsType[*supervisor.ExitError](err); ok && 0 < exit.Code && exit.Code < 256 {
		return exit.Code
	}
	// A command that never got as far as running was refused by cobra, for its flags or arguments.
	if _, ok := errors.AsType[usageError](err); ok || a.log == nil {
		fmt.Fprintf(a.stderr, "See %s --help.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

func (a *app) rootCommand() *cobra.Command {
	var dataDir, logLevel string
	root := a.openCommand()
	root.Version = a.version
	root.SetVersionTemplate(a.versionLine())
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&dataDir, "data-dir", "", "the `folder` that holds tasks and settings (default $BERTH_DATA_DIR, or the system's usual place)")
	root.PersistentFlags().StringVar(&logLevel, "log-level", "info", "the `level` of "+logFile+" in the data folder: "+strings.Join(logLevels(), ", "))
	_ = root.MarkPersistentFlagDirname("data-dir")
	completeWith(root, "log-level", logLevels()...)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		if cmd.Flags().Changed("data-dir") && strings.TrimSpace(dataDir) == "" {
			return errors.New("--data-dir is empty: name a folder, or leave the flag out")
		}
		a.label = fmt.Sprintf("%s (pid %d)", cmd.CommandPath(), os.Getpid())
		if a.dataDir, err = resolveDataDir(dataDir); err != nil {
			return err
		}
		a.log, err = newLog(a.dataDir, logLevel)
		return err
	}
	root.AddCommand(a.runCommand(), a.mergeCommand(), a.rpcCommand(), a.acpCommand(), a.serveCommand(), a.configCommand(), a.trustCommand(), a.mcpCommand(), a.renderersCommand(), a.versionCommand())
	root.AddCommand(a.dataCommands()...)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		// Left to itself, it takes any word for the root command's folder.
		help.Args = func(_ *cobra.Command, args []string) error {
			if named, _, _ := root.Find(args); len(args) > 0 && named == root {
				return usagef("there is no command %q: berth help lists them", args[0])
			}
			return nil
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Left to itself, it prints its help and succeeds, into the file meant for the script.
		completion.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, zsh, fish or powershell") }
	}
	return root
}

// completeWith has shells offer values for a flag.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// warn prints a message on stderr. Outside text in it is made harmless.
func (a *app) warn(format string, args ...any) {
	fmt.Fprintln(a.stderr, "berth:", contract.Printable(fmt.Sprintf(format, args...)))
}

// interject is warn for news that can come at any time, and so is only logged while a
// renderer has the screen.
func (a *app) interject(format string, args ...any) {
	a.log.Warn(fmt.Sprintf(format, args...))
	if !a.screen.TakenOver() {
		a.warn(format, args...)
	}
}

// A usageError is a mistake on the command line. It gives exit status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
