package main

import (
	"context"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

func TestScenarios(t *testing.T) {
	const noDraft = "the terminal keeps a line until Enter, so there is no draft"
	testscripts.Run(t, testscripts.Renderer{Name: "lines", Package: ".", Open: open, Except: map[string]string{
		"home": noDraft, "restart": noDraft, "new-task-ten-presses": noDraft, "new-task-typing-during-create": noDraft,
		"new-task-while-streaming": noDraft,
		"renderer-killed":          "it saves no bookmark",
	}}, "testdata/*.txtar")
}

func open(ctx context.Context, term *testscripts.Terminal) (testscripts.Driver, error) {
	return driver{term}, term.AwaitText(ctx, "Type a prompt")
}

type driver struct{ term *testscripts.Terminal }

func (d driver) NewTask(context.Context) error             { return d.term.Type("/new\r") }
func (d driver) Type(_ context.Context, text string) error { return d.term.Type(text) }
func (d driver) Send(context.Context) error                { return d.term.Type("\r") }
func (d driver) Screen(context.Context) (string, error)    { return d.term.Screen(), nil }

func (d driver) Answer(ctx context.Context, decision contract.Decision) error {
	if _, err := d.term.Await(ctx, func(screen string) bool { return !withdrawn(screen, "/deny") }); err != nil {
		return err
	}
	return d.term.Type("/" + string(decision) + "\r")
}

func (d driver) Withdrawn(_ context.Context, text string) (bool, error) {
	return withdrawn(d.term.Screen(), text), nil
}

// withdrawn reports whether text is absent, or a later line takes it back.
func withdrawn(screen, text string) bool {
	at := strings.LastIndex(screen, text)
	return at < 0 || strings.Contains(screen[at:], "no longer waits") || strings.Contains(screen, "Withdrawn: "+text)
}
