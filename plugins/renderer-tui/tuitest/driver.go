// Package tuitest works the terminal renderer for the scenarios of package testscripts,
// with nothing but keys, clicks and the text on its screen.
package tuitest

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

// The keys, as a terminal sends them.
const (
	enter     = "\x1b[13u" // a bare CR, with more text in the same instant, is part of a paste
	ctrlEnter = "\x1b[13;5u"
	escape    = "\x1b[27u" // unlike a bare ESC, it cannot merge with the next key
	ctrlG     = "\x07"
	ctrlN     = "\x0e"
	ctrlP     = "\x10"
	ctrlQ     = "\x11"
	// pointerAway comes before a click, so that two at one place are not a double click.
	pointerAway = "\x1b[<35;1;1M"
)

// Renderer returns the terminal renderer, to be built from this module.
func Renderer() testscripts.Renderer {
	return testscripts.Renderer{
		Name:    "tui",
		Package: "github.com/berth/berth/plugins/renderer-tui",
		Open: func(ctx context.Context, term *testscripts.Terminal) (testscripts.Driver, error) {
			return &driver{term: term}, term.AwaitText(ctx, "Ctrl+N")
		},
	}
}

type driver struct {
	term  *testscripts.Terminal
	typed string // since the last send
}

// press waits until the screen shows a cue, and types keys.
func (d *driver) press(ctx context.Context, cue, keys string) error {
	if err := d.term.AwaitText(ctx, cue); err != nil {
		return err
	}
	return d.term.Type(keys)
}

func (d *driver) NewTask(context.Context) error { return d.term.Type(ctrlN) }

func (d *driver) Type(_ context.Context, text string) error {
	d.typed += text
	return d.term.Type(text)
}

func (d *driver) Send(context.Context) error {
	typed := d.typed
	d.typed = ""
	// Enter could take a completion, or count as a repeat of the Enter that closed a dialog.
	if typed == "" || strings.Contains(typed, "@") {
		return d.term.Type(ctrlEnter)
	}
	return d.term.Type(enter)
}

func (d *driver) ShowsDetails() {}

func (d *driver) Steer(ctx context.Context) error { return d.Send(ctx) }

func (d *driver) Queue(ctx context.Context) error {
	d.typed = ""
	return d.press(ctx, "Tab Queue", "\t")
}

func (d *driver) Stop(ctx context.Context) error { return d.press(ctx, "Esc Stop", escape) }

func (d *driver) Quit(context.Context) error { return d.term.Type(ctrlQ) }

func (d *driver) PasteText(_ context.Context, text string) error { return d.term.Paste(text) }

func (d *driver) PasteFile(_ context.Context, path string) error { return d.term.Paste(path) }

func (d *driver) Confirm(ctx context.Context) error { return d.press(ctx, " Esc ─╮", "y") }

func (d *driver) Answer(ctx context.Context, decision contract.Decision) error {
	return d.answer(ctx, map[contract.Decision]string{
		contract.AllowOnce: "Allow once", contract.AllowSession: "Allow every", contract.AllowAlways: "Always allow this", contract.Deny: "Deny",
		contract.AllowPatterns: "Always allow “", contract.AcceptEdits: "Accept edits",
	}[decision])
}

// Choose clicks, because a short list has no filter, and its cursor need not be on the first row.
func (d *driver) Choose(ctx context.Context, label string) error {
	return d.click(ctx, "choice "+label, func(s screen) (x, y int) { return s.choice(label) })
}

func (d *driver) ApprovePlan(ctx context.Context, mode contract.PermissionMode) error {
	return d.answer(ctx, "Approve: "+string(mode))
}

func (d *driver) RejectPlan(ctx context.Context) error { return d.answer(ctx, "Reject") }

// answer goes to the request that waits, and types the number of the answer with a label.
func (d *driver) answer(ctx context.Context, label string) error {
	if err := d.press(ctx, "Ctrl+G", ctrlG); err != nil {
		return err
	}
	var key string
	_, err := d.term.Await(ctx, func(screen string) bool {
		for _, key = range strings.Fields("1 2 3 4 5 6 7") {
			if strings.Contains(screen, "│  "+key+" "+label) {
				return true
			}
		}
		return false
	})
	if err != nil {
		return err
	}
	if err := d.term.Type(key); err != nil {
		return err
	}
	return d.term.AwaitText(ctx, "Ctrl+N") // the keyboard is back in the composer
}

func (d *driver) AddProvider(ctx context.Context, address, key, model string) error {
	// A prompt with no provider opens the dialog too, but the screen may not show that yet.
	if err := d.term.Type(escape + ctrlP + "providers" + enter); err != nil {
		return err
	}
	// The form opens on the address. Enter in the empty model field lists the server's.
	for _, step := range [][2]string{
		{"─ Providers ─", "OpenAI-compatible"}, {"❯ Address", address}, {"❯ API key", key}, {"❯ Model", ""}, {"Choose the model to start with", model},
	} {
		if err := d.press(ctx, step[0], step[1]+enter); err != nil {
			return err
		}
	}
	_, err := d.term.Await(ctx, func(screen string) bool { return !strings.Contains(screen, "[ List models ]") })
	return err
}

func (d *driver) Select(ctx context.Context, index int) error {
	return d.click(ctx, fmt.Sprint("row ", index), func(s screen) (x, y int) {
		if _, lines := s.rows(); index < len(lines) {
			return 4, lines[index]
		}
		return 0, -1
	})
}

func (d *driver) NewTaskIn(ctx context.Context, group string) error {
	return d.click(ctx, "group "+group, func(s screen) (x, y int) {
		for y, line := range s.sidebar {
			if name, ok := headingOf(line); ok && name == group {
				return s.sidebarWidth - 2, y
			}
		}
		return 0, -1
	})
}

func (d *driver) OpenHit(ctx context.Context) error {
	return d.click(ctx, "search hit", func(s screen) (x, y int) {
		for y, line := range s.sidebar {
			if strings.TrimSpace(line) == "Messages" {
				return 4, y + 2 // under the title of its task
			}
		}
		return 0, -1
	})
}

// click waits until find returns a place on the screen, and clicks there.
func (d *driver) click(ctx context.Context, what string, find func(screen) (x, y int)) error {
	var x, y int
	if _, err := d.term.Await(ctx, func(text string) bool {
		x, y = find(split(text))
		return y >= 0
	}); err != nil {
		return fmt.Errorf("no %s: %w", what, err)
	}
	if err := d.term.Type(pointerAway); err != nil {
		return err
	}
	return d.term.Click(x, y)
}
