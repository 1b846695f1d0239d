package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

// This runs Berth's scenarios, and those in testdata, against the real program and a real
// host. A scenario that needs more than the driver can do is skipped. go test ends by
// listing those, under the interface of testscripts that would let them run.
func TestScenarios(t *testing.T) {
	testscripts.Run(t, testscripts.Renderer{Name: "mine", Package: ".", Open: open}, "testdata/*.txtar")
}

func open(ctx context.Context, term *testscripts.Terminal) (testscripts.Driver, error) {
	return driver{term}, term.AwaitText(ctx, help)
}

// A driver works the renderer as a user would.
type driver struct{ term *testscripts.Terminal }

// Every driver has these four.

func (d driver) NewTask(context.Context) error             { return d.term.Type(ctrlN) }
func (d driver) Type(_ context.Context, text string) error { return d.term.Type(text) }
func (d driver) Send(context.Context) error                { return d.term.Type(enter) }
func (d driver) Screen(context.Context) (string, error)    { return d.term.Screen(), nil }

// The rest are optional, and each lets more scenarios run.

func (d driver) Quit(context.Context) error                     { return d.term.Type(ctrlQ) }
func (d driver) Stop(context.Context) error                     { return d.term.Type(ctrlC) }
func (d driver) PasteText(_ context.Context, text string) error { return d.term.Paste(text) }
func (d driver) PasteFile(_ context.Context, path string) error { return d.term.Paste(path) }

func (d driver) ShowsDetails() {}

func (d driver) Confirm(ctx context.Context) error { return d.press(ctx, "] y", "y") }

func (d driver) ApprovePlan(ctx context.Context, mode contract.PermissionMode) error {
	return d.answerPlan(ctx, slices.Index(contract.PermissionModes(), mode))
}

func (d driver) RejectPlan(ctx context.Context) error {
	return d.answerPlan(ctx, len(contract.PermissionModes()))
}

func (d driver) answerPlan(ctx context.Context, index int) error {
	return d.press(ctx, answerHint, ctrlG+strconv.Itoa(index+1))
}

func (d driver) EnterField(ctx context.Context, label, text string) error {
	if err := d.term.MoveTo(ctx, "❯", label, tab); err != nil {
		return err
	}
	return d.term.Type(text + ctrlS)
}

// press waits until the screen shows a cue, and types keys.
func (d driver) press(ctx context.Context, cue, keys string) error {
	if err := d.term.AwaitText(ctx, cue); err != nil {
		return err
	}
	return d.term.Type(keys)
}

func (d driver) CanStop(context.Context) (bool, error) {
	return strings.Contains(d.term.Screen(), working), nil
}

func (d driver) Draft(context.Context) (string, error) {
	screen := d.term.Screen()
	_, draft, ok := strings.Cut(screen[strings.LastIndex(screen, "─")+1:], strings.TrimSpace(prompt))
	if !ok {
		return "", errors.New("no composer is in sight")
	}
	return draft, nil
}
