// Renderer-tui is Berth's terminal renderer. Berth starts it: run "berth -r tui".
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/plugin"
	"github.com/berth/berth/plugins/renderer-tui/internal/tty"
	"github.com/berth/berth/plugins/renderer-tui/internal/ui"
)

func main() { plugin.Serve(run) }

func run(ctx context.Context, host *plugin.Host) error {
	options, err := ui.ParseOptions(host.Launch.Options)
	if err != nil {
		return err
	}
	options.NoColor = os.Getenv("NO_COLOR") != ""
	in, out, err := host.Terminal()
	if err != nil {
		return err
	}
	defer in.Close()
	defer out.Close()

	win := host.Bench.NewWindow(host.Launch.Group)
	defer win.Close()
	var mark contract.Bookmark
	if json.Unmarshal(host.Launch.State, &mark) == nil {
		win.Restore(mark)
	}

	// A panic ends the process, so that the host restores the terminal and starts it again.
	program := tea.NewProgram(ui.New(ctx, host, win, options),
		tea.WithInput(tty.BracketPastes(in)), tea.WithOutput(out), tea.WithFPS(120), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	defer context.AfterFunc(ctx, func() { program.Send(tea.QuitMsg{}) })()
	_, err = program.Run()
	printUnsaved(ctx, out, host.Bench)
	return err
}

// printUnsaved leaves on the terminal the text that would otherwise end with this process:
// what was typed on the home, and whatever a host that has died never took.
func printUnsaved(ctx context.Context, terminal io.Writer, bench *contract.Workbench) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = bench.Flush(ctx) // what it could not save is printed
	for _, text := range bench.Unsaved() {
		fmt.Fprintf(terminal, "This text was not stored, so here it is:\n\n%s\n\n", contract.Printable(text))
	}
}
