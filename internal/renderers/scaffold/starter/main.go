// This is a Berth renderer for the terminal, small enough to read in one sitting.
//
// A renderer turns a frame into a screen (view.go), and keys into calls on a window
// (keys.go). The window does the rest, the New Task rule included, and describes
// every dialog as data (dialog.go draws them).
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/plugin"
)

func main() { plugin.Serve(render) }

func render(ctx context.Context, host *plugin.Host) error {
	in, out, err := host.Terminal()
	if err != nil {
		return err
	}
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(in.Fd()), cooked) //nolint:errcheck // the terminal may be gone
	// The alternate screen, and pastes in brackets.
	fmt.Fprint(out, "\x1b[?1049h\x1b[?2004h")
	defer fmt.Fprint(out, "\x1b[?2004l\x1b[?1049l")

	win := host.Bench.NewWindow(host.Launch.Group)
	var saved contract.Bookmark
	if json.Unmarshal(host.Launch.State, &saved) == nil {
		win.Restore(saved) // Berth has started this renderer again, after a crash
	}
	s := newScreen(win)
	keys := make(chan string)
	go readKeys(in, keys)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, resizeSignal)

	for {
		s.draw(out)
		if here := win.Bookmark(); here != saved && host.SaveState(here) == nil {
			saved = here
		}
		select {
		case key, ok := <-keys:
			if !ok || s.press(key) == contract.ActionQuit {
				return nil
			}
		case <-win.Changed():
		case <-resized:
		case <-ctx.Done():
			return nil
		}
	}
}

// draw writes each line over the old one, which does not flicker as clearing would.
func (s *screen) draw(out *os.File) {
	width, height, err := term.GetSize(int(out.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	fmt.Fprint(out, "\x1b[H", strings.Join(s.view(width-1, height), "\x1b[K\r\n"), "\x1b[J")
}
