package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"

	"github.com/berth/berth/pkg/contract"
)

// A Host is a renderer's view of the berth process that launched it.
type Host struct {
	// Launch has the group to open on, the options, and the state saved before a crash.
	Launch contract.Launch
	// Client calls the host directly. It outlasts a change of the store's owner.
	Client *contract.Client
	// Bench is open already. [Serve] closes it, which saves the drafts.
	Bench *contract.Workbench
}

// Notice prints a line on the user's terminal, such as the address of a web page.
// Whatever a renderer writes to its own stdout and stderr goes to Berth's log.
func (h *Host) Notice(text string) {
	// It fails only when the host is gone, which the renderer's context reports.
	_ = h.Client.Notify(string(contract.RendererNotice), contract.Line{Text: text})
}

// SaveState gives the host v, as JSON, to hand back in Launch.State if the renderer
// crashes and is started again. It is never written to disk.
func (h *Host) SaveState(v any) error {
	state, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("save the renderer's state: %w", err)
	}
	return h.Client.Notify(string(contract.RendererSaveState), contract.SavedState{State: state})
}

// MaySuspend returns nil if Ctrl+Z may stop the process group, which holds the host too.
// If not, the error tells the user why.
func (h *Host) MaySuspend(ctx context.Context) error {
	_, err := contract.RendererMaySuspend.Call(ctx, h.Client, contract.None{})
	return err
}

// Terminal opens the user's terminal for reading and for writing. The caller closes both
// files. If the renderer crashes, the host puts the terminal back as it was.
func (h *Host) Terminal() (in, out *os.File, err error) {
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	if in, err = os.OpenFile(inName, os.O_RDWR, 0); err != nil {
		return nil, nil, noTerminal(err)
	}
	if out, err = os.OpenFile(outName, os.O_RDWR, 0); err != nil {
		in.Close()
		return nil, nil, noTerminal(err)
	}
	return in, out, nil
}

func noTerminal(err error) error {
	return fmt.Errorf("this renderer needs a terminal (%w): run it in one, or try berth -r web", err)
}
